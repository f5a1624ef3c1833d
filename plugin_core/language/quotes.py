"""Quoting a request or an answer in few characters.

People and agents alike lead with what matters. So a quotation is a run of whole sentences, from the first that names a
subject, and is never spliced from several places.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from plugin_core.language.commentary import ANNOUNCEMENT
from plugin_core.language.markup import CODE_BLOCK, without_bold
from plugin_core.language.subjects import subject_terms
from plugin_core.language.wording import phrase
from plugin_core.util.text import clip, clip_middle, one_line

_LONGEST_READ = 4_000
_SENTENCES_READ, _PREAMBLE = 24, 300
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\bvs\.)(?<!^\d\.)\s+|(?<=[。！？])")
_LIST_MARK = re.compile(r"\s*(?:[-*•✅]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"\s*#{1,6} +(?:(?:implementation )?plan\s*[:—–-]\s*)?(.+)", re.IGNORECASE)
_GAP = ""
"""Among sentences, it stands for code, a table, a heading or padding that was left out."""

PASTED_LINE = phrase(
    r"\A(?:\s{2,}|\t)(?![-*]|\d+\.)|[{};]\s*\Z"
    r"|\A\s*(?:[❯$#%✓✗✘⏺⎿│|{}<]|={3}|-{3}|\[[^\]]{1,40}\]|\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d"
    r"|(?-i:FAIL|PASS|ERROR|WARN|INFO|DEBUG|E {2,})|npm err|traceback \(|panic:|fatal:|at \S+ ?\("
    r"|ok\s+\S+/\S+\s+\S+\Z|[\w.]*(?:error|exception)(?:\[\w+\])?:|[\w./\\-]+[:(]\d+[:,]\d*\)?:? )",
    examples=["--- FAIL: TestCart (0.01s)", "src/cart.ts:12:3: unused import", "KeyError: 'sku'", "  return total"],
    near_misses=["Failures are retried twice.", "cart.ts rounds twice", "  - keep the header"],
)
PADDING = phrase(
    r"\A\W*(?:here(?:['’]s| is| are)\b[^:]*\W*\Z|now i (?:see|understand|have)\b|(?:would you like|do you want|want"
    r"|shall|should) (?:me|i)\b|commit(?:ted)?\b|pushed\b"
    r"|(?:all|both|tests?|lint|build)\b.{0,60}\b(?:pass(?:es|ed|ing)?|green|clean)\b(?! through))",
    examples=["Here is my analysis of the cart:", "All 12 cart tests pass.", "Want me to add a test?"],
    near_misses=["Here is where it fails: the tax is added twice.", "All uploads pass through the proxy."],
)
TASK_LABEL = phrase(
    r"(?m)^(?:#{1,6} +|\*\*|<)?(?:(?:your|the|current) )?(?:task|goal|objective|request)"
    r"(?:[:*>]+\s*|[ \t]*\n\s*)(?=\S)",
    examples=["## Task\n\nAdd coupons.", "Goal: add coupons.", "<task>Add coupons.</task>"],
    near_misses=["The task is slow.", "## Tasks done"],
)
NEXT_STEPS = phrase(
    r"(?m)(?:^|(?<=[.!] ))[#* ]*(?:next(?: steps?)?|remaining(?: work| steps| tasks)?|(?:still|left) to do|to ?do)"
    r"(?:\**:\**\s*|\**\n\s*)(?=\S)",
    examples=["Done. Next: run it with --force.", "## Remaining work\n- Refunds"],
    near_misses=["The next page is empty.", "Remaining rows are skipped."],
)


def quote(text: str, limit: int, is_typed: bool) -> str:
    """On one line. It is empty if the text has no prose, or only padding."""
    if is_typed and len(whole := one_line(text)) <= limit:
        return whole
    if not is_typed and len(text) <= limit and all(sentences := sentences_in(text, is_typed)):
        return " ".join(sentences).rstrip(";")
    return telling_part(text, limit, is_typed) or _run_from(list(filter(None, sentences_in(text, is_typed))), limit)


def telling_part(text: str, limit: int, is_typed: bool) -> str:
    """Like `quote`, but empty unless it names a subject."""
    sentences = sentences_in(text, is_typed)
    named = [len(subject_terms(re.sub(r"\A/[\w:.-]+(?!\S)", "", each))) for each in sentences[:_SENTENCES_READ]]
    for least in (1,) if is_typed else (3, 2, 1):
        for start, count in enumerate(named):
            if count >= least and (run := _run_from(sentences[start:], limit)):
                return run
    return ""


def sentences_in(text: str, is_typed: bool) -> list[str]:
    """Its prose, with gaps. An agent writes Markdown. What a person types may be anything, such as a log."""
    return list(_sentences(clip_middle(CODE_BLOCK.sub("\n|\n", text[: _LONGEST_READ * 10]), _LONGEST_READ), is_typed))


def task_in(document: str, answer: str) -> str:
    """The part of a plan or of a task runner's template that says what is to be done. Empty for other texts."""
    heading, lines = _HEADING.match(document), document[: _LONGEST_READ * 10].strip().splitlines()
    is_template = bool(lines[2:]) and bool(heading or re.match(r"\s*(?:<|You are )", document))
    title = heading[1].strip() if heading and subject_terms(heading[1]) and heading[1].split()[1:] else ""
    if title and not re.search(r"(?m)^You(?: are|r task)\b", document[:_PREAMBLE]):
        return title
    if is_template and (label := TASK_LABEL.matches("\n".join(lines))):
        return label.string[label.end() :].partition("</")[0]
    # With no label, it is the paragraph that the answer takes up most. A template ends with what varies.
    answered = subject_terms(answer[:_LONGEST_READ])
    paragraphs = [each for each in "\n".join(lines).split("\n\n") if is_template and any(sentences_in(each, True))]
    return max(reversed(paragraphs), key=lambda each: len(subject_terms(each) & answered), default=title)


def next_steps_in(answer: str) -> list[str]:
    """What it ends by listing as still to be done. An offer to do more is no step."""
    ending = CODE_BLOCK.sub("\n", answer[-_LONGEST_READ:]).strip()
    if not (label := NEXT_STEPS.matches(ending)):
        return []
    lines = [line for line in ending[label.end() :].splitlines() if line.strip()]
    is_the_end = len(lines) == 1 or all(map(_LIST_MARK.match, lines))
    return [one_line(_without_mark(without_bold(line))) for line in lines] if is_the_end else []


def _sentences(text: str, is_typed: bool) -> Iterator[str]:
    for line in filter(str.strip, text.splitlines()):
        if PASTED_LINE.matches(line) if is_typed else line.lstrip().startswith(("|", "#", "---")):
            yield _GAP
            continue
        is_item = not is_typed and _LIST_MARK.match(line)
        for sentence in filter(None, map(one_line, _SENTENCE_END.split(line if is_typed else _plain(line)))):
            if not is_typed and (PADDING.matches(sentence) or ANNOUNCEMENT.matches(sentence)):
                yield _GAP
            else:  # On one line, the items of a list would run into each other.
                yield f"{sentence};" if is_item and sentence[-1] not in ".!?:;" else sentence


def _plain(line: str) -> str:
    return _without_mark(without_bold(line))


def _without_mark(line: str) -> str:
    return line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line


def _run_from(sentences: list[str], limit: int) -> str:
    """As many as fit before a gap. It never ends on one that leads up to something left out."""
    run, kept = list(takewhile(bool, sentences)), 0
    while run and run[-1].endswith(":") and (run[1:] or len(subject_terms(run[0])) < 3):
        run.pop()
    for count in range(1, len(run) + 1):
        if len(" ".join(run[:count])) > limit:
            break
        kept = kept if run[count - 1].endswith(":") else count
    text = " ".join(run[:kept])
    # Most of a long sentence says more than a few words before it.
    return (text if len(text) >= limit // 3 or kept == len(run) else clip(" ".join(run), limit)).rstrip(";:")

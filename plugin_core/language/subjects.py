"""Finding the words that say what a piece of work is about, among greetings, politeness and pasted output."""

import re
from itertools import takewhile

from plugin_core.language import typed
from plugin_core.language.commentary import ANNOUNCEMENT
from plugin_core.language.markup import without_bold
from plugin_core.language.sentences import CODE_BLOCK, FILLER
from plugin_core.language.specificity import CHORE, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import Wording, phrase
from plugin_core.util.text import clip_middle, one_line

_LONGEST_READ = 3_000
# With the sentence that leads up to it, which says nothing without it.
_INTRODUCED_BLOCK = re.compile(
    r"(?:^|(?<=[.!?] ))(?:(?![.!?] )[^\n]){0,90}:\**\s*(?:```.*?(?:```|\Z)|(?=\n\|))", re.MULTILINE | re.DOTALL
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\d\.)\s+|(?<=[。！？])")
_LINE_MARK = re.compile(r"^\s*(?:#{1,6}|[-*•>]|\d{1,2}[.)])\s+")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) ")
_HEADING = re.compile(r"\A\s*# +(?:(?:implementation )?plan\s*[:—–-]\s*)?(.+)", re.IGNORECASE)
_LINK = re.compile(r"https?://\S{1,300}?/(?:pull|merge_requests|issues)/(\d+)\S*")
_LONG_PATH = re.compile(r"(?<![\w:/.-])[@~]?/?(?:[\w.-]+/){2,}(?=[\w.-]*\.[a-z]\w*\b(?!/))")
_CLOSING_STOP = re.compile(r"(?<=[^\s./:,;!])[.:,;!]+\Z")

COURTESY = phrase(
    r"\A(?:(?:hi|hey|hello|ok(?:ay)?|so|now|and|also|but|then|hmm+|ah|oh|yes|yeah|sorry|thanks|please|actually|maybe"
    r"|(?:quick |one |another )?question(?=:)|(?:can|could|would|will) (?:you|we)|let['’]?s|we should|i think|help me"
    r"|(?:i|we)(?: need| want|['’]d like| would like) (?:you |us )?to|(?:tell|show) me again|(?:take|have) a look at"
    r"|right now|currently|(?:double )?check(?: again)?(?=[:,]))(?:\s*+[,:!.-]++(?!\S)|,|(?!\S))\s*+)+",
    examples=["Hi, can you please add a retry?", "ok, let's drop the cache", "I'd like to rename it"],
    near_misses=["Nowhere is it set.", "Android builds fail.", "Check the lock.", "So-called orphans stay."],
)
AFTERTHOUGHT = phrase(
    r",? (?:please|for me|(?:can|could) you (?:check|take a look|have a look|help))\W*\Z",
    examples=["The build is slow, can you take a look?", "Add a retry please"],
    near_misses=["Can you check the lock?"],
)
PASTED_LINE = phrase(
    r"\A(?:\s{2,}|\t)(?![-*•]|\d+\.)|[{};]\s*\Z"
    r"|\A\s*(?:[❯$#%✓✗✘⏺⎿│|{}<]|={3}|-{3}|\[[^\]]{1,40}\]|\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d"
    r"|(?-i:FAIL|PASS|ERROR|WARN|INFO|DEBUG|E {2,})|npm err|traceback \(|panic:|fatal:|at \S+ ?\("
    r"|ok\s+\S+/\S+\s+\S+\Z|[\w.]*(?:error|exception)(?:\[\w+\])?:|[\w./\\-]+[:(]\d+[:,]\d*\)?:? )",
    examples=["--- FAIL: TestCart (0.01s)", "src/cart.ts:12:3: unused import", "KeyError: 'sku'", "  return total"],
    near_misses=["Failures are retried twice.", "cart.ts rounds twice", "  - keep the header"],
)
VERDICT = phrase(r"\A\W*(?:yes|no)\b", ["Yes, it does.", "**No.**"], ["Now it does.", "Yesterday it did."])
PRESENTING = phrase(
    r"\A\W*(?:here(?:['’]s| is| are)\b[^:]*:?\W*\Z|all (?:green|clean|done|good|tests pass\w*)\b(?!.{80})"
    r"|you(?: were right to|(?: raise| make) a)\b(?!.{30}))",
    examples=["Here is my analysis of the cart.", "All green - 0 issues.", "You raise a fair point."],
    near_misses=["Here is where it fails: the tax is added twice.", "All prices are in cents."],
)
WRAPPING_UP = phrase(
    r"\b(?:commit|push|ship it|goodbye|bye"
    r"|(?:open|create|make|raise|draft) (?:\w+ ){0,2}(?:pr|mr|pull request|branch))\b",
    examples=["commit this", "Push and open a draft PR."],
    near_misses=["Review the PR.", "Why are commits slow?"],
)
NEXT_STEP = phrase(
    r"\A\W*(?:(?:next(?: steps?)?|remaining|still to do|left to do|to ?do)\W*[:—–]\W*\w"
    r"|(?:would you like|do you want|want|shall|should) (?:me|i)\b.*\?)",
    examples=["Next: run it with --force.", "Want me to add a test?", "**Still to do:** refunds"],
    near_misses=["Next steps:", "The next page is empty.", "Remaining rows are skipped."],
)
NEXT_STEPS_HEADING = phrase(
    r"\A\W*(?:next steps?|remaining(?: work| steps| tasks)?|still to do|left to do|to ?do)\W*\Z",
    examples=["Next steps:", "## Remaining work", "**Still to do**"],
    near_misses=["Steps taken:", "The remaining rows:"],
)
# What people call the thing in front of them, and ask to have done with it, without saying what it is.
VAGUE_WORD = Wording(
    frozenset(
        terms_of("""
        agent careful complete double especially exactly following found generate got handle help local locally multiple
        quick quickly reason recent successful successfully summarize summary thought understand valid verified
        """)
    ).__contains__,
    examples=["quick", "local"],
    near_misses=["cart", "deploy"],
)


def subject_terms(text: str) -> set[str]:
    """Its terms, less those that any request to a coding agent might hold."""
    terms = set(terms_of(text))
    return {term for term in terms if weight_of(term) >= 0.5 and not (CHORE.matches(term) or VAGUE_WORD.matches(term))}


def typed_part(prompt: str) -> str:
    """Without the code, logs and terminal output that were pasted into it."""
    lines = clip_middle(CODE_BLOCK.sub("\n", prompt), _LONGEST_READ).splitlines()
    return "\n".join(line for line in lines if line.strip() and not PASTED_LINE.matches(line))


def prose_sentences(text: str) -> list[str]:
    """Without code blocks, and with a list item's number kept at its start."""
    lines = CODE_BLOCK.sub("\n", text).splitlines()
    return [one_line(sentence) for line in lines for sentence in _SENTENCE_END.split(line) if sentence.strip()]


def is_paste(prompt: str) -> bool:
    return len(typed_part(prompt)) * 2 < min(len(prompt), _LONGEST_READ * 2 // 3)


def heading_of(text: str) -> str:
    """Of a plan or another document that opens with one."""
    found = _HEADING.match(text)
    return found[1].strip() if found and subject_terms(found[1]) else ""


def wraps_up(prompt: str) -> bool:
    """Such as "commit this and open a PR": it ends a piece of work, and says nothing of what that was."""
    return len(prompt) < 200 and bool(WRAPPING_UP.matches(prompt)) and len(subject_terms(prompt)) <= 1


def next_steps_in(reply: str) -> list[str]:
    """What its last lines say is still to be done, or offer to do."""
    lines = CODE_BLOCK.sub("\n", reply[-_LONGEST_READ:]).strip().splitlines()[-3:]
    return [sentence for line in lines for sentence in typed.sentences_of(line) if NEXT_STEP.matches(sentence)]


def listed_steps_in(reply: str) -> list[str]:
    """The items of a list that ends it, under a heading such as "Next steps"."""
    lines = [line for line in CODE_BLOCK.sub("\n", reply[-_LONGEST_READ:]).splitlines() if line.strip()]
    items = list(takewhile(_LIST_ITEM.match, reversed(lines)))[::-1]
    is_headed = len(lines) > len(items) and NEXT_STEPS_HEADING.matches(lines[-len(items) - 1])
    return [_LINE_MARK.sub("", without_bold(item)).strip() for item in items] if is_headed else []


def opening_of(text: str, size: int, is_typed: bool) -> str:
    """About `size` characters of whole sentences, from the first that names a subject. People and agents alike lead
    with what matters, and a few sentences that follow each other read better than the best from all over."""
    if is_typed:
        lines = typed_part(text).splitlines()
    else:
        prose = _INTRODUCED_BLOCK.sub("\n", text[: _LONGEST_READ * 2])
        lines = [line for line in CODE_BLOCK.sub("\n", prose).splitlines() if not line.lstrip().startswith("|")]
    kept: list[str] = []
    for line in lines:
        for sentence in filter(str.strip, _SENTENCE_END.split(line)):
            if not is_typed and _is_padding(sentence):
                continue
            if kept or len(subject_terms(sentence)) >= (1 if is_typed else 2) or VERDICT.matches(sentence):
                kept.append(f"{sentence} ")
                size -= len(sentence)
                if size <= 0 and not sentence.rstrip("* ").endswith(":") and not sentence.startswith("#"):
                    return "".join(kept)
        kept += ["\n"] if kept else []
    return "".join(kept)


def headlines(text: str, is_typed: bool) -> list[str]:
    """Its sentences in order, each as short as a title would have it."""
    lines = (typed_part(text) if is_typed else without_bold(typed_part(text))).splitlines()
    sentences = prose_sentences("\n".join(_LINE_MARK.sub("", line) for line in lines))
    kept = (each for each in sentences if is_typed or not _is_padding(each))
    return list(filter(None, map(_shortened, kept)))


def _is_padding(sentence: str) -> bool:
    return any(wording.matches(sentence) for wording in (ANNOUNCEMENT, FILLER, PRESENTING))


def _shortened(sentence: str) -> str:
    if courtesy := COURTESY.matches(sentence):
        sentence = sentence[courtesy.end() :].rstrip("?")
    if afterthought := AFTERTHOUGHT.matches(sentence):
        sentence = sentence[: afterthought.start()]
    sentence = _CLOSING_STOP.sub("", _LONG_PATH.sub("", _LINK.sub(r"#\1", sentence)).rstrip())
    first_word = sentence.partition(" ")[0]
    return (
        sentence[0].upper() + sentence[1:]
        if first_word.replace("'", "").isalpha() and first_word.islower()
        else sentence
    )

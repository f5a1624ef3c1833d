"""Quoting a long text as one unbroken run of whole sentences. Spliced fragments can say what nobody said."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from plugin_core.language.commentary import ANNOUNCEMENT, is_pleasantry
from plugin_core.language.markup import without_bold
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import phrase
from plugin_core.util.text import one_line

_LONGEST_READ = 6_000
_SHORT_CODE = re.compile(r"(?<=:)\s*```\w*\n((?:[^\n`]{0,100}\n){1,2})[ \t]*```")
_NO_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*\|[^\n]*", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"\s*(?:#{1,6} .*|(?:\d+\. )?\*\*[^*]{1,60}\*\*:?\s*)")
_ITEM = re.compile(r"^(\s*)(?:[-*•✅]|\d{1,2}[.)])\s+")
_HEADING_MARK = re.compile(r"^\s*#{1,6}\s+(?:\d+\. )?")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\bvs\.)(?<!\b\d\.)\s+|(?<=[。！？])")
_EARLINESS = 0.15
"""People and agents mostly begin with what matters."""
_TERMS_TO_STAND_ALONE = 6

POINTS_BACK = phrase(
    r"\A(?:this|that|these|those|they|so|but|however|instead|also|otherwise|then|which)\b",
    examples=["This drops the last row.", "So we retry."],
    near_misses=["Items are sorted.", "The lock is stale."],
)


class _Sentence(NamedTuple):
    joint: str
    """What comes between it and the one before: a space, or a new line with any mark of a list."""
    text: str
    terms: frozenset[str]
    may_open: bool
    """It does not lean on what comes before it."""
    block: int
    """Code and tables divide a text into blocks. No quotation runs across one."""


def passage(text: str, topic: Mapping[str, float], limit: int, is_typed: bool) -> str:
    """The run that has most of the topic, which weighs search terms. Empty if no sentence fits.

    Lines after the first are indented, so that none can pass for a label or a heading of ours.
    """
    if is_typed and len(whole := one_line(text)) <= limit:
        return whole
    sentences = _sentences(text[:_LONGEST_READ], is_typed)
    sentences = sentences or _sentences(text[:_LONGEST_READ], is_typed=True)  # "I'll add a queue" may be all of it.
    if len(text) > _LONGEST_READ:
        del sentences[-1:]
    runs = {
        start: _run(sentences[start:], limit, is_typed)
        for start, each in enumerate(sentences)
        if each.may_open or not start
    }

    def worth(start: int) -> float:
        terms = frozenset[str]().union(*(sentence.terms for sentence in runs[start]))
        return (closeness(terms, topic) + 0.05 * len(terms)) / (1 + _EARLINESS * math.sqrt(start))

    best = runs[max(runs, key=worth)] if runs else []
    return "".join(sentence.joint + sentence.text for sentence in best).lstrip()


def closeness(terms: Iterable[str], topic: Mapping[str, float]) -> float:
    """The topic's weightiest term counts for 1."""
    return sum(topic.get(term, 0.0) for term in set(terms)) / (max(topic.values(), default=0.0) or 1.0)


def _run(sentences: list[_Sentence], limit: int, is_typed: bool) -> list[_Sentence]:
    run: list[_Sentence] = []
    for sentence in sentences:
        limit -= len((sentence.joint if run else sentence.joint.lstrip()) + sentence.text)
        if limit < 0 or sentence.block != sentences[0].block:
            break
        run.append(sentence)
    while run and run[-1].text.endswith(":") and not is_typed:  # It leads up to something that is left out.
        run.pop()
    return run


def _sentences(text: str, is_typed: bool) -> list[_Sentence]:
    """An agent writes Markdown, and says things in passing. What a person types may be anything, such as a diff."""
    found = []
    text = _SHORT_CODE.sub(lambda code: f" `{one_line(code[1])}`", text)  # Such as the command to run.
    for block, prose in enumerate(_NO_PROSE.split(text)):
        for line in prose.splitlines():
            item = None if is_typed else _ITEM.match(line)
            plain = one_line(
                line if is_typed else without_bold(_HEADING_MARK.sub("", line[item.end() if item else 0 :]))
            )
            plain = f"{plain.rstrip(':')}:" if _HEADING.fullmatch(line) else plain
            joint = "\n  " + ("" if not item else "  - " if item[1] else "- ")
            for piece in (piece for piece in _SENTENCE_END.split(plain) if any(map(str.isalnum, piece))):
                if is_typed or not (is_pleasantry(piece) or ANNOUNCEMENT.matches(piece)):
                    terms = frozenset(terms_of(piece))
                    is_part = item and (item[1] or len(terms) < _TERMS_TO_STAND_ALONE)
                    may_open = (is_typed or joint != " ") and not (is_part or POINTS_BACK.matches(piece))
                    found.append(_Sentence(joint, piece, terms, may_open, block))
                    joint = " "
    return found

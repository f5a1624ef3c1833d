"""Quoting a long text as one unbroken run of whole sentences. Spliced fragments can say what nobody said."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from plugin_core.language.commentary import ANNOUNCEMENT, is_pleasantry
from plugin_core.language.markup import without_bold
from plugin_core.language.terms import terms_of
from plugin_core.util.text import one_line

_LONGEST_READ = 6_000
_SHORT_CODE = re.compile(r"(?<=:)\s*```\w*\n((?:[^\n`]{0,100}\n){1,2})[ \t]*```")
_NO_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*\|[^\n]*", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"\s*(?:#{1,6} .*|(?:\d+\. )?\*\*[^*]{1,60}\*\*:?\s*)")
_MARK = re.compile(r"^\s*(?:#{1,6}\s+|[-*•✅]\s+|\d{1,2}[.)]\s+){1,3}")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\bvs\.)\s+|(?<=[。！？])")
_STOPS = tuple(".!?:;。！？")
_EARLINESS = 0.15
"""People and agents mostly begin with what matters."""


class _Sentence(NamedTuple):
    text: str
    terms: frozenset[str]
    may_open: bool
    """It begins a line, so it does not lean on the sentence before it."""
    block: int
    """Code and tables divide a text into blocks. No quotation runs across one."""


def passage(text: str, topic: Mapping[str, float], limit: int, is_typed: bool) -> str:
    """On one line: the run that has most of the topic, which weighs search terms. Empty if no sentence fits."""
    if is_typed and len(whole := one_line(text)) <= limit:
        return whole
    sentences, heaviest = _sentences(text[:_LONGEST_READ], is_typed), max(topic.values(), default=0.0) or 1.0
    sentences = sentences or _sentences(text[:_LONGEST_READ], is_typed=True)  # "I'll add a queue" may be all of it.
    if len(text) > _LONGEST_READ:
        del sentences[-1:]
    best, best_worth = "", 0.0
    for start, first in enumerate(sentences):
        run, room = [], limit + 1
        for sentence in sentences[start:] if first.may_open or is_typed else ():
            if sentence.block != first.block or (room := room - len(sentence.text) - 1) < 0:
                break
            run.append(sentence)
        while run and run[-1].text.endswith(":") and not is_typed:  # It leads up to something that is left out.
            run.pop()
        terms = frozenset[str]().union(*(sentence.terms for sentence in run))
        worth = (sum(topic.get(term, 0.0) for term in terms) / heaviest + 0.05 * len(terms)) / (
            1 + _EARLINESS * start**0.5
        )
        if worth > best_worth:
            best, best_worth = " ".join(sentence.text for sentence in run), worth
    return best.removesuffix(";")


def _sentences(text: str, is_typed: bool) -> list[_Sentence]:
    """An agent writes Markdown, and says things in passing. What a person types may be anything, such as a diff."""
    found = []
    text = _SHORT_CODE.sub(lambda code: f" `{one_line(code[1])}`", text)  # Such as the command to run.
    for block, prose in enumerate(_NO_PROSE.split(text)):
        for line in prose.splitlines():
            plain = one_line(line if is_typed else _MARK.sub("", without_bold(line)))
            plain = f"{plain.rstrip(':')}:" if _HEADING.fullmatch(line) else plain
            pieces = [piece for piece in _SENTENCE_END.split(plain) if any(map(str.isalnum, piece))]
            said = [piece for piece in pieces if is_typed or not (is_pleasantry(piece) or ANNOUNCEMENT.matches(piece))]
            for piece in said:  # On one line, the items of a list would run into each other.
                ended = piece if piece.endswith(_STOPS) else f"{piece};"
                found.append(_Sentence(ended, frozenset(terms_of(piece)), piece is said[0], block))
    return found

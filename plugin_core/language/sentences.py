"""Quoting a long text in few characters, as whole sentences that make sense by themselves."""

import math
import re
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from plugin_core.language.commentary import ANNOUNCEMENT, is_pleasantry
from plugin_core.language.phrases import CONCLUSION, CONSTRAINT
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import phrase
from plugin_core.util.text import clip, clip_middle, one_line

_LONGEST_READ = 6_000
_GAP = " … "
_STOPS = ".!?:;,。！？"
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_TABLE_ROW_OR_RULE = re.compile(r"^[ \t]*(?:\|.*|[-=*_]{3,}[ \t]*)$", re.MULTILINE)
_HEADING = re.compile(r"\s*(?:#{1,6} .*|(?:\d+\. )?\*\*[^*]{1,60}\*\*:?\s*)")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_MARKUP = re.compile(r"^\s*#{1,6}\s+(?:\d+\. )?|\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\bvs\.)\s+(?![a-z])|(?<=[。！？])|(?<=[a-z]{3}[.!?])\s+"
)

FILLER = phrase(
    r"\A\W*(?:you['’]re (?:absolutely |completely )?(?:right|correct)|good (?:catch|point|question|idea|call)"
    r"|great (?:question|point|catch)|my (?:apologies|mistake)|i apologi[sz]e|i see|now i (?:see|understand|have)\b.*"
    r"|all (?:the )?(?:\w+ ){0,3}(?:pass(?:ing|ed)?|clean|green|done)(?: now)?|here(?:['’]s| is| are)\b.{0,70}:"
    r"|(?:would you like|do you want|want|shall|should) (?:me|i)\b.*\?)\W*\Z",
    examples=["You're absolutely right!", "All tests pass.", "Here's a summary:", "Want me to add a test?"],
    near_misses=["You're right that the lock is stale.", "All uploads pass through the proxy first."],
)
POINTS_BACK = phrase(
    r"\A(?:this|that|these|those|it|they|so|but|however|instead|also|otherwise|then|which)\b",
    examples=["This drops the last row.", "So we retry."],
    near_misses=["Items are sorted.", "The lock is stale."],
)


class _Sentence(NamedTuple):
    text: str
    terms: frozenset[str]
    worth: float
    """By its form alone, whatever the topic."""
    needs: int | None
    """The number of the sentence without which it makes no sense: its list's heading, or what its "this" means."""


def essence(text: str, topic: Mapping[str, float], limit: int, is_typed: bool = False) -> str:
    """On one line: the sentences that say most about the topic, in their own order. `topic` weighs search terms.

    Code blocks, tables, pleasantries and announcements of the next step are left out, unless there is nothing else.
    `is_typed` says that a person wrote it, whose "let's use a queue" is a request and no announcement.
    """
    if is_typed and len(whole := one_line(text)) <= limit:
        return whole
    sentences = _sentences(clip_middle(text, _LONGEST_READ), is_typed)
    heaviest = max(topic.values(), default=0.0) or 1.0

    def worth(number: int) -> float:
        sentence = sentences[number]
        on_topic = sum(topic.get(term, 0.0) for term in sentence.terms) / heaviest
        return sentence.worth * (on_topic + 0.1 * len(sentence.terms) + 1.5 / (number + 1))

    kept: set[int] = set()
    room = limit + len(_GAP)
    for number in (ranked := sorted((n for n, each in enumerate(sentences) if each.worth), key=worth, reverse=True)):
        wanted = {number, needed} if (needed := sentences[number].needs) is not None else {number}
        cost = sum(len(sentences[each].text) + len(_GAP) for each in wanted - kept)
        if cost <= room:
            kept, room = kept | wanted, room - cost
        elif number == ranked[0] and len(sentences[number].text) > limit * 0.8 and limit > 250:
            return clip(sentences[number].text, limit)  # Most of what matters is better than all of what does not.
    if not kept:
        return clip(sentences[ranked[0]].text if ranked else one_line(text), limit)
    runs = groupby(range(len(sentences)), kept.__contains__)
    return _GAP.join(" ".join(sentences[each].text for each in run) for is_kept, run in runs if is_kept)


def _sentences(text: str, is_typed: bool) -> list[_Sentence]:
    lines = _TABLE_ROW_OR_RULE.sub("", _CODE_BLOCK.sub("\n", text)).splitlines()
    sentences: list[_Sentence] = []
    seen, lead_in = set(), None
    for line in filter(str.strip, lines):
        is_heading, is_item = bool(_HEADING.fullmatch(line)), bool(_BULLET.match(line))
        plain = one_line(_MARKUP.sub("", _BULLET.sub("", line)))
        lead_in = lead_in if is_item and not is_heading else None
        for piece in [f"{plain.rstrip(':')}:"] if is_heading else filter(None, _SENTENCE_END.split(plain)):
            if piece not in seen and (terms := frozenset(terms_of(piece))) and (is_typed or not _says_nothing(piece)):
                seen.add(piece)
                needs = len(sentences) - 1 if sentences and POINTS_BACK.matches(piece) else lead_in
                sentences.append(_Sentence(piece, terms, 0.0 if is_heading else _worth_by_form(piece), needs))
        if (
            (is_heading or not is_item)
            and sentences
            and sentences[-1].text.endswith(":")
            and sentences[-1].text.rstrip(":") in plain
        ):
            lead_in = len(sentences) - 1
    # On one line, the items of a list would run into each other.
    ended = [each if each.text[-1] in _STOPS else each._replace(text=f"{each.text};") for each in sentences[:-1]]
    return ended + sentences[-1:]


def _worth_by_form(sentence: str) -> float:
    decisive = bool(CONSTRAINT.matches(sentence)) + bool(CONCLUSION.matches(sentence))
    stands_alone = len(sentence.split()) > 4 and not sentence.endswith(":")
    return (1 + 0.4 * decisive) * (1 if stands_alone else 0.3) / math.sqrt(len(sentence) + 40)


def _says_nothing(sentence: str) -> bool:
    is_announcement = bool(ANNOUNCEMENT.matches(sentence)) and not CONSTRAINT.matches(sentence)
    return is_announcement or is_pleasantry(sentence) or bool(FILLER.matches(sentence))

"""Quoting a long text in few characters, as whole sentences that make sense by themselves."""

import math
import re
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from plugin_core.language.commentary import ANNOUNCEMENT, is_pleasantry
from plugin_core.language.markup import CODE_BLOCK, without_bold
from plugin_core.language.phrases import CONCLUSION, CONSTRAINT
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import phrase
from plugin_core.util.text import clip, clip_middle, one_line

_LONGEST_READ = 6_000
_GAP = " … "
_STOPS = ".!?:;,。！？"
_SHORT_CODE = re.compile(r"(?<=:)\s*```\w*\n((?:[^\n`]{0,100}\n){1,2})[ \t]*```")
_TABLE_ROW_OR_RULE = re.compile(r"^[ \t]*(?:\|.*|[-=*_]{3,}[ \t]*)$", re.MULTILINE)
_HEADING = re.compile(r"\s*(?:#{1,6} .*|(?:\d+\. )?\*\*[^*]{1,60}\*\*:?\s*)")
_BULLET = re.compile(r"^\s*(?:[-*•✅]|\d{1,2}[.)])\s+(?:✅ *)?")
_HEADING_MARK = re.compile(r"^\s*#{1,6}\s+(?:\d+\. )?")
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

    Long code, tables, pleasantries and announcements of the next step are left out, unless there is nothing else.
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

    ranked = sorted((number for number, each in enumerate(sentences) if each.worth), key=worth, reverse=True)
    kept: set[int] = set()
    room = limit + len(_GAP)
    for number in ranked:
        wanted = {number, needed} if (needed := sentences[number].needs) is not None else {number}
        if (cost := sum(len(sentences[each].text) + len(_GAP) for each in wanted - kept)) <= room:
            kept, room = kept | wanted, room - cost
    if not ranked or (ranked[0] not in kept and (is_typed or room > limit / 2)):
        # Most of what matters is better than all of what does not.
        return clip(
            sentences[ranked[0]].text if ranked else _as_quoted(clip_middle(text, _LONGEST_READ), is_typed), limit
        )
    lead_ins = {sentences[number].needs for number in kept}

    def closed(number: int) -> str:
        """What it led up to may have been left out."""
        return sentences[number].text if number in lead_ins else re.sub(":$", ".", sentences[number].text)

    runs = groupby(range(len(sentences)), kept.__contains__)
    return _GAP.join(" ".join(map(closed, run)) for is_kept, run in runs if is_kept).removesuffix(";")


def _sentences(text: str, is_typed: bool) -> list[_Sentence]:
    text = _SHORT_CODE.sub(lambda block: f" `{one_line(block[1])}`", text)  # Such as the command to run.
    lines = _TABLE_ROW_OR_RULE.sub("", CODE_BLOCK.sub("\n", text)).splitlines()
    sentences: list[_Sentence] = []
    seen, lead_in = set(), None
    for line in filter(str.strip, lines):
        is_heading, is_item = bool(_HEADING.fullmatch(line)), bool(_BULLET.match(without_bold(line)))
        plain = _as_quoted(line, is_typed)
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


def _as_quoted(text: str, is_typed: bool) -> str:
    """An agent writes Markdown. What a person types may be anything, such as a diff."""
    return one_line(text if is_typed else _HEADING_MARK.sub("", _BULLET.sub("", without_bold(text))))


def _worth_by_form(sentence: str) -> float:
    decisive = bool(CONSTRAINT.matches(sentence)) + bool(CONCLUSION.matches(sentence))
    words = len(sentence.split())
    stands_alone = 0.6 * (words > 12) if sentence.endswith(":") else 1 if words > 4 else 0.3
    return (1 + 0.4 * decisive) * stands_alone / math.sqrt(len(sentence) + 40)


def _says_nothing(sentence: str) -> bool:
    return is_pleasantry(sentence) or bool(ANNOUNCEMENT.matches(sentence) or FILLER.matches(sentence))

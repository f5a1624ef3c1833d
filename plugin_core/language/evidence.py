"""Holding what a model or an agent claims to what was really said. A web page can tell either to save something."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.util.text import clip, letters_of, one_line

_ADDRESS = re.compile(
    r"\b(?:\w{1,20}://|www\.)[^\s`'\"<>()\u3000-\uffef]*[A-Za-z0-9/]|\b(?:[\w-]{1,63}\.){1,5}[a-z]{2,12}/[\w/.-]*\w"
)
_OF_ANY_RULE = frozenset(terms_of("always never use prefer must instead make sure remember user want"))
_LONGEST_QUOTE = 300
_SHORTEST_QUOTE = 3


def sentence_holding(quote: str, sentences: Sequence[str]) -> str:
    """The whole of the sentences that a quote was taken from, or nothing. A part could leave out their "never".

    Case, spacing and punctuation may differ. Of a quote with a gap in it, the longest piece counts.
    """
    wanted = max(map(letters_of, re.split(r"…|\.\.\.", quote)), key=len)
    plain = list(map(letters_of, sentences))
    if len(wanted) < _SHORTEST_QUOTE or (start := "".join(plain).find(wanted)) < 0:
        return ""
    ends = list(accumulate(map(len, plain)))
    whole = " ".join(sentences[bisect_right(ends, start) : bisect_left(ends, start + len(wanted)) + 1])
    return clip(one_line(whole), _LONGEST_QUOTE)


def shared_subject(text: str, said: Iterable[str]) -> float:
    """The share of its words, by weight, that were said."""
    terms = set(terms_of(text)) - _OF_ANY_RULE
    shared = terms.intersection(term for each in said for term in terms_of(each))
    return sum(map(weight_of, shared)) / sum(map(weight_of, terms)) if terms else 0.0


def adds_an_address(text: str, said: Sequence[str]) -> bool:
    return any(all(address not in each for each in said) for address in _ADDRESS.findall(text))

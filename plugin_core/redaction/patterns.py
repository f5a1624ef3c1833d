"""What a rule is, and how a regular expression becomes its finder."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple


class Hit(NamedTuple):
    start: int
    end: int
    is_guess: bool = False


Finder = Callable[[str], Iterator[Hit]]


class Example(NamedTuple):
    before: str
    secret: str
    after: str = ""


class Rule(NamedTuple):
    kind: str
    hints: tuple[str, ...]
    """Lower-case text of which every match holds one. Looking for it is far cheaper than running the finder."""
    find: Finder
    example: Example
    near_miss: str


# In escaped JSON, a percent-encoded URL or coloured output, a word starts straight after a letter or digit.
EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\[\dm)|(?<=[\[;]\d\dm))"
# Joined here so that secret scanners do not take the examples for leaks.
SAMPLE_PASSWORD = "hunter" + "2x"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use, to keep the import cheap. ASCII classes make CJK text count as a word's edge."""
    return re.compile(pattern, re.ASCII)


def matching(pattern: str, accepts: Callable[[str], bool] = bool, guesses_words: bool = False) -> Finder:
    """The secret is the pattern's one capturing group that took part, or else the whole match.

    `guesses_words` is for a pattern that a sentence could fit too: a plain word without quotes is then only a guess.
    """

    def find(text: str) -> Iterator[Hit]:
        for found in compiled(pattern).finditer(text):
            group = found.lastindex or 0
            if accepts(found[group]):
                start, end = found.span(group)
                is_word = found[group].rstrip(".,:)").isalpha() and text[start - 1 : start] not in ("'", '"')
                yield Hit(start, end, is_guess=guesses_words and is_word)

    return find

"""Turns a regular expression into a finder of secrets."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple


class Hit(NamedTuple):
    start: int
    end: int
    is_guess: bool = False


Finder = Callable[[str], Iterator[Hit]]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use, to keep the import cheap. ASCII classes make CJK text count as a word's edge."""
    return re.compile(pattern, re.ASCII)


def matching(pattern: str, accepts: Callable[[str], bool] = bool) -> Finder:
    """The secret is the pattern's one capturing group that took part, or else the whole match."""

    def find(text: str) -> Iterator[Hit]:
        for found in compiled(pattern).finditer(text):
            group = found.lastindex or 0
            if accepts(found[group]):
                yield Hit(*found.span(group))

    return find

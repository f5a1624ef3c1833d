"""A word list or a phrase pattern, with the examples and near misses that it is tested on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

Found = TypeVar("Found")


@dataclass(frozen=True)
class Wording(Generic[Found]):
    matches: Callable[[str], Found]
    examples: Sequence[str]
    near_misses: Sequence[str]


def phrase(pattern: str, examples: list[str], near_misses: list[str]) -> Wording[re.Match[str] | None]:
    """Found anywhere in a text, in either case. It is compiled on first use, so that importing it costs nothing."""
    compiled = cache(partial(re.compile, pattern, re.IGNORECASE))
    return Wording(lambda text: compiled().search(text), examples, near_misses)

"""Replaces stretches of text with markers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARKER = re.compile(r"\[redacted:([a-z-]{1,32})\]")


class Span(NamedTuple):
    start: int
    end: int
    rank: int
    kind: str


def marker(kind: str) -> str:
    return f"[redacted:{kind}]"


def merge_spans(text: str, spans: list[Span]) -> list[Span]:
    """Overlapping spans become one, named by the lowest rank. One that lies inside a marker is dropped."""
    if not spans:
        return []
    markers = {Span(*found.span(), -1, found[1]) for found in _MARKER.finditer(text)}
    return [span for span in _merged(sorted([*spans, *markers])) if span not in markers]


def replace_spans(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for span in merge_spans(text, spans):
        pieces += text[position : span.start], marker(span.kind)
        position = span.end
    return "".join(pieces) + text[position:]


def _merged(ordered: list[Span]) -> Iterator[Span]:
    current = ordered[0]
    for span in ordered[1:]:
        if span.start >= current.end:
            yield current
            current = span
        else:
            named_by = span if span.rank < current.rank else current
            current = Span(current.start, max(current.end, span.end), named_by.rank, named_by.kind)
    yield current

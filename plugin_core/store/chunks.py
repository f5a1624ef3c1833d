"""Cutting a text into pieces that the embedding model can read whole."""

from collections.abc import Iterator

MAX_CHARACTERS = 800
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def chunk_spans(text: str) -> Iterator[tuple[int, int]]:
    """Spans of similar length that cover the text and end at the strongest break near their end."""
    start = 0
    while (left := len(text) - start) > MAX_CHARACTERS:
        pieces = -(-left // MAX_CHARACTERS)
        earliest = start + left // pieces * 2 // 3
        latest = start + min(left // pieces * 4 // 3, MAX_CHARACTERS)
        breaks = (found + len(mark) for mark in _BREAKS if (found := text.rfind(mark, earliest, latest)) >= 0)
        stop = next(breaks, latest)
        yield start, stop
        start = stop
    yield start, len(text)

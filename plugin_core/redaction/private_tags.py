"""Finds what a person wrapped in <private> tags."""

from collections.abc import Iterator

from plugin_core.redaction.patterns import compiled

_TAG = r"(?i)<(/?)private(?:\s[^<>]{0,200}+)?(?<!/)>"


def find_private(text: str) -> Iterator[tuple[int, int]]:
    """Tags nest, and one left open hides the rest of the text."""
    depth = start = 0
    for tag in compiled(_TAG).finditer(text):
        if not tag[1]:
            if not depth:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(text)

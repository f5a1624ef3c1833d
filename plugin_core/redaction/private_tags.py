"""Finds what a person wrapped in <private> tags."""

from collections.abc import Iterator

from plugin_core.redaction.patterns import Hit, compiled

_TAG = r"(?i)<(/?)private(?:\s[^<>]{0,200}+)?(?<!/)>"


def find_private(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each private block, tags included."""
    return ((block.start, block.end) for block in find_blocks(text))


def find_blocks(text: str) -> Iterator[Hit]:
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
                yield Hit(start, tag.end())
    if depth:
        yield Hit(start, len(text), is_guess=True)

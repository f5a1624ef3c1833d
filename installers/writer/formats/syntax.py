"""What a configuration format provides: one parser and two splices."""

from typing import Any, Protocol

Address = tuple[str | int, ...]
"""The keys and list positions that lead from the top of a document to a value."""


class Malformed(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


class Syntax(Protocol):
    def parse(self, text: str) -> Any:
        """The document as plain data, `{}` if it is empty. Raises Malformed."""

    def put(self, text: str, address: Address, value: Any) -> str:
        """Replace the value at `address`, or add it at the end of its container, which exists."""

    def drop(self, text: str, address: Address) -> str:
        """Remove the value at `address`, with its key."""


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def insert_lines(text: str, offset: int, lines: str) -> str:
    """Insert whole lines at the start of a line or the end of the text. A missing final newline stays missing."""
    if offset == len(text) and text and not text.endswith("\n"):
        return text + "\n" + lines.removesuffix("\n")
    return text[:offset] + lines + text[offset:]


def remove_lines(text: str, start: int, end: int) -> str:
    """The inverse of `insert_lines`."""
    if end >= len(text) and not text.endswith("\n"):
        return text[:start].removesuffix("\n").removesuffix("\r")
    return text[:start] + text[end:]

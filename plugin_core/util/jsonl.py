"""Reading JSON Lines that another process may be appending to, a bounded segment at a time."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

MAX_LINE_BYTES = 32 * 2**20
_SEGMENT_BYTES = 2**19
_SEAL_BYTES = 256

Row = dict[str, Any]


@dataclass(frozen=True)
class Segment:
    rows: list[Row]
    position: str
    """Where to go on from. It holds a hash of the bytes before it, by which a rewritten file is noticed."""
    from_start: bool
    damaged: int
    """How many lines were too long, or were not a JSON object."""


def read_segments(path: Path, position: str = "") -> Iterator[Segment]:
    """The rows after `position`; all of them if the file was rewritten or truncated since. No file, no rows."""
    try:
        with path.open("rb") as file:
            yield from segments_of(file, position)
    except FileNotFoundError:
        return


def segments_of(file: IO[bytes], position: str = "") -> Iterator[Segment]:
    offset = int(position.partition(":")[0] or 0)
    if _position_at(file, offset) != position:
        offset = 0
    while True:
        file.seek(offset)
        rows, damaged, end = _read_segment(file, offset)
        if end == offset:
            return
        yield Segment(rows, _position_at(file, end), offset == 0, damaged)
        offset = end


def parse_row(line: str | bytes) -> Row | None:
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _read_segment(file: IO[bytes], start: int) -> tuple[list[Row], int, int]:
    rows, damaged, end = [], 0, start
    while end - start < _SEGMENT_BYTES and (line := file.readline(MAX_LINE_BYTES)):
        # A line that begins with a zero byte was cut from UTF-16 in the middle of a character, and would be garbled.
        row = parse_row(line) if len(line) < MAX_LINE_BYTES and line[0] else None
        blank = line.isspace()
        while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES)
        if row is not None:
            rows.append(row)
        elif not line.endswith(b"\n"):
            break  # Still being written.
        elif not blank:
            damaged += 1
        end = file.tell()
    return rows, damaged, end


def _position_at(file: IO[bytes], offset: int) -> str:
    start = file.seek(max(offset - _SEAL_BYTES, 0))
    return f"{offset}:{hashlib.sha256(file.read(max(offset - start, 0))).hexdigest()[:8]}"

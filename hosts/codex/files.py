"""Codex's rollout files, one for each thread: live, archived or compressed."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from hosts.protocol import Environment
from hosts.shared.reading import dict_at, host_folder, text_at
from plugin_core.errors import HoldoverError
from plugin_core.util.jsonl import MAX_LINE_BYTES, Row, Segment, parse_row, read_segments, segments_of

_FOLDERS = ("sessions", "archived_sessions")
_THREAD = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CHUNK_BYTES = 2**19
_BARE_ROWS = ("message", "function_call", "function_call_output")


def codex_home(environment: Environment) -> Path:
    return host_folder(environment, "CODEX_HOME", ".codex")


def rollouts_in(home: Path) -> list[Path]:
    patterns = [f"{folder}/**/rollout-*{suffix}" for folder in _FOLDERS for suffix in (".jsonl", ".jsonl.zst")]
    return sorted(path for pattern in patterns for path in home.glob(pattern))


def thread_of(path: Path) -> str:
    match = _THREAD.search(path.name)
    return match[0] if match else ""


def rollout_id(path: Path) -> str:
    """A thread's first file has the thread's id. Each undo starts another, named THREAD_ID. Ids sort by time."""
    return str(["", *_THREAD.findall(path.name)][-1])


def earlier_rollouts(path: Path) -> list[Path]:
    """The files that the thread was in before this one."""
    thread, id = thread_of(path), rollout_id(path)
    own = [each for each in _rollouts_beside(path) if thread_of(each) == thread] if id != thread else []
    return [each for each in own if rollout_id(each) == thread or rollout_id(each) < id]


def history_base(path: Path) -> tuple[Path, int] | None:
    """A fork or an undo copies no rows. It names the file that it goes on from, and the first row left out."""
    base = dict_at(session_meta(path), "history_base")
    if not isinstance(end := base.get("end_ordinal_exclusive"), int):
        return None
    return next(
        ((each, end) for each in _rollouts_beside(path) if rollout_id(each) == text_at(base, "thread_id")), None
    )


def session_meta(path: Path) -> Row:
    """What the first row says of the thread. If it cannot be had, reading the file will say why."""
    try:
        with _decompressed(path) if path.suffix == ".zst" else path.open("rb") as file:
            return dict_at(_wrapped(parse_row(file.readline(MAX_LINE_BYTES)) or {}), "payload")
    except (OSError, HoldoverError):
        return {}


def segments(path: Path, position: str = "") -> Iterator[Segment]:
    for segment in _compressed_segments(path, position) if path.suffix == ".zst" else read_segments(path, position):
        yield replace(segment, rows=[_wrapped(row) for row in segment.rows])


def rows_in(path: Path) -> Iterator[Row]:
    return (row for segment in segments(path) for row in segment.rows)


def _rollouts_beside(path: Path) -> list[Path]:
    home = next((folder.parent for folder in path.parents if folder.name in _FOLDERS), None)
    return rollouts_in(home) if home else []


def _wrapped(row: Row) -> Row:
    """The earliest releases wrote each payload bare, and dated only the first."""
    if "payload" in row:
        return row
    if row.get("type") in _BARE_ROWS:
        return {"type": "response_item", "payload": row}
    return {"type": "session_meta", "payload": row} if "type" not in row and "id" in row else row


def _compressed_segments(path: Path, position: str) -> Iterator[Segment]:
    """Such a file never grows and cannot be entered in the middle, so it is read either whole or not at all."""
    size = path.stat().st_size if path.exists() else 0
    if not size or position == f"whole {size}":
        return
    from_start = True
    with _decompressed(path) as file:
        while chunk := file.read(_CHUNK_BYTES) + file.readline(MAX_LINE_BYTES):
            for segment in segments_of(io.BytesIO(chunk.removesuffix(b"\n") + b"\n")):  # Nobody will finish a line.
                yield Segment(segment.rows, "", from_start, segment.damaged)
                from_start = False
    yield Segment([], f"whole {size}", from_start, 0)


@contextmanager
def _decompressed(path: Path) -> Iterator[IO[bytes]]:
    if sys.version_info >= (3, 14):  # Imported here, since hooks only ever meet plain files.
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(path) as file:
            yield io.BufferedReader(file)
    except (zstd.ZstdError, EOFError) as error:
        raise HoldoverError(f"{path} cannot be decompressed: {error}.") from error

"""Codex's rollout files, one for each thread: live, archived or compressed."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hosts.protocol import Environment
from hosts.shared.reading import dict_at, host_folder
from plugin_core.errors import HoldoverError
from plugin_core.util.jsonl import MAX_LINE_BYTES, Row, Segment, parse_row, read_segments, segments_of

_FOLDERS = ("sessions", "archived_sessions")
_THREAD = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CHUNK_BYTES = 2**19


def codex_home(environment: Environment) -> Path:
    return host_folder(environment, "CODEX_HOME", ".codex")


def rollouts_in(home: Path) -> list[Path]:
    patterns = [f"{folder}/**/rollout-*{suffix}" for folder in _FOLDERS for suffix in (".jsonl", ".jsonl.zst")]
    return sorted(path for pattern in patterns for path in home.glob(pattern))


def thread_of(path: Path) -> str:
    match = _THREAD.search(path.name)
    return match[0] if match else ""


def rollout_beside(path: Path, thread: str) -> Path | None:
    """Another thread's file in the same Codex home."""
    homes = [folder.parent for folder in path.parents if folder.name in _FOLDERS][:1]
    return next((each for home in homes for each in rollouts_in(home) if thread_of(each) == thread), None)


def session_meta(path: Path) -> Row:
    """What the first row says of the thread. If it cannot be had, reading the file will say why."""
    try:
        with _decompressed(path) if path.suffix == ".zst" else path.open("rb") as file:
            return dict_at(parse_row(file.readline(MAX_LINE_BYTES)), "payload")
    except (OSError, HoldoverError):
        return {}


def segments(path: Path, position: str = "") -> Iterator[Segment]:
    return _compressed_segments(path, position) if path.suffix == ".zst" else read_segments(path, position)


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
    import zstandard  # Hooks only ever meet plain files.

    try:
        with path.open("rb") as file:
            reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            yield io.BufferedReader(reader)
    except zstandard.ZstdError as error:
        raise HoldoverError(f"{path} cannot be decompressed: {error}.") from error

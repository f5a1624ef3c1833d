"""Gemini CLI's chat files: JSON Lines, or in older releases one JSON object that is written anew each time."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.reading import dict_at, host_folder
from plugin_core.util.jsonl import MAX_LINE_BYTES, Row, Segment, parse_row, read_segments


def chat_files(environment: Environment) -> list[Path]:
    """Resuming an older file converts it, and leaves it beside the new one."""
    found = host_folder(environment, "GEMINI_CLI_HOME", "").glob(".gemini/tmp/*/chats/session-*.json*")
    return sorted(
        path
        for path in found
        if path.suffix == ".jsonl" or (path.suffix == ".json" and not path.with_suffix(".jsonl").exists())
    )


def header(path: Path) -> Row:
    """If it cannot be had, reading the file will say why."""
    with suppress(OSError), path.open("rb") as file:
        return parse_row(file.read(MAX_LINE_BYTES) if path.suffix == ".json" else file.readline(2**16)) or {}
    return {}


def segments(path: Path, position: str = "") -> Iterator[Segment]:
    if path.suffix != ".json":
        yield from read_segments(path, position)
        return
    status = path.stat() if path.exists() else None
    if status and status.st_size and position != (stamp := f"{status.st_size} {status.st_mtime_ns}"):
        whole = header(path)
        yield Segment([whole] if whole else [], stamp, from_start=True, damaged=int(not whole))


def project_root(path: Path) -> str:
    return root_of(path.parent.parent)


def root_of(folder: Path) -> str:
    """A project's folder here is named by a slug, or in older releases by the hash of its path."""
    with suppress(OSError):
        return (folder / ".project_root").read_text("utf-8", "replace").strip()
    with suppress(OSError):
        for root, slug in dict_at(parse_row((folder.parent.parent / "projects.json").read_bytes()), "projects").items():
            if folder.name in (slug, hashlib.sha256(root.encode(errors="replace")).hexdigest()):
                return root
    return ""

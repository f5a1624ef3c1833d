"""Whether the files and names that a memory speaks of are still there. A server has no checkout to look at."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from plugin_core.language.mentions import key_of_edit
from plugin_core.projects import Project, top_of
from plugin_core.records import Note
from plugin_core.store import mentions
from plugin_core.store.catalog import Catalog

_MOST_FILES, _MOST_BYTES = 8, 300_000
_SECONDS_TO_SAVE = 600
"""A formatter or a commit hook may touch a file shortly after the exchange that edited it."""
_CODE_NAME = re.compile(
    r"(?<![\w./-])(?:[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+|[A-Za-z\d]+(?:_[A-Za-z\d]+)+)(?![\w/-]|\.\w)"
)


def gone_files(folder: str, paths: Sequence[str]) -> list[str]:
    return [path for path, file in _files(folder, paths).items() if not os.path.exists(file)]


def caveat(catalog: Catalog, project: Project, folder: str, note: Note) -> str:
    """A name may have lived in another file all along, so only the loss of all of them is worth telling."""
    if not (note.files and note.project in project.names):
        return ""
    if gone := gone_files(folder, note.files):
        return f"gone since: {', '.join(gone)}"
    names, files = set(_CODE_NAME.findall(note.text)), _files(folder, note.files).values()
    with suppress(OSError):
        if names and files and all(file.is_file() and file.stat().st_size <= _MOST_BYTES for file in files):
            code = b"\n".join(file.read_bytes() for file in files)
            if not any(name.encode() in code for name in names):
                return f"not in its files now: {', '.join(sorted(names))}"
    return "its files have changed since" if have_changed(catalog, project, folder, note.files, note.time) else ""


def have_changed(catalog: Catalog, project: Project, folder: str, paths: Sequence[str], since: float) -> bool:
    """By a later edit of an agent's, or by the look of this checkout."""
    edits = mentions.mentioning(catalog, set(map(key_of_edit, paths[:_MOST_FILES])), project.names, 1)
    if any(edit.time > since and edit.text in paths for edit in edits):
        return True
    try:
        return any(file.stat().st_mtime > since + _SECONDS_TO_SAVE for file in _files(folder, paths).values())
    except OSError:
        return True


def _files(folder: str, paths: Sequence[str]) -> dict[str, Path]:
    """None where nothing is checked out, as in a bare worktree: there, a missing file shows nothing."""
    if not (paths and os.path.isabs(folder)):
        return {}
    top = top_of(Path(folder)) or Path(folder)
    with suppress(OSError), os.scandir(top) as entries:
        if any(entry.name != ".git" for entry in entries):
            return {path: top / path for path in paths[:_MOST_FILES] if not os.path.isabs(path)}
    return {}

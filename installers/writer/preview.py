"""Showing edits instead of making them: as a diff, or as snippets to paste."""

import difflib
from pathlib import Path

from installers.edits import Edit, File
from installers.writer import entries
from installers.writer.changes import Change
from installers.writer.formats import Document
from plugin_core.util.saved_text import decode


def diff(change: Change) -> str:
    old = "/dev/null" if change.before is None else str(change.path)
    new = "/dev/null" if change.after is None else str(change.path)
    lines = difflib.unified_diff(_lines(change.before), _lines(change.after), old, new)
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def snippets(edits: list[Edit]) -> dict[Path, str]:
    """What each file would hold if there were nothing else in it. The user's files are not read."""
    texts: dict[Path, str] = {}
    for edit in edits:
        if isinstance(edit, File):
            texts[edit.path] = edit.text
        else:
            document = Document(edit.path, texts.get(edit.path, "").encode())
            entries.add(document, edit)
            texts[edit.path] = document.content().decode()
    return texts


def _lines(content: bytes | None) -> list[str]:
    # Not `splitlines`, which also breaks at separators that may stand inside a string.
    *lines, last = decode(content or b"").raw.split("\n")
    return [line + "\n" for line in lines] + ([last] if last else [])

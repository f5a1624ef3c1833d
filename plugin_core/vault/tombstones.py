"""The ids of what was forgotten, so that no capture or sweep brings it back. Ids are hashes: no text is kept.

| A line | Stands for |
|---|---|
| `m…`, `n…` | A message or a note that was forgotten, or a message that was said in a pause |
| `s…` | A line of a host's memory file, a message forgotten on a server, or a forgotten rule's wording or evidence |
| `ID@NONCE` | One deletion that other machines should learn of. It bans nothing |
| `mute…` | An item or a sentence that is marked as not useful, or allowed again: see mutes.py. It bans nothing |
| `period…` | What a forgotten project or session said in that time and was not captured yet: see periods.py |
"""

import re
import secrets
from collections.abc import Iterable, Set
from pathlib import Path

from plugin_core.records import Note, derived_id, owner_of
from plugin_core.util.files import append_lines, decode_text
from plugin_core.vault.layout import Vault

FOLDER = "tombstones"


class Tombstones:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._cached: tuple[dict[str, str], frozenset[str]] | None = None
        self._own_file = vault.root / FOLDER / f"{vault.machine}.txt"

    def stamps(self) -> dict[str, str]:
        return self._vault.stamps(FOLDER, (".txt",))

    def ids(self) -> frozenset[str]:
        """Those in the vault, and those that it once had: an older backup may have been copied over it."""
        if self._cached is None or self._cached[0] != self.stamps():
            self._cached = (self.stamps(), self._in_vault() | self._in_record())
        return self._cached[1]

    def reconcile(self) -> int:
        """Give the vault and our copy each what only the other has. Says how many the vault had lost."""
        in_vault, in_record = self._in_vault(), self._in_record()
        if self._vault.record and in_vault - in_record:
            append_lines(self._vault.record, sorted(in_vault - in_record))
        if lost := sorted(in_record - in_vault):
            self._vault.prepare_to_write()
            append_lines(self._own_file, lost)
        return len(lost)

    def bans(self) -> set[str]:
        """Without the lines that are meant for sync alone."""
        return {line for line in self.ids() if "@" not in line}

    def add(self, ids: Iterable[str]) -> None:
        if new := sorted(set(ids) - self.ids()):
            self._vault.prepare_to_write()
            for path in filter(None, (self._own_file, self._vault.record)):
                append_lines(path, new)

    def add_for_sync(self, ids: Iterable[str]) -> None:
        """For ids that may be used again. Such a line bans nothing: it tells other machines of this one deletion."""
        self.add(f"{id}@{secrets.token_hex(4)}" for id in ids)

    def _in_vault(self) -> frozenset[str]:
        return _lines_of(self._vault.root / name for name in self.stamps())

    def _in_record(self) -> frozenset[str]:
        return _lines_of(path for path in [self._vault.record] if path and path.exists())


def _lines_of(paths: Iterable[Path]) -> frozenset[str]:
    return frozenset(line for path in paths for line in decode_text(path.read_bytes()).split())


def ids_for_sync(lines: Iterable[str]) -> set[str]:
    return {line.partition("@")[0] for line in lines if "@" in line}


def line_bans(note: Note) -> set[str]:
    """Tombstones for a copy's lines. The host goes on editing its file, which gives the next copy a new id."""
    return {ban for line in note.text.splitlines() if (ban := _ban(note, line))}


def without_banned_lines(note: Note, forgotten: Set[str]) -> str:
    lines = note.text.splitlines()
    kept = [line for line in lines if _ban(note, line) not in forgotten]
    if kept == lines:
        return note.text
    return "\n".join(kept).strip() if any(_ban(note, line) for line in kept) else ""


def _ban(note: Note, line: str) -> str:
    """It holds for one of the host's files, and is empty for a line with no words. A bullet makes no difference."""
    words = re.findall(r"[^\W_]+", re.sub(r"^\s*\d+[.)] ", "", line).casefold())
    return derived_id("s", owner_of(note.project), note.imported_from.partition(":")[2], words) if words else ""

"""Bringing the catalog in step with the vault's files, whoever changed them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from plugin_core.catalog import Catalog
from plugin_core.jsonl import read_stretches
from plugin_core.records import Note
from plugin_core.vault import conflicts, history, notes
from plugin_core.vault.layout import Vault

_IN_HISTORY = f"name GLOB '{history.FOLDER}/*'"
_OUTSIDE_HISTORY = f"name < '{history.FOLDER}/' OR name >= '{history.FOLDER}0'"


class Mirror:
    def __init__(self, vault: Vault, catalog: Catalog, locked: Callable[[], AbstractContextManager[None]]) -> None:
        self._vault = vault
        self._catalog = catalog
        self._locked = locked
        self._note_stamps: dict[str, str] | None = None

    def follow_notes(self) -> None:
        stamps = self._vault.stamps("", notes.SUFFIXES)
        if stamps == self._note_stamps:
            return
        known = dict(self._catalog.db.rows(f"SELECT name, stamp FROM files WHERE {_OUTSIDE_HISTORY}"))
        # Our own names come first, so that after a rebuild the id is still the original's and not its copy's.
        present = sorted(stamps, key=lambda name: (not notes.is_named_by_us(name), name))
        # New names come before vanished ones, so that a renamed note moves and keeps its vectors.
        for name in [*present, *(known.keys() - stamps.keys())]:
            if stamps.get(name) != known.get(name):
                with self._locked():
                    self.read_note(name)
        self._note_stamps = stamps

    def follow_history(self) -> None:
        stamps = self._vault.stamps(history.FOLDER, (".jsonl",))
        known = dict(self._catalog.db.rows(f"SELECT name, stamp FROM files WHERE {_IN_HISTORY}"))
        for name in sorted(known.keys() - stamps.keys()) + sorted(stamps):
            if stamps.get(name) != known.get(name):
                with self._locked():
                    self.read_history(name)

    def read_note(self, name: str) -> None:
        """Needs the write lock."""
        stamp = self._vault.stamp(name)
        found: list[Note] = []
        try:
            note, problems = notes.read(self._vault, name)
            holder = self._catalog.file_of(note.id)
            if holder and holder != name and self._vault.stamp(holder):  # A copy of a note is a note of its own.
                note = replace(note, id=notes.id_from_name(name))
            found = [note]
        except OSError as error:
            problems = [f"it cannot be read ({error.strerror})"]
        with self._catalog.db.transaction():
            self._drop_others(name, {note.id for note in found})
            self._catalog.put(found, name)
            self._record_file(name, stamp, "", "; ".join(problems))
        self._note_stamps = None

    def read_history(self, name: str) -> None:
        """Only what was appended, unless the file was rewritten. Needs the write lock."""
        stamp = self._vault.stamp(name)
        known = self._catalog.db.rows("SELECT stamp, position, problem FROM files WHERE name = ?", name)
        known_stamp, position, problem = known[0] if known else ("", "", "")
        if stamp == known_stamp:
            return
        if stamp.partition(":")[0] == known_stamp.partition(":")[0]:
            position = ""  # It changed without growing, so it was edited in place.
        rewritten, present = not stamp or stamp.startswith("0:"), set()
        with self._catalog.db.transaction():
            try:
                for stretch in read_stretches(self._vault.root / name, position):
                    messages = [message for row in stretch.rows if (message := history.from_row(row))]
                    self._catalog.put(messages, name)
                    present |= {message.id for message in messages}
                    if stretch.from_start:
                        rewritten, problem = True, ""
                    if stretch.damaged or len(messages) < len(stretch.rows):
                        problem = "it has damaged lines, which are passed over"
                    position = stretch.position
            except OSError as error:
                rewritten, problem = False, f"it cannot be read ({error.strerror})"
            if rewritten:
                self._drop_others(name, present)
            self._record_file(name, stamp, position, problem)

    def problems(self) -> list[str]:
        """What is wrong with each file that could not be read whole."""
        rows = self._catalog.db.rows("SELECT name, problem FROM files WHERE problem != '' ORDER BY name")
        rows += [(name, "its name is not UTF-8, so it is passed over. Rename it") for name in self._vault.misnamed()]
        return [f"{self._vault.root / name}: {problem}" for name, problem in rows]

    def conflicts(self) -> list[str]:
        """The files that hold a second version of a note."""
        names = self._catalog.db.column("SELECT name FROM files WHERE name GLOB ? ORDER BY name", conflicts.GLOB)
        return [name for name in names if conflicts.original_name(name) != name]

    def _drop_others(self, name: str, present: set[str]) -> None:
        if gone := set(self._catalog.db.column("SELECT id FROM items WHERE file = ?", name)) - present:
            self._catalog.remove(gone)

    def _record_file(self, name: str, stamp: str, position: str, problem: str) -> None:
        if stamp:
            self._catalog.db.run("REPLACE INTO files VALUES (?, ?, ?, ?)", name, stamp, position, problem)
        else:
            self._catalog.db.run("DELETE FROM files WHERE name = ?", name)

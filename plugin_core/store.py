"""The vault and its catalog, kept in step. Every write, from any process, passes this one lock."""

import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from filelock import FileLock

from plugin_core.catalog import Catalog
from plugin_core.files import make_private_folder
from plugin_core.home import Home
from plugin_core.jsonl import read_stretches
from plugin_core.records import Item, Message, Note
from plugin_core.settings import Settings
from plugin_core.state import State
from plugin_core.vault import attachments, history, notes
from plugin_core.vault.layout import Vault, machine_id
from plugin_core.vault.tombstones import Tombstones

_IN_HISTORY = f"name GLOB '{history.FOLDER}/*'"
_OUTSIDE_HISTORY = f"name < '{history.FOLDER}/' OR name >= '{history.FOLDER}0'"


class Store:
    def __init__(self, home: Home, settings: Settings) -> None:
        make_private_folder(home.run)
        self.home = home
        self.vault = Vault(settings.vault_path(home), machine_id(home))
        self.tombstones = Tombstones(self.vault)
        self.state = State(home.state)
        self._thread_lock = threading.RLock()
        self._process_lock = FileLock(home.run / "write.lock", mode=0o600)
        self.catalog = Catalog(home.catalog)
        self._note_stamps: dict[str, str] | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._thread_lock, self._process_lock.acquire(poll_interval=0.005):
            yield

    def add_messages(self, messages: Sequence[Message]) -> list[Message]:
        """Append those that are neither stored nor forgotten, and return them."""
        by_file = defaultdict(list)
        for message in messages:
            by_file[history.file_for(self.vault, message)].append(message)
        self.complete_catalog()
        added = []
        for name, group in by_file.items():
            with self.locked():
                self._read_history(name)  # A crash may have come between the last append and its cataloguing.
                if new := self.unknown(group):
                    self.vault.prepare_to_write()
                    history.append(self.vault.root / name, new)
                    self._read_history(name)
                    added += new
        return added

    def unknown(self, messages: Sequence[Message]) -> list[Message]:
        forgotten = self.tombstones.ids()
        distinct = {message.id: message for message in reversed(messages)}
        return [
            message
            for message in messages
            if distinct[message.id] is message
            and forgotten.isdisjoint((message.id, message.origin))
            and not self.catalog.holds(message)
        ]

    def add_note(self, note: Note) -> None:
        with self.locked():
            self.vault.prepare_to_write()
            name = self.catalog.file_of(note.id) or notes.file_for(note)
            notes.write(self.vault.root / name, note)
            self._read_note(name)

    def edit_note(self, id: str, changes: Mapping[str, Any], text: str | None = None, added: str = "") -> None:
        with self.locked():
            self.vault.prepare_to_write()
            if name := self.catalog.file_of(id):
                notes.edit(self.vault.root / name, changes, text, added)
                self._read_note(name)

    def withdraw_note(self, id: str) -> None:
        """Delete a note as its owner would in an editor: with no tombstone, so it may come again."""
        with self.locked():
            if name := self.catalog.file_of(id):
                (self.vault.root / name).unlink(missing_ok=True)
                self._read_note(name)

    def erase(self, items: Sequence[Item]) -> None:
        """Take items out for good. The tombstones come first, so `refresh` finishes what a crash began."""
        with self.locked():
            self.vault.prepare_to_write()
            messages = [item for item in items if isinstance(item, Message)]
            self.tombstones.add([*(item.id for item in items), *(message.origin for message in messages)])
            self.purge_forgotten()

    def purge_forgotten(self) -> None:
        forgotten = self.tombstones.ids()
        with self.locked():
            files = {id: name for id in forgotten if (name := self.catalog.file_of(id))}
            if not files:
                return
            self.vault.prepare_to_write()
            for name in set(files.values()):
                path = self.vault.root / name
                if not name.startswith(f"{history.FOLDER}/"):
                    path.unlink(missing_ok=True)
                    continue
                for copy in path.parent.glob(f"{path.name.partition('.')[0]}.*.jsonl"):  # One for each machine.
                    history.rewrite(copy, lambda row: None if str(row.get("id")) in forgotten else row)
                with suppress(OSError):
                    path.parent.rmdir()  # Its name is the project's.
            for id in files:
                shutil.rmtree(self.vault.root / attachments.FOLDER / id, ignore_errors=True)
            self.state.drop_copies(files)
            with self.catalog.db.transaction():
                self.catalog.remove(files)
                for name in set(files.values()):  # A file's name quotes its note, or names its project.
                    (self._read_history if name.startswith(f"{history.FOLDER}/") else self._read_note)(name)
                self.catalog.set_mark("purge", time.time())

    def complete_catalog(self) -> None:
        """Telling new from known needs a catalog that has seen the whole vault once."""
        if self.catalog.mark("vault") != str(self.vault.root):
            self.refresh()

    def refresh(self) -> None:
        """Follow every change to the vault that came from outside: an editor, git, a restored backup."""
        self.refresh_notes()
        stamps = self.vault.stamps(history.FOLDER, (".jsonl",))
        known = dict(self.catalog.db.rows(f"SELECT name, stamp FROM files WHERE {_IN_HISTORY}"))
        for name in sorted(known.keys() - stamps.keys()) + sorted(stamps):
            if stamps.get(name) != known.get(name):
                with self.locked():
                    self._read_history(name)
        self.catalog.set_mark("vault", str(self.vault.root))
        self.purge_forgotten()

    def refresh_notes(self) -> None:
        stamps = self.vault.stamps("", notes.SUFFIXES)
        if stamps == self._note_stamps:
            return
        known = dict(self.catalog.db.rows(f"SELECT name, stamp FROM files WHERE {_OUTSIDE_HISTORY}"))
        # New names come before vanished ones, so that a renamed note moves and keeps its vectors.
        for name in [*sorted(stamps), *(known.keys() - stamps.keys())]:
            if stamps.get(name) != known.get(name):
                with self.locked():
                    self._read_note(name)
        self._note_stamps = stamps

    def problems(self) -> list[str]:
        rows = self.catalog.db.rows("SELECT name, problem FROM files WHERE problem != '' ORDER BY name")
        return [f"{self.vault.root / name}: {problem}" for name, problem in rows]

    def _read_note(self, name: str) -> None:
        stamp = self.vault.stamp(name)
        found: list[Note] = []
        try:
            note, problems = notes.read(self.vault, name)
            holder = self.catalog.file_of(note.id)
            if holder and holder != name and self.vault.stamp(holder):  # A copy of a note is a note of its own.
                note = replace(note, id=notes.id_from_name(name))
            found = [note]
        except OSError as error:
            problems = [f"it cannot be read ({error.strerror})"]
        with self.catalog.db.transaction():
            self._drop_others(name, {note.id for note in found})
            self.catalog.put(found, name)
            self._record_file(name, stamp, "", "; ".join(problems))
        self._note_stamps = None

    def _read_history(self, name: str) -> None:
        stamp = self.vault.stamp(name)
        known = self.catalog.db.rows("SELECT stamp, position, problem FROM files WHERE name = ?", name)
        known_stamp, position, problem = known[0] if known else ("", "", "")
        if stamp == known_stamp:
            return
        rewritten, present = not stamp or stamp.startswith("0:"), set()
        with self.catalog.db.transaction():
            try:
                for stretch in read_stretches(self.vault.root / name, position):
                    messages = [message for row in stretch.rows if (message := history.from_row(row))]
                    self.catalog.put(messages, name)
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

    def _drop_others(self, name: str, present: set[str]) -> None:
        if gone := set(self.catalog.db.column("SELECT id FROM items WHERE file = ?", name)) - present:
            self.catalog.remove(gone)

    def _record_file(self, name: str, stamp: str, position: str, problem: str) -> None:
        if stamp:
            self.catalog.db.run("REPLACE INTO files VALUES (?, ?, ?, ?)", name, stamp, position, problem)
        else:
            self.catalog.db.run("DELETE FROM files WHERE name = ?", name)

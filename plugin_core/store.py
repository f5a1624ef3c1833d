"""The vault and its catalog, kept in step. Every write, from any process, passes this one lock."""

import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from filelock import FileLock

from plugin_core.catalog import Catalog
from plugin_core.errors import HoldoverError
from plugin_core.files import make_private_folder
from plugin_core.home import Home
from plugin_core.jsonl import read_stretches
from plugin_core.records import Item, Message, Note
from plugin_core.settings import Settings
from plugin_core.state import State
from plugin_core.vault import attachments, conflicts, history, notes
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
        by_session = defaultdict(list)
        for message in messages:
            by_session[message.project, message.host, message.session].append(message)
        self.complete_catalog()
        added = []
        with self.locked(), self.catalog.db.transaction():
            for group in by_session.values():
                name = history.file_for(self.vault, group[0])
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
            ids = {item.id for item in items}
            ids |= self._second_versions(ids)
            # An id that comes from a file's name gets no tombstone, which would delete the next file of that name.
            by_name = {note.id for note in self.catalog.notes() if self._is_known_by_name(note)}
            for id in by_name - ids:
                self._detach_copy(id, ids)
            self.tombstones.add([*(ids - by_name), *(message.origin for message in messages)])
            self.tombstones.add_for_sync(ids & by_name)
            self.purge_forgotten(ids)

    def purge_forgotten(self, also: Iterable[str] = ()) -> None:
        forgotten = self.tombstones.ids().union(also)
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
            self.vault.remove_unfinished_files()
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
        # Our own names come first, so that after a rebuild the id is still the original's and not its copy's.
        for name in [
            *sorted(stamps, key=lambda name: (not notes.is_named_by_us(name), name)),
            *(known.keys() - stamps.keys()),
        ]:
            if stamps.get(name) != known.get(name):
                with self.locked():
                    self._read_note(name)
        self._note_stamps = stamps

    def problems(self) -> list[str]:
        rows = self.catalog.db.rows("SELECT name, problem FROM files WHERE problem != '' ORDER BY name")
        return [f"{self.vault.root / name}: {problem}" for name, problem in rows]

    def conflicts(self) -> list[str]:
        """The files that hold a second version of a note."""
        names = self.catalog.db.column("SELECT name FROM files WHERE name GLOB ? ORDER BY name", conflicts.GLOB)
        return [name for name in names if conflicts.original_name(name) != name]

    def _second_versions(self, ids: set[str]) -> set[str]:
        originals = {self.catalog.file_of(id) for id in ids}
        names = [name for name in self.conflicts() if conflicts.original_name(name) in originals]
        return {id for name in names for id in self.catalog.db.column("SELECT id FROM items WHERE file = ?", name)}

    def _is_known_by_name(self, note: Note) -> bool:
        return note.id == notes.id_from_name(self.catalog.file_of(note.id) or "")

    def _detach_copy(self, id: str, originals: set[str]) -> None:
        """A copied file still holds its original's id, and would be deleted for it once that is forgotten."""
        with suppress(OSError, HoldoverError):
            if notes.read(self.vault, self.catalog.file_of(id) or "")[0].id in originals:
                self.edit_note(id, {"id": id})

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
        if stamp.partition(":")[0] == known_stamp.partition(":")[0]:
            position = ""  # It changed without growing, so it was edited in place.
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

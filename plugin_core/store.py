"""Writing to the vault. Every write, from any process, passes this one lock, and the catalog follows at once."""

import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock

from plugin_core.catalog import Catalog
from plugin_core.files import make_private_folder
from plugin_core.home import Home
from plugin_core.mirror import Mirror
from plugin_core.records import Message, Note
from plugin_core.settings import Settings
from plugin_core.state import State
from plugin_core.vault import attachments, history, notes
from plugin_core.vault.layout import Vault, is_in, machine_id
from plugin_core.vault.tombstones import Tombstones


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
        self.mirror = Mirror(self.vault, self.catalog, self.locked)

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
                self.mirror.read_history(name)  # A crash may have come between the last append and its cataloguing.
                if new := self.unknown(group):
                    self.vault.prepare_to_write()
                    history.append(self.vault.root / name, new)
                    self.mirror.read_history(name)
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
            self.mirror.read_note(name)

    def edit_note(self, id: str, changes: Mapping[str, Any], text: str | None = None, added: str = "") -> None:
        with self.locked():
            self.vault.prepare_to_write()
            if name := self.catalog.file_of(id):
                notes.edit(self.vault.root / name, changes, text, added)
                self.mirror.read_note(name)

    def withdraw_note(self, id: str) -> None:
        """Delete a note as its owner would in an editor: with no tombstone, so it may come again."""
        with self.locked():
            if name := self.catalog.file_of(id):
                (self.vault.root / name).unlink(missing_ok=True)
                self.mirror.read_note(name)

    def purge_forgotten(self, also: Iterable[str] = ()) -> None:
        forgotten = self.tombstones.ids().union(also)
        with self.locked():
            files = {id: name for id in forgotten if (name := self.catalog.file_of(id))}
            if not files:
                return
            self.vault.prepare_to_write()
            for name in set(files.values()):
                path = self.vault.root / name
                if not is_in(history.FOLDER, name):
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
                    (self.mirror.read_history if is_in(history.FOLDER, name) else self.mirror.read_note)(name)
                self.catalog.set_mark("purge", time.time())

    def complete_catalog(self) -> None:
        """Telling new from known needs a catalog that has seen the whole vault once."""
        if self.catalog.mark("vault") != str(self.vault.root):
            self.refresh()

    def refresh(self) -> None:
        """Follow every change to the vault that came from outside: an editor, git, a restored backup."""
        self.mirror.follow_notes()
        self.mirror.follow_history()
        self.catalog.set_mark("vault", str(self.vault.root))
        self.purge_forgotten()

    def refresh_notes(self) -> None:
        """Cheap enough for every search: a file is read only if it has changed."""
        self.mirror.follow_notes()

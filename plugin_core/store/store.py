"""Writing to the vault. Every write, from any process, passes this one lock, and the catalog follows at once."""

import json
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from filelock import FileLock

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.records import Message, Note
from plugin_core.rules.checks.cues import cues_for, write_cues
from plugin_core.settings import Settings
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.mirror import HISTORY, NOTES, Mirror, Part
from plugin_core.store.muted import copy_mutes
from plugin_core.store.state import State
from plugin_core.store.traces import clear_traces
from plugin_core.util.files import make_private_folder
from plugin_core.util.right_of_way import RightOfWay
from plugin_core.util.text import counted
from plugin_core.util.times import now
from plugin_core.vault import attachments, history, notes
from plugin_core.vault.layout import FORMAT_FILE, Pace, Vault, is_history_path
from plugin_core.vault.mutes import lines_to_add
from plugin_core.vault.tombstones import Tombstones, ids_for_sync

# What a hook may spend on following changes from outside. The rest is left to the background.
_GLANCE_FILES, _GLANCE_BYTES, _GLANCE_ERASURES = 20, 100_000, 500
_GLANCE_ENTRIES = {NOTES: 500, HISTORY: 50}
"""People edit a note and expect the next prompt to know. History is seldom changed from outside."""
_GLANCE_LOCK_SECONDS = 0.05


class _TooManyFiles(Exception):
    """For a hook to look through."""


class Destination(Protocol):
    """Where new memories go: the vault, or the queue for a server."""

    name: str
    """Read positions are kept under it, so that each destination gets a transcript from its start."""

    def add_messages(self, messages: Sequence[Message]) -> list[Message]: ...

    def add_note(self, note: Note) -> None: ...


class Store:
    name = ""

    def __init__(self, home: Home, settings: Settings) -> None:
        make_private_folder(home.run)
        self.home = home
        self._has_server = bool(settings.server)
        self.vault = Vault.of(home, settings.vault_path(home))
        self.tombstones = Tombstones(self.vault)
        self.state = State(home.state)
        self.catalog = Catalog(home.catalog)
        self.mirror = Mirror(self.vault, self.catalog, self.tombstones, self._record_loss)
        self.right_of_way = RightOfWay()
        self.wants_refresh = threading.Event()
        """Set when a glance has left work undone."""
        self.is_reading_many = False
        self._thread_lock = threading.RLock()
        self._process_lock = FileLock(home.run / "write.lock", mode=0o600)
        self._applied_tombstones: frozenset[str] = frozenset()
        self._too_large_to_glance_at: set[Part] = set()
        if self.mirror.is_complete and self.catalog.db.value(f"SELECT 1 FROM files WHERE {HISTORY.condition}"):
            self.vault.record_as_seen()  # Release 0.1 kept no record.

    @contextmanager
    def locked(self, seconds: float = -1) -> Iterator[None]:
        """Raises TimeoutError if the lock cannot be had in that time. By default it waits for as long as it takes."""
        if not self._thread_lock.acquire(timeout=seconds):
            raise TimeoutError
        try:
            with self._process_lock.acquire(seconds, poll_interval=0.005):
                yield
                if self.mirror.may_have_new_cues:
                    self.mirror.may_have_new_cues = False
                    self.publish_cues()
        finally:
            self._thread_lock.release()

    def publish_cues(self) -> None:
        """With a server, the rules are there, and it sends their cues."""
        if not self._has_server:
            write_cues(self.home.cues, self.cues())

    def cues(self, sees: Callable[[str], bool] = lambda _: True) -> list[str]:
        rows = queries.checks_and_folders(self.catalog)
        return [cue for project, check, folder in rows if sees(project) for cue in cues_for(check, folder)]

    def set_muted(self, everywhere: str, ids: Set[str], is_muted: bool, quoting: Set[str] = frozenset()) -> None:
        """`everywhere` says for whom. `quoting` are the items that hold the sentences among `ids`."""
        with self.locked():
            self.tombstones.add(lines_to_add(self.tombstones.ids(), everywhere, ids, is_muted))
            self.purge_forgotten()  # Which is how the catalog learns of new lines among the tombstones.
        if is_muted:  # Some hosts are sent their saved brief again with every prompt.
            self.state.drop_openings(lambda _, quoted: not (ids | quoting).isdisjoint((quoted or "").split()))

    def add_messages(self, messages: Sequence[Message]) -> list[Message]:
        """Append those that are neither stored nor forgotten, and return them."""
        by_session = defaultdict(list)
        for message in messages:
            by_session[message.project, message.host, message.session].append(message)
        self.vault.check_present()  # Even if all are known: the vault that comes back may be an older one.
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
        wanted = [each for each in messages if distinct[each.id] is each and not each.is_among(forgotten)]
        return self.catalog.lacking(wanted)

    def correct_messages(self, messages: Sequence[Message]) -> None:
        """Put each in the place of the stored one with its id."""
        with self.locked():
            for name in self.catalog.files_of(message.id for message in messages) if messages else ():
                self.vault.prepare_to_write()
                self.mirror.read_history(name)  # It may have lost lines, or be gone.
                if self.vault.stamp(name):
                    history.replace_lines(self.vault.root / name, messages)
                    self.mirror.read_history(name)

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
        """Erase what has gained a tombstone, or has come back in spite of one, from every file that holds it."""
        with self.locked():
            stamps, forgotten = json.dumps(self.tombstones.stamps()), self.tombstones.ids()
            is_news = stamps != self.catalog.mark("tombstones")
            self._erase(self._doomed().union(also))
            self.mirror.returned.clear()
            if is_news:
                if lost := self.tombstones.reconcile():
                    self._record_loss(f"{self.vault.root} had lost {counted(lost, 'tombstone')}, now put back.")
                copy_mutes(self.catalog, forgotten)
                self.catalog.set_mark("tombstones", stamps)
            self._applied_tombstones = forgotten

    def complete_catalog(self) -> None:
        """Telling new messages from known ones needs a catalog that has seen the whole history once."""
        if not self.mirror.is_complete:
            self._follow(HISTORY)

    def refresh(self, pace: Pace = lambda _: None) -> None:
        """Follow every change to the vault that came from outside: an editor, git, a restored backup."""
        self._follow(HISTORY, pace)
        self._follow(NOTES, pace)

    def refresh_notes(self) -> None:
        self._follow(NOTES)

    def glance(self) -> bool:
        """Like `refresh`, for a hook: it does only a fixed amount of work, and asks for the rest to be done later.

        False while something that was forgotten is still in the catalog, so that nothing may be quoted from it.
        """
        if self.vault.is_absent:
            return True
        if not self._erase_if_little():
            return False
        for part in (HISTORY, NOTES):
            try:
                if part in self._too_large_to_glance_at or not self._follow_if_little(part):
                    self.wants_refresh.set()
            except _TooManyFiles:
                self._too_large_to_glance_at.add(part)
                self.wants_refresh.set()
            except TimeoutError:
                self.wants_refresh.set()
        return not self.mirror.returned or self._erase_if_little()

    def rebuild_vault(self, apart_from: Container[str] = ()) -> None:
        """Write a lost vault again from the catalog, which lacks attachments and the layout of front matter."""
        with self.locked():
            self.vault.create()
            for note in self.catalog.notes():
                name = self.catalog.file_of(note.id) or ""
                if name not in apart_from and not self.vault.stamp(name):
                    self.add_note(note)
            self.refresh()

    def _follow(self, part: Part, pace: Pace = lambda _: None) -> None:
        if self.vault.is_absent:
            return
        self._erase_if_needed()  # While the catalog still has the items, so that the index's copies are erased too.
        if part is NOTES and self.mirror.have_template_settings_changed():
            with self.locked():
                self.mirror.follow_template_settings()
        changes = list(self.mirror.changes(part, pace))
        try:
            for number, name in enumerate(changes):
                self.is_reading_many = len(changes) - number > _GLANCE_FILES
                self.right_of_way.give()
                with self.locked():
                    self.mirror.follow(name)
        finally:
            self.is_reading_many = False
            if len(changes) > _GLANCE_FILES:
                self.wants_refresh.set()  # Which also wakes the thread that indexes them.
        self._followed(part)
        self._erase_if_needed()

    def _follow_if_little(self, part: Part) -> bool:
        def give_up_if_many(entries: int) -> None:
            if entries >= _GLANCE_ENTRIES[part]:
                raise _TooManyFiles

        if part is NOTES and self.mirror.have_template_settings_changed():
            with self.locked(_GLANCE_LOCK_SECONDS):
                self.mirror.follow_template_settings()
        changes = self.mirror.changes(part, give_up_if_many)
        if len(changes) > _GLANCE_FILES or sum(changes.values()) > _GLANCE_BYTES:
            return False
        if changes:
            with self.locked(_GLANCE_LOCK_SECONDS):
                for name in changes:
                    self.mirror.follow(name)
        self._followed(part)
        return True

    def _followed(self, part: Part) -> None:
        if part is HISTORY and not self.mirror.is_complete:
            self.catalog.set_mark("vault", str(self.vault.root))
        if part is NOTES and not self.catalog.mark("notes"):
            self.catalog.set_mark("notes", "read once")
        if self.vault.stamp(FORMAT_FILE):
            self.vault.record_as_seen()

    def _doomed(self) -> set[str]:
        """The ids that may still have to be erased. In a shared vault, another home's tombstones arrive at any time."""
        new = self.tombstones.ids() - self._applied_tombstones if self._tombstones_changed() else frozenset()
        # A note that is known by its file's name is not banned, so only the loss of its file confirms it.
        unfiled = (id for id in ids_for_sync(new) if not self.vault.stamp(self.catalog.file_of(id) or "."))
        return {*new, *self.mirror.returned, *unfiled}

    def _tombstones_changed(self) -> bool:
        return bool(json.dumps(self.tombstones.stamps()) != self.catalog.mark("tombstones"))

    def _erase_if_needed(self) -> None:
        if (self.mirror.returned or self._tombstones_changed()) and not self.vault.is_absent:
            self.purge_forgotten()

    def _erase_if_little(self) -> bool:
        if not (self.mirror.returned or self._tombstones_changed()):
            return True
        doomed = self.catalog.count_of(self._doomed())
        if doomed <= _GLANCE_ERASURES:
            with suppress(OSError, HoldoverError), self.locked(_GLANCE_LOCK_SECONDS):
                self.purge_forgotten()
                return True
        self.wants_refresh.set()
        return not doomed

    def _erase(self, ids: set[str]) -> None:
        files = self.catalog.files_of(ids) if ids else []
        if not files:
            return
        self.vault.prepare_to_write()
        note_files = [name for name in files if not is_history_path(name)]
        items = self.catalog.with_ids(ids.union(*map(self.catalog.ids_in, note_files)))
        # The catalog is changed last, so that after a crash it still knows which files are to be cleaned.
        for name in files:
            path = self.vault.root / name
            if name in note_files:
                path.unlink(missing_ok=True)
            elif path.exists():
                history.remove_lines(path, ids)
                with suppress(OSError):
                    path.parent.rmdir()  # Its name is the project's.
        for note in (item for item in items if isinstance(item, Note)):
            shutil.rmtree(self.vault.root / attachments.FOLDER / note.id, ignore_errors=True)
        self.vault.remove_unfinished_files()
        clear_traces(self.state, self.catalog, items)
        with self.catalog.db.transaction():
            self.catalog.remove(item.id for item in items)
            for name in files:  # A file's name quotes its note, or names its project.
                self.mirror.follow(name)
            self.catalog.request_purge()
        self.wants_refresh.set()  # Which also wakes the thread that purges the index.

    def _record_loss(self, detail: str) -> None:
        self.state.record_fault("vault", detail)
        self.catalog.set_mark("accident", now())  # The next sync then trusts no deletion.

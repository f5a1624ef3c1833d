"""Bringing the catalog in step with the vault's files, whoever changed them.

A note follows its file, deletion included. A message that leaves its file with no tombstone is put back.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from plugin_core.errors import HoldoverError
from plugin_core.records import RULE, Message, Note
from plugin_core.store import cards
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.util.jsonl import read_segments
from plugin_core.util.text import counted
from plugin_core.vault import conflicts, history, notes, templates
from plugin_core.vault.layout import Pace, Vault, is_history_path, is_in_project_history
from plugin_core.vault.tombstones import Tombstones


@dataclass(frozen=True)
class Part:
    """One of the two parts of a vault that the catalog copies."""

    folder: str
    suffixes: tuple[str, ...]
    condition: str
    """Selects its rows in the catalog's table of files."""


NOTES = Part("", notes.SUFFIXES, "name NOT LIKE '%.jsonl'")
HISTORY = Part(history.FOLDER, (".jsonl",), f"name GLOB '{history.FOLDER}/*' AND name LIKE '%.jsonl'")
_DAMAGED = "it has damaged lines, which are passed over"
_UNRESTORED = "it has lost messages, which cannot be put back"


class Mirror:
    def __init__(self, vault: Vault, catalog: Catalog, tombstones: Tombstones, on_loss: Callable[[str], None]) -> None:
        self._vault = vault
        self._catalog = catalog
        self._tombstones = tombstones
        self._on_loss = on_loss
        self.returned: set[str] = set()
        """Forgotten ids that were met in a file, as when a backup is restored. The store erases them again."""
        self.may_have_new_cues = False

    @property
    def is_complete(self) -> bool:
        """Whether the catalog has seen all of this vault's history once."""
        return bool(self._catalog.mark("vault") == str(self._vault.root))

    def have_template_settings_changed(self) -> bool:
        return templates.configured_places(self._vault.root) != self._template_places

    def follow_template_settings(self) -> None:
        """Obsidian's settings name another folder of templates, so every note is to be read again."""
        with self._catalog.db.transaction():
            self._catalog.db.run(f"UPDATE files SET stamp = 'unread' WHERE {NOTES.condition}")
            self._catalog.set_mark("templates", json.dumps(templates.configured_places(self._vault.root)))

    @property
    def _template_places(self) -> list[str]:
        return list(json.loads(self._catalog.mark("templates") or "[]"))

    def changes(self, part: Part, pace: Pace) -> dict[str, int]:
        """The files that differ from the catalog's copy, in the order to read them, with about how many bytes each."""
        stamps = self._vault.stamps(part.folder, part.suffixes, pace)
        known = dict(self._catalog.db.rows(f"SELECT name, stamp FROM files WHERE {part.condition}"))
        changed = [name for name, stamp in stamps.items() if stamp != known.get(name)]
        # Our own names come first, so that after a rebuild the id is still the original's and not its copy's.
        changed.sort(key=lambda name: (not notes.is_named_by_us(name), name))
        # New names come before vanished ones, so that what was renamed moves and keeps its vectors.
        changed += sorted(name for name in known.keys() - stamps.keys() if self._vault.stamp(name) != known[name])

        def to_read(now: int, before: int) -> int:
            return now - before if part is HISTORY and now > before else max(now, before)

        return {name: to_read(_size(stamps.get(name, "")), _size(known.get(name, ""))) for name in changed}

    def follow(self, name: str) -> None:
        """Read a file if it has changed. This and the methods that read need the write lock."""
        if is_history_path(name):
            self.read_history(name)
        elif self._vault.stamp(name) != self._catalog.db.value("SELECT stamp FROM files WHERE name = ?", name):
            self.read_note(name)

    def read_note(self, name: str) -> None:
        stamp = self._vault.stamp(name)
        if not stamp and self._vault.is_absent:
            return
        found: list[Note] = []
        with self._catalog.db.transaction():
            self._catalog.db.run("DELETE FROM copies WHERE file = ?", name)
            try:
                note, problems = notes.read(self._vault, name, self._template_places)
                holder = self._catalog.file_of(note.id)
                if note.id in self._tombstones.ids():
                    self.returned.add(note.id)
                if holder and holder != name and self._vault.stamp(holder):  # A copy of a note is a note of its own.
                    self._catalog.record_copies(note.id, name)
                    note = replace(note, id=notes.id_from_name(name))
                found = [self._unless_only_touched(note, name)]
            except OSError as error:
                problems = [f"it cannot be read ({error.strerror})"]
            except HoldoverError as error:
                problems = [str(error).rstrip(".")]
            if gone := set(self._catalog.ids_in(name)) - {note.id for note in found}:
                self._catalog.remove(gone)
            self._catalog.put(found, name)
            self.may_have_new_cues |= bool(gone) or any(note.kind == RULE for note in found)
            self._record_file(name, stamp, "", "; ".join(problems))

    def read_history(self, name: str) -> None:
        """Only what was appended, unless the file was rewritten."""
        stamp = self._vault.stamp(name)
        known = self._catalog.db.rows("SELECT stamp, position, problem FROM files WHERE name = ?", name)
        known_stamp, position, problem = known[0] if known else ("", "", "")
        if stamp == known_stamp or (not stamp and self._vault.is_absent):
            return
        if _size(stamp) <= _size(known_stamp):
            position, problem = "", ""  # It changed without growing, so it was edited or cut.
        rewritten, present = not position, set()
        with self._catalog.db.transaction():
            if not self.is_complete:  # Or a process that still has another vault could take these for that one's.
                self._catalog.set_mark("vault", None)
            try:
                for segment in read_segments(self._vault.root / name, position):
                    messages = [message for row in segment.rows if (message := history.from_row(row))]
                    self._catalog.put(messages, name)
                    present |= {message.id for message in messages}
                    if segment.from_start:
                        rewritten, problem = True, ""
                    if segment.damaged or len(messages) < len(segment.rows):
                        problem = _DAMAGED
                    position = segment.position
            except OSError as error:
                rewritten, problem = False, f"it cannot be read ({error.strerror})"
            if problem == _DAMAGED and not (is_in_project_history(name) or self._catalog.ids_in(name)):
                problem = ""  # It is the person's own file, in a folder of theirs that has the same name as ours.
            self.returned |= present & self._tombstones.ids()
            self._record_file(name, stamp, position, problem)
            if rewritten:
                self._account_for_missing(name, present)
            if problem == _DAMAGED or _size(position) < _size(stamp):
                self._remove_fragments(name)
            cards.bring_up_to_date(self._catalog)

    def problems(self) -> list[str]:
        return [f"{self._vault.root / name}: {problem}" for name, problem in self.files_with_problems()]

    def files_with_problems(self) -> list[tuple[str, str]]:
        """Each file that could not be read whole, and what is wrong with it."""
        rows = self._catalog.db.rows("SELECT name, problem FROM files WHERE problem != '' ORDER BY name")
        rows += [(name, "its name is not UTF-8, so it is passed over. Rename it") for name in self._vault.misnamed()]
        rows += [
            (name, "it is only in iCloud, so it is not searched. Download it") for name in self._vault.evicted_files()
        ]
        return rows

    def has_unrestored_losses(self) -> bool:
        return bool(self._catalog.db.value("SELECT 1 FROM files WHERE instr(problem, ?)", _UNRESTORED))

    def conflicts(self) -> list[str]:
        """The files that hold a second version of a note."""
        sql = f"SELECT name FROM files WHERE name GLOB ? AND ({NOTES.condition}) ORDER BY name"
        return [name for name in self._catalog.db.column(sql, conflicts.GLOB) if conflicts.original_name(name) != name]

    def _unless_only_touched(self, note: Note, name: str) -> Note:
        """A note that states no date has its file's. That alone is no reason to index and embed it again."""
        known = self._catalog.get(note.id)
        if isinstance(known, Note) and replace(note, time=known.time) == known:
            return known if note.time == (self._vault.root / name).stat().st_mtime else note
        return note

    def _account_for_missing(self, name: str, present: set[str]) -> None:
        """Each message that the file no longer has is in another file, was forgotten, or is lost."""
        db = self._catalog.db
        db.run(f"DELETE FROM copies WHERE file = ? AND id NOT {IN_LIST}", name, json.dumps(list(present)))
        sql = f"""UPDATE items SET file = copies.file FROM copies
                  WHERE items.file = ? AND copies.id = items.id AND items.id NOT {IN_LIST}"""
        db.run(sql, name, json.dumps(list(present)))
        missing = set(self._catalog.ids_in(name)) - present
        if not self.is_complete:  # The catalog is moving over from another vault.
            self._catalog.remove(missing)
            return
        forgotten = missing & self._tombstones.ids()
        self.returned |= forgotten
        if lost := missing - forgotten:
            self._restore(name, self._catalog.messages(f"id {IN_LIST} ORDER BY key", json.dumps(list(lost))))

    def _restore(self, name: str, lost: list[Message]) -> None:
        by_file = defaultdict(list)
        for message in lost:
            belongs_here = history.is_file_for(name, self._vault, message)
            by_file[name if belongs_here else history.file_for(self._vault, message)].append(message)
        what = f"{self._vault.root / name} had lost {counted(len(lost), 'message')}"
        try:
            self._vault.prepare_to_write()
            for file, messages in by_file.items():
                history.append(self._vault.root / file, messages)
        except (OSError, HoldoverError) as error:
            self._record_file(name, "unread", "", f"{_UNRESTORED} ({error})")
            return
        for file, messages in by_file.items():
            self._catalog.db.run_many("UPDATE items SET file = ? WHERE id = ?", [(file, each.id) for each in messages])
            self.read_history(file)
        self._on_loss(f"{what}, now put back. Only `holdover forget` deletes history.")

    def _remove_fragments(self, name: str) -> None:
        """What is left of a message that is whole elsewhere, or forgotten. Forgetting would not find it later."""
        path = self._vault.root / name
        with suppress(OSError):
            forgotten = self._tombstones.ids()
            needless = {id for id in history.fragment_ids(path) if id in forgotten or self._catalog.file_of(id)}
            if needless and not self.has_unrestored_losses():
                history.remove_lines(path, fragments=needless)
                self.read_history(name)

    def _record_file(self, name: str, stamp: str, position: str, problem: str) -> None:
        if stamp:
            self._catalog.db.run("REPLACE INTO files VALUES (?, ?, ?, ?)", name, stamp, position, problem)
        else:
            self._catalog.db.run("DELETE FROM files WHERE name = ?", name)


def _size(stamp: str) -> int:
    """Both a stamp and a position begin with a number of bytes."""
    size = stamp.partition(":")[0]
    return int(size) if size.isdecimal() else 0

"""Finding what the person took back.

/undo marks the rows. On a gateway /retry deletes them instead, as editing a prompt does in the desktop app, and the
rest of the session is written again under new row ids. That shows only against what an earlier reading saw.
"""

import re
import sqlite3
import zlib
from itertools import groupby

from hosts.hermes.rows import Row
from hosts.hermes.sessions import Session
from plugin_core.events import Entry, undone_entry
from plugin_core.records import derived_id

_ENTRIES_TO_KEEP = 200

Seen = tuple[str, str, bool]
"""An entry's fingerprint, the message id that it was first given, and whether it is a prompt."""


def count_undone(database: sqlite3.Connection, parts: list[Session]) -> int:
    """/undo adds no row, so this is how to tell that a session has changed."""
    columns = {column["name"] for column in database.execute("PRAGMA table_info(messages)")}
    if "active" not in columns:
        return 0
    sql = "SELECT count(*) FROM messages WHERE session_id = ? AND NOT active"
    return sum(database.execute(sql, [part.id]).fetchone()[0] for part in parts)


class Undo:
    def __init__(self, latest: list[Seen]) -> None:
        self._before = latest
        self._first_ids = {fingerprint: id for fingerprint, id, _ in latest}
        self._now: list[Seen] = []
        self._rows: set[str] = set()
        self._originals: dict[int, list[tuple[str, str]]] = {}
        self._marked: list[tuple[str, str, float]] = []
        self._has_summary = False

    def follow(self, row: Row, entries: list[Entry], is_copy: bool) -> None:
        """Take in each row of the conversation, with its entries. Undoing a copy undoes its original."""
        self._rows.add(str(row.id))
        self._has_summary |= bool(row.summary)
        if not is_copy:
            self._originals[row.likeness] = []
        for entry in entries:
            fingerprint = _fingerprint(entry)
            id = self._first_ids.setdefault(fingerprint, entry.message_id)
            self._now.append((fingerprint, id, row.starts_turn))
            self._originals[row.likeness].append((entry.turn.partition("/")[0], id))
        if row.is_undone:
            self._marked += [(turn, id, row.time) for turn, id in self._originals.get(row.likeness, [])]

    def finish(self) -> tuple[list[Entry], list[Seen]]:
        """An entry for each turn that was taken back, and what the next reading should compare with."""
        entries = []
        for turn, group in groupby(self._marked, key=lambda each: each[0]):
            _, ids, times = zip(*group, strict=True)
            entries.append(undone_entry(turn, ids, max(times)))
        if not self._now or any(self._now[-1][0] == fingerprint for fingerprint, _, _ in self._before):
            return entries, self._before  # A deleted prompt may be about to come again, and then it still holds.
        if deleted := self._deleted():
            entries.append(undone_entry(self._now[-1][0], deleted, None))
        return entries, self._now[-_ENTRIES_TO_KEEP:]

    def _deleted(self) -> list[str]:
        """What is gone from the last prompt that is left onwards. A compaction may delete rows too, undoing nothing."""
        if self._has_summary:
            return []
        left, deleted = {fingerprint for fingerprint, _, _ in self._now}, []
        for fingerprint, id, is_prompt in reversed(self._before):
            if fingerprint in left and is_prompt:
                break
            if fingerprint not in left and re.split("[./]", id)[0] not in self._rows:
                deleted.append(id)
        return deleted


def _fingerprint(entry: Entry) -> str:
    """The text is not redacted yet, so too little of its checksum is used to confirm a guess at a secret."""
    checksum = zlib.crc32(entry.text.encode(errors="replace")) % 256
    return derived_id("", entry.turn, entry.role, entry.exit_code, len(entry.text), checksum)

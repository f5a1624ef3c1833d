"""Turns that the person took back.

`/undo` only marks the session, and `/redo` clears the mark. The next prompt deletes the marked messages, leaving no
trace. So the cursor keeps the ids of the latest messages' entries.
"""

from dataclasses import replace

from hosts.opencode.tables import Data
from hosts.shared.reading import text_at
from plugin_core.events import Cursor, Entry, undone_entry

_MOST_REMEMBERED = 1_000


class Undoing:
    """Follows one layout's messages in one session, and keeps its part of the cursor."""

    def __init__(self, layout: str, cursor: Cursor) -> None:
        self._key = f"{layout} undoing"
        saved = cursor.get(self._key, {})
        self._current: dict[str, list[str]] = dict(saved.get("current", {}))
        """By message, what its entries' ids add to its own."""
        self._marked: list[str] = list(saved.get("marked", []))
        self._times_redone: dict[str, int] = dict(saved.get("redone", {}))

    def saved(self) -> Cursor:
        current = dict(list(self._current.items())[-_MOST_REMEMBERED:])
        state = {"current": current, "marked": list(self._marked), "redone": dict(self._times_redone)}
        return {self._key: state}

    def track(self, message: str, entries: list[Entry]) -> list[Entry]:
        """What was undone stays so. A message that is brought back is therefore said anew, under other ids."""
        if times := self._times_redone.get(message):
            again = f"/redone {times}"
            entries = [replace(each, turn=each.turn + again, message_id=each.message_id + again) for each in entries]
        if entries:
            self._current[message] = [entry.message_id.removeprefix(message) for entry in entries]
        return entries

    def redone(self, ids: list[str], revert: Data) -> set[str]:
        """The messages that were marked, and are back."""
        back = _standing(ids, revert).intersection(self._marked)
        self._marked = [id for id in self._marked if id in ids and id not in back]
        self._times_redone |= {id: self._times_redone.get(id, 0) + 1 for id in back}
        return back

    def undone(self, ids: list[str], revert: Data, time: float | None) -> list[Entry]:
        standing = _standing(ids, revert)
        gone = [id for id in self._current if id not in standing]
        self._marked += [id for id in gone if id in ids]
        entry_ids = [id + ending for id in gone for ending in self._current.pop(id)]
        return [undone_entry(gone[0], entry_ids, time)] if gone else []


def _standing(ids: list[str], revert: Data) -> set[str]:
    """A revert to a part of a message keeps that message."""
    first = text_at(revert, "messageID")
    return set(ids[: ids.index(first) + bool(revert.get("partID"))] if first in ids else ids)

"""Gemini CLI's sessions. A row is a message, a rewind, or bookkeeping that may restate all the messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from hosts.gemini.files import chat_files, header, project_root, segments
from hosts.gemini.messages import SNAPSHOT, entries_in, is_summary, text_of
from hosts.protocol import Environment
from hosts.shared.reading import dicts_at, last_rows, text_at, time_at
from plugin_core.events import Batch, Cursor, Entry, Transcript, undone_entry
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row

NAME = "gemini"


@dataclass
class _History:
    """The messages so far. It is too large for a cursor, and is made again when a rewind or a restatement needs it."""

    entry_ids: dict[str, set[str]] = field(default_factory=dict)
    """By message, in order."""
    by_wording: dict[int, str] = field(default_factory=dict)
    """The latest message with each wording. A compaction copies the turns that it keeps under new ids."""
    time: float | None = None

    def add(self, message: Row, entries: list[Entry], *, is_copy: bool = False) -> None:
        id = text_at(message, "id")
        copied = self.entry_ids.get(self.original_of(message), set()) if is_copy else set()
        self.entry_ids.setdefault(id, set()).update(copied, (entry.message_id for entry in entries))
        self.by_wording[_wording(message)] = id
        self.time = time_at(message, "timestamp") or self.time

    def original_of(self, message: Row) -> str:
        return self.by_wording.get(_wording(message), "") if text_of(message) else ""

    def rewind(self, first: str) -> list[Entry]:
        order = list(self.entry_ids)
        dropped = order[order.index(first) :] if first in order else []
        ids = [id for message in dropped for id in self.entry_ids.pop(message)]
        return [undone_entry(first, ids, self.time)] if ids else []


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in chat_files(environment):
        if text_at(about := header(path), "kind") != "subagent":
            yield Transcript(NAME, text_at(about, "sessionId") or path.stem, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    history, is_whole = _History(), False
    for segment in segments(transcript.path, cursor.get("position", "")):
        cursor = {**({} if segment.from_start else cursor), "position": segment.position}
        is_whole |= segment.from_start
        if not is_whole and any("$rewindTo" in row or _restated(row) for row in segment.rows):
            history, is_whole = _replayed(transcript.path, cursor.get("rows", 0)), True
        cursor["rows"] = cursor.get("rows", 0) + len(segment.rows)
        is_header = ["sessionId" in row and not _restated(row) for row in segment.rows] == [True]
        if segment.from_start and not segment.damaged and is_header:
            continue  # Nothing has been said yet.
        entries = [entry for row in segment.rows for entry in _entries(row, cursor, history)]
        messages = (message for row in segment.rows for message in _restated(row) or [row])
        understood = any(message.get("type") in ("user", "gemini") and text_of(message) for message in messages)
        yield Batch(entries, cursor, project_root(transcript.path), understood=understood, damaged=segment.damaged)


def last_compaction(path: Path) -> float:
    summaries = filter(is_summary, last_rows(path, SNAPSHOT.encode()))
    return max((time_at(row, "timestamp") or 0.0 for row in summaries), default=0.0)


def _replayed(path: Path, rows: int) -> _History:
    history = _History()
    cursor: Cursor = {}
    for row in islice((row for segment in segments(path) for row in segment.rows), rows):
        _entries(row, cursor, history)
    return history


def _entries(row: Row, cursor: Cursor, history: _History) -> list[Entry]:
    # After a summary come the turns that were kept, under new ids, up to the next row of bookkeeping.
    is_copy = bool(text_at(row, "id") and cursor.get("copying")) and not is_summary(row)
    cursor["copying"] = is_copy or is_summary(row)
    if "$rewindTo" in row:
        return history.rewind(text_at(row, "$rewindTo"))
    if messages := _restated(row):
        return _new_among(messages, history)
    entries = [] if is_copy else entries_in(row, cursor)
    if text_at(row, "id"):
        history.add(row, entries, is_copy=is_copy)
    return entries


def _restated(row: Row) -> list[Row]:
    return dicts_at(row, "$set", "messages") or dicts_at(row, "messages")


def _new_among(messages: list[Row], history: _History) -> list[Entry]:
    """A restated message may be worded as it was sent to the model, so of a known one only new calls are taken."""
    ids = {text_at(message, "id") for message in messages}
    cursor: Cursor = {}
    new = []
    for message in messages:
        id, entries = text_at(message, "id"), entries_in(message, cursor)
        original = history.original_of(message)
        is_copy = id not in history.entry_ids and bool(original) and original not in ids
        if id in history.entry_ids:
            entries = [entry for entry in entries if entry.message_id not in (id, *history.entry_ids[id])]
        entries = [] if is_copy else entries
        history.add(message, entries, is_copy=is_copy)
        new += entries
    return new


def _wording(message: Row) -> int:
    return hash((text_at(message, "type"), text_of(message)))

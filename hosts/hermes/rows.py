"""The `messages` table, as typed rows."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hosts.hermes.sessions import Session
from hosts.hermes.wording import is_nudge, is_our_command, reports_in, split_summary, typed_in
from hosts.shared.reading import dicts_at, text_at, time_at

_STRUCTURED = "\0json:"


@dataclass(frozen=True)
class Row:
    id: int
    session: Session
    role: str
    time: float
    text: str
    """What was typed, answered, or returned by a tool."""
    summary: str
    reports: list[str]
    calls: list[dict[str, Any]]
    answers_call: str
    starts_turn: bool
    is_our_command: bool
    is_active: bool
    is_compacted: bool
    as_sent: str
    """With what was injected, where that differs."""

    @property
    def is_undone(self) -> bool:
        """/undo puts rows out of the context, as a compaction does, but does not mark them as compacted."""
        return not self.is_active and not self.is_compacted

    @property
    def likeness(self) -> int:
        """Equal in a row and its copies. Those lose tool output and long arguments, so neither counts."""
        calls = tuple(text_at(call, "id") for call in self.calls)
        return hash((self.role, "" if self.role == "tool" else self.text, calls, self.answers_call))


def rows_of(database: sqlite3.Connection, session: Session) -> Iterator[Row]:
    sql = "SELECT * FROM messages WHERE session_id = ? ORDER BY id"
    for columns in map(dict, database.execute(sql, [session.id])):
        content = _flattened(text_at(columns, "content"))
        # An observed row is what other people said in a group chat.
        if not columns.get("observed") and not (columns.get("role") == "user" and is_nudge(content)):
            yield _row(columns, content, session)


def _row(columns: dict[str, Any], content: str, session: Session) -> Row:
    role = text_at(columns, "role")
    text, summary = (content, "") if role == "tool" else split_summary(content)
    return Row(
        id=columns["id"],
        session=session,
        role=role,
        time=time_at(columns, "timestamp") or session.started,
        text=typed_in(text) if role == "user" else text.strip(),
        summary=summary,
        reports=reports_in(text) if role == "user" else [],
        calls=_objects_in(text_at(columns, "tool_calls")),
        answers_call=text_at(columns, "tool_call_id"),
        starts_turn=role == "user" and bool(text),
        is_our_command=role == "user" and is_our_command(text),
        is_active=bool(columns.get("active", True)),
        is_compacted=bool(columns.get("compacted")),
        as_sent=text_at(columns, "api_content"),
    )


def _flattened(content: str) -> str:
    if not content.startswith(_STRUCTURED):
        return content
    parts = _objects_in(content.removeprefix(_STRUCTURED))
    return "\n".join(text_at(part, "text") for part in parts if part.get("type") == "text")


def _objects_in(json_list: str) -> list[dict[str, Any]]:
    try:
        return dicts_at(json.loads(json_list))
    except (ValueError, RecursionError):
        return []

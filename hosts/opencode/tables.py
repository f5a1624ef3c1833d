"""The two ways in which OpenCode stores messages, read into one shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from sqlite3 import Connection, Row
from typing import Any

from hosts.shared.databases import table_names
from hosts.shared.reading import dict_at, dicts_at, object_in, text_at

Data = dict[str, Any]
Position = list[int | str]

_NOTE_OF_THE_COPY = re.compile(r"\[Attachment unavailable after migration: [^\n]*\]")
_NOT_CONVERSATION = "('idle', 'system', 'agent-switched', 'model-switched', 'location-switched')"


@dataclass(frozen=True)
class Call:
    tool: str
    state: Data
    time: Data = field(default_factory=dict)
    """When it `ran` and `completed`. Only in 2.x."""


@dataclass(frozen=True)
class Message:
    id: str
    role: str
    """`user`, `assistant` or `summary`. Anything else is the host's own."""
    created: int
    position: Position
    finished: bool = True
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    command: str = ""
    """What the user typed, where `text` is a command's expansion."""
    added: str = ""
    """What the host or a plugin attached for the model."""
    notice: str = ""
    """What the host told the model by itself, such as a background subagent's report."""
    completed: int = 0
    cwd: str = ""


def messages_1x(database: Connection, session: str, after: Position | None, limit: int) -> Iterator[Message]:
    # A host that was killed leaves its reply incomplete for good, which a later reply proves.
    query = """
        SELECT id, time_created, data, EXISTS (
            SELECT 1 FROM message later WHERE later.session_id = this.session_id
            AND later.time_created > this.time_created AND instr(later.data, '"role":"assistant"')
        ) AS overtaken
        FROM message this WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id LIMIT ?"""
    for row in database.execute(query, [session, *(after or (-1, "")), limit]).fetchall():
        parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [row["id"]])
        data, overtaken = _data(row), bool(row["overtaken"])
        yield message_1x(row["id"], row["time_created"], data, [_data(part) for part in parts], overtaken=overtaken)


def messages_2x(database: Connection, session: str, after: Position | None, limit: int) -> Iterator[Message]:
    tables = table_names(database)
    # The copy of a 1.x message says less than the original, which has been read already.
    not_a_copy = """AND NOT EXISTS (
        SELECT 1 FROM message old WHERE old.session_id = this.session_id AND old.time_created = this.time_created)"""
    query = f"""
        SELECT id, type, seq, time_created, data, EXISTS (
            SELECT 1 FROM session_message later WHERE later.session_id = this.session_id
            AND later.type = 'assistant' AND later.seq > this.seq
        ) AS overtaken
        FROM session_message this WHERE session_id = ? AND seq > ? AND type NOT IN {_NOT_CONVERSATION}
        {not_a_copy if "message" in tables else ""} ORDER BY seq LIMIT ?"""
    moves = database.execute(
        "SELECT seq, data FROM session_message WHERE session_id = ? AND type = 'location-switched' ORDER BY seq",
        [session],
    ).fetchall()
    for row in database.execute(query, [session, *(after or (-1,)), limit]).fetchall():
        data = _data(row)
        if "session_part" in tables:  # Usually empty. Where a reply has rows there, OpenCode prefers them too.
            parts = database.execute("SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal", [row["id"]])
            data["content"] = [_data(part) for part in parts] or data.get("content")
        yield replace(_message_2x(row, data), cwd=_folder_2x(moves, row["seq"]))


def ids_1x(database: Connection, session: str) -> list[str]:
    query = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id"
    return [id for (id,) in database.execute(query, [session])]


def ids_2x(database: Connection, session: str) -> list[str]:
    return [
        id for (id,) in database.execute("SELECT id FROM session_message WHERE session_id = ? ORDER BY seq", [session])
    ]


def message_1x(id: str, created: int, data: Data, parts: list[Data], *, overtaken: bool) -> Message:
    said = [part for part in parts if not part.get("synthetic") and not part.get("ignored")]
    message = Message(id, text_at(data, "role"), created, [created, id], cwd=text_at(data, "path", "cwd"))
    if message.role == "user":
        added = _text([part for part in parts if part.get("synthetic")])
        return replace(
            message,
            finished=bool(parts) or overtaken,  # The parts are written after their message.
            text=_text(said),
            command=next(filter(None, (text_at(part, "metadata", "holdoverCommand") for part in said)), ""),
            added=added,
            notice="" if _text(said) else added,
        )
    if message.role != "assistant":
        return message
    message = replace(message, finished=_is_complete(data) or overtaken, completed=_completed(data))
    if data.get("summary") is True:
        return message if data.get("error") else replace(message, role="summary", text=_text(said))
    return replace(message, text=_text(said), calls=_calls(parts))


def _message_2x(row: Row, data: Data) -> Message:
    message = Message(row["id"], row["type"], row["time_created"], [row["seq"]])
    stopped = data.get("status") != "running" or bool(row["overtaken"])
    match message.role:
        case "user":
            text = _NOTE_OF_THE_COPY.sub("", text_at(data, "text"))
            return replace(message, text=text, added=text_at(data, "metadata", "holdover"))
        case "assistant":
            parts, finished = dicts_at(data, "content"), _is_complete(data) or bool(row["overtaken"])
            return replace(
                message, finished=finished, text=_text(parts), calls=_calls(parts), completed=_completed(data)
            )
        case "synthetic":
            return replace(message, finished=stopped, notice=text_at(data, "text"))
        case "compaction" if data.get("status") == "completed":
            return replace(message, role="summary", text=text_at(data, "summary"))
        case "shell":  # One that the user ran.
            output = text_at(data, "output") or text_at(data, "output", "output")
            call = Call("shell", {"status": "completed", "input": data, "metadata": data, "output": output})
            return replace(message, finished=stopped, calls=[call])
    return replace(message, finished=stopped)


def _folder_2x(moves: list[Row], seq: int) -> str:
    """The session's row has only its last folder. Each move names the one before."""
    return next((text_at(_data(move), "previous", "location", "directory") for move in moves if move["seq"] > seq), "")


def _completed(reply: Data) -> int:
    completed = dict_at(reply, "time").get("completed")
    return completed if isinstance(completed, int) else 0


def _is_complete(reply: Data) -> bool:
    return "completed" in dict_at(reply, "time") and not reply.get("retry")


def _text(parts: list[Data]) -> str:
    return "\n\n".join(text_at(part, "text") for part in parts if part.get("type") == "text").strip()


def _calls(parts: list[Data]) -> list[Call]:
    tools = (part for part in parts if part.get("type") == "tool")
    return [
        Call(text_at(part, "tool") or text_at(part, "name"), dict_at(part, "state"), dict_at(part, "time"))
        for part in tools
    ]


def _data(row: Row) -> Data:
    return object_in(str(row["data"]))

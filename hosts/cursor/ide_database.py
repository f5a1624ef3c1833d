"""The IDE's one database. It calls a conversation a composer, and a message or a tool call a bubble."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from hosts.cursor.conversation import Conversation
from hosts.cursor.places import NAME, ide_databases, native_path
from hosts.protocol import Environment
from hosts.shared.databases import open_read_only, table_names, transcripts_in_each
from hosts.shared.reading import dict_at, dicts_at, object_in, text_at, time_at
from plugin_core.events import Batch, Cursor, Transcript
from plugin_core.util.jsonl import Row, parse_row
from plugin_core.util.times import now

_USER, _AGENT = 1, 2
_BUBBLES_AT_ONCE = 100
_SECONDS_TO_FINISH = 600
# The file runs to gigabytes. Ranges use the index on `key`, which LIKE would not; ";" is the character after ":".
_COMPOSERS = "SELECT substr(key, 14) FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'"
_ANY_BUBBLE = (
    "SELECT 1 FROM cursorDiskKV WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';' LIMIT 1"
)


def transcripts(environment: Environment) -> Iterator[Transcript]:
    return transcripts_in_each(ide_databases(environment), _transcripts_in)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    session = transcript.session
    with open_read_only(transcript.path) as database:
        composer = _value(database, f"composerData:{session}")
        ids = [text_at(header, "bubbleId") for header in dicts_at(composer, "fullConversationHeadersOnly")]
        inline = {text_at(bubble, "bubbleId"): bubble for bubble in dicts_at(composer, "conversation")}  # Older builds.
        if not (ids := ids or list(inline)):
            yield Batch([], {})
            return

        def bubble(id: str) -> Row:
            return inline.get(id) or _value(database, f"bubbleId:{session}:{id}")

        if len(ids) > 1 and composer.get("status") != "completed" and _may_still_grow(bubble(ids[-1])):
            ids.pop()
        done = cursor.get("done", 0)
        if ids[done - 1 : done] != [cursor.get("bubble")]:  # New to us, or the user went back and edited a prompt.
            done, cursor = 0, {"cwd": _workspace(_header(database, session), composer, bubble(ids[0]))}
        for start in range(done, len(ids), _BUBBLES_AT_ONCE):
            part = ids[start : start + _BUBBLES_AT_ONCE]
            conversation = Conversation(session, {**cursor, "done": start + len(part), "bubble": part[-1]})
            for id in part:
                _add(conversation, bubble(id), time_at(composer, "createdAt"))
            cursor = conversation.cursor
            yield conversation.batch()


def _transcripts_in(database: sqlite3.Connection, path: Path) -> list[Transcript]:
    sessions = [session for (session,) in database.execute(_COMPOSERS).fetchall()]
    return [Transcript(NAME, session, path) for session in sessions if _is_a_persons(database, session)]


def _add(conversation: Conversation, bubble: Row, created: float | None) -> None:
    text, when = text_at(bubble, "text"), time_at(bubble, "createdAt") or created
    conversation.understood |= bubble.get("type") in (_USER, _AGENT) and bool(text)
    if bubble.get("type") == _USER:
        conversation.add_prompt(text, when)
    elif bubble.get("type") == _AGENT:
        conversation.add_reply(text, when)
        call = dict_at(bubble, "toolFormerData")
        if call.get("status") == "completed":
            given = object_in(text_at(call, "params")) | object_in(text_at(call, "rawArgs"))
            conversation.add_call(text_at(call, "name"), given, when)


def _may_still_grow(bubble: Row) -> bool:
    """A reply is saved while it streams in, and its beginning must not be stored as a message of its own."""
    age = now() - (time_at(bubble, "createdAt") or 0)
    return not bubble or (bubble.get("type") == _AGENT and age < _SECONDS_TO_FINISH)


def _is_a_persons(database: sqlite3.Connection, session: str) -> bool:
    """Neither a subagent's nor an empty draft."""
    composer = _value(database, f"composerData:{session}")
    if _header(database, session).get("isSubagent") or composer.get("subagentInfo"):
        return False
    return bool(composer.get("conversation") or database.execute(_ANY_BUBBLE, [session]).fetchall())


def _workspace(header: Row, composer: Row, bubble: Row) -> str:
    holders = (object_in(text_at(header, "value")), composer)
    paths = [text_at(holder, "workspaceIdentifier", "uri", "fsPath") for holder in holders]
    return native_path(next(filter(None, paths), text_at(bubble, "workspaceProjectDir")))


def _header(database: sqlite3.Connection, session: str) -> Row:
    if "composerHeaders" not in table_names(database):
        return {}
    rows = database.execute("SELECT * FROM composerHeaders WHERE composerId = ?", [session]).fetchall()
    return dict(rows[0]) if rows else {}


def _value(database: sqlite3.Connection, key: str) -> Row:
    """Fetched to the end, since an open query would keep the IDE from writing."""
    rows = database.execute("SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?", [key]).fetchall()
    return (parse_row(rows[0][0] or b"") if rows else None) or {}

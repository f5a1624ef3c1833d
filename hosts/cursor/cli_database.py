"""The CLI's database for each chat: messages as JSON, among protocol buffers that we have no use for."""

import glob
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hosts.cursor.conversation import Conversation
from hosts.cursor.places import NAME, chat_folders, native_path
from hosts.protocol import Environment
from hosts.shared.databases import open_read_only, table_names
from hosts.shared.reading import dicts_at, object_in, text_at, time_at
from plugin_core.events import Batch, Cursor, Transcript
from plugin_core.util.jsonl import MAX_LINE_BYTES, Row, parse_row

_BLOBS_AT_ONCE = 100
_NEXT_BLOBS = f"""SELECT rowid, id, CASE WHEN length(data) < {MAX_LINE_BYTES} THEN CAST(data AS BLOB) END
                  FROM blobs WHERE rowid > ? ORDER BY rowid LIMIT {_BLOBS_AT_ONCE}"""
_WORKSPACE = re.compile(r"\A(?>.*?<user_info>).*?^Workspace Path: *([^\r\n]+)", re.DOTALL | re.MULTILINE)


def transcripts(environment: Environment, session: str = "") -> Iterator[Transcript]:
    for folder in chat_folders(environment):
        for path in sorted(folder.glob(f"*/{glob.escape(session) or '*'}/store.db")):
            yield Transcript(NAME, path.parent.name, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    with open_read_only(transcript.path) as database:
        tables = table_names(database)
        if not tables >= {"meta", "blobs"}:
            yield from [Batch([], {})] if tables else []
            return
        chat = _about_the_chat(database)
        if chat.get("subagentInfo"):
            return
        last = database.execute("SELECT id FROM blobs WHERE rowid = ?", [cursor.get("row", 0)]).fetchall()
        if not last or str(last[0]["id"]) != cursor.get("blob"):  # New to us, or rewritten.
            cursor = {"row": 0, "cwd": native_path(text_at(chat, "workspacePath"))}
        created = time_at(chat, "createdAt") or transcript.path.stat().st_mtime
        while True:
            conversation = Conversation(transcript.session, cursor)
            for row, id, data in database.execute(_NEXT_BLOBS, [cursor["row"]]):
                conversation.cursor.update(row=row, blob=str(id))
                if message := parse_row(data or b""):
                    _add(conversation, message, created)
            if conversation.cursor["row"] == cursor["row"]:
                return
            cursor = conversation.cursor
            # The chat's folder is named by a hash of the workspace, so it keeps unknown projects apart.
            yield replace(conversation.batch(), cwd=cursor["cwd"] or str(transcript.path.parent.parent))


def _add(conversation: Conversation, message: Row, created: float) -> None:
    role = text_at(message, "role")
    if role == "user" and not conversation.cursor["cwd"]:
        texts = [text_at(message, "content"), *(text_at(block, "text") for block in dicts_at(message, "content"))]
        if workspace := _WORKSPACE.search("\n".join(texts)):
            conversation.cursor["cwd"] = native_path(workspace[1].strip())
    conversation.add_model_message(role, message, time_at(message, "createdAt") or created)


def _about_the_chat(database: sqlite3.Connection) -> Row:
    rows = database.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchall()
    value = rows[0][0] or "" if rows else ""
    with suppress(ValueError):  # It is usually, but not always, written in hexadecimal.
        value = bytes.fromhex(value).decode()
    return object_in(value)

"""The `sessions` table, and how its rows descend from one another.

With `compression.in_place: false`, each compaction goes on under a new id. To the user that is still one conversation,
so we file all of its parts under the first.
"""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from hosts.hermes.access import Caller
from hosts.shared.databases import table_names
from hosts.shared.reading import object_in, text_at, time_at

_WORKING_FOLDER = re.compile(r"^Current working directory: (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Session:
    id: str
    caller: Caller
    started: float
    cwd: str
    git_branch: str
    parent: str
    is_branch: bool
    """It began as a copy of its parent's context."""
    is_continuation: bool
    """It is what a compaction left of its parent."""
    has_messages: bool
    has_our_brief: bool


def all_sessions(database: sqlite3.Connection) -> Iterator[Session]:
    return _select(database, "1")


def find_session(database: sqlite3.Connection, id: str) -> Session | None:
    return next(_select(database, "own.id = ?", id), None)


def ancestors_of(database: sqlite3.Connection, session: Session) -> list[Session]:
    """The sessions that this one's context came from, oldest first."""
    line = [session]
    while line[0].is_branch or line[0].is_continuation:
        parent = find_session(database, line[0].parent)
        if parent is None or parent in line:
            break
        line.insert(0, parent)
    return line[:-1]


def parts_of(database: sqlite3.Connection, session: Session) -> list[Session]:
    """Every part of the conversation that this session belongs to, oldest first."""
    line = [*ancestors_of(database, session), session]
    parts = [next((each for each in reversed(line) if not each.is_continuation), session)]
    for part in parts:
        children = _select(database, "own.parent_session_id = ?", part.id)
        parts.extend(child for child in children if child.is_continuation and child not in parts)
    return parts


def last_compaction(database: sqlite3.Connection, parts: list[Session]) -> float:
    """The time of the newest reply that a compaction has since put away. Hermes records no time for the act itself."""
    columns = {column["name"] for column in database.execute("PRAGMA table_info(messages)")}
    times = []
    for part in parts:
        put_away = "1" if part is not parts[-1] else "compacted" if "compacted" in columns else "0"
        sql = f"SELECT max(timestamp) AS time FROM messages WHERE session_id = ? AND role = 'assistant' AND {put_away}"
        times.append(time_at(dict(database.execute(sql, [part.id]).fetchone()), "time") or 0.0)
    return max(times)


def _select(database: sqlite3.Connection, condition: str, *values: str) -> Iterator[Session]:
    sql = f"""SELECT own.*, own.source AS platform, parent.end_reason AS parent_end
              FROM sessions own LEFT JOIN sessions parent ON parent.id = own.parent_session_id
              WHERE {condition} ORDER BY own.started_at"""
    return (_session(row, _system_prompt(database, row)) for row in map(dict, database.execute(sql, values)))


def _system_prompt(database: sqlite3.Connection, row: dict[str, object]) -> str:
    """Releases after 0.19 keep each distinct prompt once, in a table of its own."""
    if (key := text_at(row, "system_prompt_hash")) and "system_prompts" in table_names(database):
        for shared in database.execute("SELECT * FROM system_prompts WHERE hash = ?", [key]).fetchall():
            return text_at(dict(shared), "prompt")
    return text_at(row, "system_prompt")


def _session(row: dict[str, object], system_prompt: str) -> Session:
    config = object_in(text_at(row, "model_config"))
    users = (text_at(row, "user_id"), text_at(object_in(text_at(row, "origin_json")), "user_id_alt"))
    is_delegated = row["platform"] == "subagent" or bool(text_at(config, "_delegate_from"))
    is_branch = bool(text_at(config, "_branched_from")) or row["parent_end"] == "branched"
    # After /new or /branch the column is empty, and only the system prompt says where the agent was.
    stated_folder = _WORKING_FOLDER.search(system_prompt)
    return Session(
        id=text_at(row, "id"),
        caller=Caller(text_at(row, "platform"), users, text_at(row, "session_key"), "subagent" if is_delegated else ""),
        started=time_at(row, "started_at") or 0.0,
        cwd=text_at(row, "cwd") or (stated_folder[1].strip() if stated_folder else ""),
        git_branch=text_at(row, "git_branch"),
        parent=text_at(row, "parent_session_id"),
        is_branch=is_branch and not is_delegated,
        is_continuation=row["parent_end"] == "compression" and not is_branch and not is_delegated,
        has_messages=bool(row.get("message_count")),
        has_our_brief="<holdover-memory>" in system_prompt,
    )

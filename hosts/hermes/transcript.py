"""Hermes' sessions, which share one SQLite file per profile.

What a row means depends on all the rows before it, so each reading goes through the session from its start. The
cursor says only which rows have been given out, and what is needed to notice an undo.
"""

import sqlite3
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from hosts.hermes.access import is_admitted
from hosts.hermes.copies import with_copies_marked
from hosts.hermes.profiles import all_homes
from hosts.hermes.rows import rows_of
from hosts.hermes.sessions import Session, all_sessions, ancestors_of, find_session, parts_of
from hosts.hermes.turns import Turns, summary_in
from hosts.hermes.undo import Undo, count_undone
from hosts.protocol import Environment
from hosts.shared.databases import open_read_only, table_names, transcripts_in_each
from plugin_core.events import Batch, Cursor, Entry, Transcript
from plugin_core.settings import Settings

NAME = "hermes"
DATABASE = "state.db"
_ENTRIES_PER_BATCH = 500


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    paths = (home / DATABASE for home in all_homes(environment))
    return transcripts_in_each(paths, partial(_transcripts_in, settings))


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    if not transcript.path.is_file():
        return
    with open_read_only(transcript.path) as database:
        # Hermes asks for the system prompt before it records the session.
        session = find_session(database, transcript.session) if table_names(database) else None
        if session is None:
            return
        parts = parts_of(database, session)
        newest = {part.id: _newest_row(database, part) for part in parts}
        if not any(newest.values()):
            if session.has_messages:
                yield Batch([], cursor)  # They are kept somewhere that we do not know of.
        elif newest != cursor.get("rows") or count_undone(database, parts) != cursor.get("undone"):
            yield from _batches(database, parts, cursor, newest)


def _transcripts_in(settings: Settings, database: sqlite3.Connection, path: Path) -> list[Transcript]:
    sessions = all_sessions(database) if table_names(database) else ()
    wanted = (each for each in sessions if is_admitted(each.caller, settings) and not each.is_continuation)
    return [Transcript(NAME, session.id, path) for session in wanted]


def _newest_row(database: sqlite3.Connection, session: Session) -> int:
    return int(database.execute("SELECT max(id) FROM messages WHERE session_id = ?", [session.id]).fetchone()[0] or 0)


def _batches(database: sqlite3.Connection, parts: list[Session], cursor: Cursor, newest: Cursor) -> Iterator[Batch]:
    line = [*ancestors_of(database, parts[0]), *parts]
    cwd = next((each.cwd for each in (*parts, *reversed(line)) if each.cwd), "")
    given, undone = cursor.get("rows", {}), count_undone(database, parts)
    undo = Undo(cursor.get("latest", []))
    turns, reached, understood = Turns(), dict(given), False
    entries: list[Entry] = []
    injected: list[str] = []
    for row, is_copy in with_copies_marked(chain.from_iterable(rows_of(database, each) for each in line)):
        understood |= bool(row.starts_turn or row.calls or (row.role == "assistant" and row.text))
        if not is_copy:
            turns.follow(row)
        said = [] if is_copy else turns.entries_in(row)
        if row.session.id in newest:
            undo.follow(row, said, is_copy)
            if row.id <= given.get(row.session.id, 0):
                continue
            reached[row.session.id] = row.id
        elif given or not row.is_active or row.time > parts[0].started:
            continue
        # An ancestor's rows that get this far are what a branch began with. The core must hear that they are in it.
        entries += summary_in(row) + said
        if row.is_active and row.as_sent and row.session is parts[-1]:
            injected.append(row.as_sent)
        if len(entries) >= _ENTRIES_PER_BATCH:
            yield Batch(entries, {**cursor, "rows": dict(reached)}, cwd, parts[-1].git_branch, understood, injected)
            entries, injected = [], []
    ended = {part: max(row_id, reached.get(part, 0)) for part, row_id in newest.items()}
    taken_back, latest = undo.finish()
    after = {"rows": ended, "undone": undone, "latest": latest}
    yield Batch(entries + taken_back, after, cwd, parts[-1].git_branch, understood, injected)

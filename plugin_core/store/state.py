"""state.db: read positions, what each session has been told, and faults. Losing it repeats work, never a message."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path
from typing import Any

from plugin_core.events import HELD_TEXT, Cursor, Transcript
from plugin_core.records import derived_id
from plugin_core.redaction import redact
from plugin_core.repository import Repository
from plugin_core.store.database import Database
from plugin_core.util.text import clip
from plugin_core.util.times import now

# Never edit a version that was released. Add another.
_VERSION_1 = """
CREATE TABLE readings (host, session, path, cursor, understood, hooked, PRIMARY KEY (host, session, path));
CREATE TABLE contexts (host, session, folder, opening, since, owes_checkpoint, aside, seen,
                       PRIMARY KEY (host, session));
CREATE TABLE shown (host, session, id, PRIMARY KEY (host, session, id)) WITHOUT ROWID;
CREATE INDEX contexts_by_time ON contexts (seen);
CREATE TABLE threads (project PRIMARY KEY, id, time);
CREATE TABLE recalls (key INTEGER PRIMARY KEY AUTOINCREMENT, time, host, session, project, prompt, text, characters,
                      seconds, verdicts);
CREATE TABLE spending (day PRIMARY KEY, tokens, calls);
CREATE TABLE distilled (host, session, until, PRIMARY KEY (host, session));
CREATE TABLE faults (place, detail, count, time, PRIMARY KEY (place, detail))
"""
# `quoted` lists the ids of the memories that a saved text quotes. It is NULL in the rows of version 1.
# Its cursors may hold what was paused or forgotten, so every transcript is read again.
_VERSION_2 = """
ALTER TABLE contexts ADD COLUMN first_folder DEFAULT '';
ALTER TABLE contexts ADD COLUMN project_override DEFAULT '';
ALTER TABLE contexts ADD COLUMN quoted;
ALTER TABLE recalls ADD COLUMN quoted;
CREATE TABLE withheld (host, session, kind, value, PRIMARY KEY (host, session, kind, value)) WITHOUT ROWID;
CREATE TABLE open_pauses (scope PRIMARY KEY, since);
UPDATE readings SET cursor = '{}'
"""
_VERSION_3 = "ALTER TABLE contexts ADD COLUMN branch DEFAULT ''"
_VERSION_4 = "CREATE TABLE announcements (host, session, id, PRIMARY KEY (host, session, id))"
_VERSION_5 = "ALTER TABLE distilled ADD COLUMN cut"
_VERSION_6 = "CREATE TABLE learning (project, id, is_read, PRIMARY KEY (project, id)) WITHOUT ROWID"
_VERSION_7 = "ALTER TABLE recalls ADD COLUMN cue DEFAULT 'prompt'"
# Release 0.2 took every prompt for the person's and a second terminal for a rewind, and passed over `/goal`.
# Only the transcripts can put that right.
_READ_AGAIN = "UPDATE readings SET cursor = '{}'"
_ACCOUNTS = """
CREATE TABLE accounts (key PRIMARY KEY, description);
CREATE TABLE account_uses (host, session, key, doubt, PRIMARY KEY (host, session, key, doubt)) WITHOUT ROWID;
CREATE INDEX readings_by_session ON readings (session)
"""
# What the distiller or `learn` had read gave no card, so the review reads it again.
_REVIEWS = """
DROP TABLE distilled;
DROP TABLE learning;
CREATE TABLE reviews (session PRIMARY KEY, through, until, is_whole, failures, tried) WITHOUT ROWID;
CREATE TABLE marks (name PRIMARY KEY, value, time) WITHOUT ROWID;
ALTER TABLE contexts ADD COLUMN command DEFAULT ''
"""
_PAUSES_BY_UPTIME = """
ALTER TABLE open_pauses ADD COLUMN boot DEFAULT '';
ALTER TABLE open_pauses ADD COLUMN uptime
"""
_COPIED_LINES = "CREATE TABLE copied_lines (note, line, PRIMARY KEY (note, line)) WITHOUT ROWID"
_RULE_LOG = """
CREATE TABLE rule_log (rule, what, host, session, time);
CREATE INDEX rule_log_by_rule ON rule_log (rule, what, session)
"""
_MIGRATIONS = (
    _VERSION_1,
    _VERSION_2,
    _VERSION_3,
    _VERSION_4,
    _VERSION_5,
    _VERSION_6,
    _VERSION_7,
    _READ_AGAIN,
    _ACCOUNTS,
    _REVIEWS,
    _PAUSES_BY_UPTIME,
    _COPIED_LINES,
    _RULE_LOG,
)
_CONTEXT = """host, session, folder, opening, since, owes_checkpoint, aside, first_folder, project_override, quoted,
              branch, command"""
# No write-ahead log: people delete state.db alone, and a log left beside it could damage the next one.
_PRAGMAS = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF"
_COPIES = (("contexts", "opening", None), ("readings", "cursor", "{}"), ("faults", "detail", "[redacted:text]"))
_MOST_FAULTS = 200
_CONTEXT_DAYS = 90


@dataclass(frozen=True)
class Context:
    """What one session's context window holds of ours."""

    host: str
    session: str
    folder: str
    opening: str | None = None
    """The brief or checkpoint that it began with. None until it has been given one, be it empty."""
    since: float = 0.0
    """When it was last compacted. The session's messages from before then can be recalled."""
    owes_checkpoint: bool = False
    in_own_command: bool = False
    """The current turn answers one of our own commands."""
    first_folder: str = ""
    """Where it began. `folder` is where it is filed now."""
    project_override: str = ""
    """The `HOLDOVER_PROJECT` that its own hooks run with."""
    quoted: str | None = ""
    """The ids of the memories that `opening` quotes, with spaces between them."""
    branch: str = ""
    """What was checked out at its latest hook."""
    command: str = ""
    """The name of our own command that the person began the current turn with."""
    subagent: str = ""
    """A subagent's context is its parent's but for what it has been shown, and is never saved."""
    repository: Repository = field(default_factory=Repository)
    """What git says at this hook, if it was asked. It is not saved either."""

    @property
    def window(self) -> str:
        return f"{self.session}/{self.subagent}" if self.subagent else self.session


@dataclass(frozen=True)
class Reading:
    cursor: Cursor
    understood: bool = False


@dataclass(frozen=True)
class OpenPause:
    since: float
    boot: str
    uptime: float | None
    """When it began, by a clock that nobody sets. It counts from that start of the system."""


@dataclass(frozen=True)
class Fault:
    place: str
    detail: str
    count: int
    time: float


class State:
    def __init__(self, path: Path) -> None:
        self.db = Database(path, _MIGRATIONS, _PRAGMAS)

    def reading(self, transcript: Transcript, destination: str = "") -> Reading:
        sql = "SELECT cursor, understood FROM readings WHERE host = ? AND session = ? AND path = ?"
        rows = self.db.rows(sql, *_key(transcript, destination))
        return Reading(json.loads(rows[0][0]), bool(rows[0][1])) if rows else Reading({})

    def save_reading(self, transcript: Transcript, destination: str, reading: Reading) -> None:
        sql = """INSERT INTO readings VALUES (?, ?, ?, ?, ?, 0)
                 ON CONFLICT (host, session, path)
                 DO UPDATE SET cursor = excluded.cursor, understood = excluded.understood"""
        self.db.run(sql, *_key(transcript, destination), json.dumps(reading.cursor), reading.understood)

    def watch(self, transcript: Transcript) -> None:
        """Note that a hook named this transcript, so that a later one can make up for a missed capture."""
        sql = """INSERT INTO readings VALUES (?, ?, ?, '{}', 0, ?)
                 ON CONFLICT (host, session, path) DO UPDATE SET hooked = excluded.hooked"""
        self.db.run(sql, *_key(transcript), now())

    def watched(self, limit: int) -> list[Transcript]:
        sql = "SELECT host, session, path FROM readings WHERE hooked ORDER BY hooked DESC LIMIT ?"
        return [Transcript(host, session, Path(path)) for host, session, path in self.db.rows(sql, limit)]

    def to_read_again(self) -> list[Transcript]:
        """Those that were captured once, and whose read position an upgrade has dropped."""
        sql = "SELECT host, session, path FROM readings WHERE understood AND cursor = '{}' ORDER BY rowid"
        return [Transcript(host, session, Path(path)) for host, session, path in self.db.rows(sql)]

    def context(self, host: str, session: str) -> Context | None:
        rows = self.db.rows(f"SELECT {_CONTEXT} FROM contexts WHERE host = ? AND session = ?", host, session)
        return Context(*rows[0]) if rows else None

    def save_context(self, context: Context) -> None:
        # Not `astuple`, which would copy every branch that git has listed.
        *saved, _subagent, _repository = (getattr(context, each.name) for each in fields(context))
        row = (*saved, now())
        self.db.run(f"REPLACE INTO contexts ({_CONTEXT}, seen) VALUES ({', '.join('?' * len(row))})", *row)

    def touch(self, context: Context) -> None:
        self.db.run("UPDATE contexts SET seen = ? WHERE host = ? AND session = ?", now(), context.host, context.session)

    def last_seen(self, host: str, session: str) -> float:
        """When it last had a prompt or a start."""
        return float(self.db.value("SELECT seen FROM contexts WHERE host = ? AND session = ?", host, session) or 0)

    def recent_contexts(self, seconds: float) -> list[Context]:
        """Those that had a prompt or a start in that time, latest first."""
        sql = f"SELECT {_CONTEXT} FROM contexts WHERE seen > ? ORDER BY seen DESC"
        return [Context(*row) for row in self.db.rows(sql, now() - seconds)]

    def active_thread(self, project: str, since: float) -> str | None:
        id: str | None = self.db.value("SELECT id FROM threads WHERE project = ? AND time > ?", project, since)
        return id

    def set_active_thread(self, project: str, id: str | None) -> None:
        self.db.run("REPLACE INTO threads VALUES (?, ?, ?)", project, id, now())

    def take_active_thread(self, project: str, id: str) -> bool:
        """Of two sessions that start together, only one succeeds."""
        return bool(self.db.change("DELETE FROM threads WHERE project = ? AND id = ?", project, id))

    def shown(self, context: Context) -> set[str]:
        return set(self.db.column("SELECT id FROM shown WHERE host = ? AND session = ?", context.host, context.window))

    def mark_shown(self, context: Context, ids: Iterable[str]) -> None:
        if rows := [(context.host, context.window, each) for each in ids]:
            self.db.run_many("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", rows)

    def unmark_shown(self, context: Context, ids: Iterable[str]) -> None:
        if rows := [(context.host, context.window, each) for each in ids]:
            self.db.run_many("DELETE FROM shown WHERE host = ? AND session = ? AND id = ?", rows)

    def clear_shown(self, context: Context) -> None:
        self.db.run("DELETE FROM shown WHERE host = ? AND session = ?", context.host, context.window)

    def announce(self, host: str, session: str, ids: Iterable[str]) -> None:
        """These notes were learned from that session. Its person is told when a turn next ends or begins."""
        if rows := [(host, session, id) for id in ids]:
            self.db.run_many("INSERT OR IGNORE INTO announcements VALUES (?, ?, ?)", rows)

    def take_announcements(self, context: Context) -> list[str]:
        sql = "SELECT id FROM announcements WHERE host = ? AND session = ? ORDER BY rowid"
        if ids := self.db.column(sql, context.host, context.session):
            sql = "DELETE FROM announcements WHERE host = ? AND session = ? AND id = ?"
            self.db.run_many(sql, [(context.host, context.session, id) for id in ids])
        return ids

    def withheld(self, host: str, session: str) -> defaultdict[str, set[str]]:
        """What is kept out of a session's capture, by kind. `withholding.py` says what the kinds are."""
        found = defaultdict(set)
        for kind, value in self.db.rows(
            "SELECT kind, value FROM withheld WHERE host = ? AND session = ?", host, session
        ):
            found[kind].add(value)
        return found

    def withheld_by_session(self, host: str, kind: str) -> list[tuple[str, str]]:
        return self.db.rows("SELECT session, value FROM withheld WHERE host = ? AND kind = ?", host, kind)

    def withhold(self, host: str, session: str, kind: str, values: Iterable[str]) -> None:
        if rows := [(host, session, kind, value) for value in values]:
            self.db.run_many("INSERT OR IGNORE INTO withheld VALUES (?, ?, ?, ?)", rows)

    def release(self, host: str, session: str, kind: str, values: Iterable[str]) -> None:
        if rows := [(host, session, kind, value) for value in values]:
            self.db.run_many("DELETE FROM withheld WHERE host = ? AND session = ? AND kind = ? AND value = ?", rows)

    def copied_lines(self, note: str) -> set[str]:
        """The hashes of the lines that a copy of a host's memory had before anyone edited it."""
        return set(self.db.column("SELECT line FROM copied_lines WHERE note = ?", note))

    def record_copied_lines(self, note: str, lines: Iterable[str]) -> None:
        if rows := [(note, line) for line in set(lines) - self.copied_lines(note)]:
            self.db.run_many("INSERT OR IGNORE INTO copied_lines VALUES (?, ?)", rows)

    def open_pauses(self) -> dict[str, OpenPause]:
        """By scope."""
        return {
            row[0]: OpenPause(*row[1:]) for row in self.db.rows("SELECT scope, since, boot, uptime FROM open_pauses")
        }

    def set_open_pauses(self, pauses: Mapping[str, OpenPause]) -> None:
        with self.db.transaction():
            self.db.run("DELETE FROM open_pauses")
            rows = [(scope, *astuple(pause)) for scope, pause in pauses.items()]
            self.db.run_many("INSERT INTO open_pauses VALUES (?, ?, ?, ?)", rows)

    def change_cursors(self, change: Callable[[str, Cursor], Cursor]) -> None:
        """`change` gets the session and the cursor of each reading whose cursor holds text of the conversation."""
        holding = " OR ".join(f"json_extract(cursor, '$.{key}') NOT IN ('{{}}', '[]')" for key in HELD_TEXT)
        with self.db.transaction():
            for row, session, text in self.db.rows(f"SELECT rowid, session, cursor FROM readings WHERE {holding}"):
                if (changed := change(session, cursor := json.loads(text))) != cursor:
                    self.db.run("UPDATE readings SET cursor = ? WHERE rowid = ?", json.dumps(changed), row)

    def drop_openings(self, is_unwanted: Callable[[str, str | None], bool]) -> None:
        """`is_unwanted` gets each saved brief or checkpoint, and the ids that it quotes."""
        rows = self.db.rows("SELECT rowid, opening, quoted FROM contexts WHERE opening != ''")
        unwanted = [(row,) for row, opening, quoted in rows if is_unwanted(opening, quoted)]
        self.db.run_many("UPDATE contexts SET opening = NULL, quoted = '' WHERE rowid = ?", unwanted)

    def clear_recalls(self, keys: Iterable[int]) -> None:
        """Their numbers stay, for `stats`."""
        sql = "UPDATE recalls SET prompt = '', text = '', verdicts = 'null', quoted = '' WHERE key = ?"
        self.db.run_many(sql, [(key,) for key in keys])

    def vacuum(self) -> None:
        """SQLite zeroes what it deletes, but not the copies left by moving rows about."""
        self.db.run("VACUUM")

    def drop_secrets(self) -> None:
        """Empty every copy of stored text in which today's rules find something."""
        for table, column, empty in _COPIES:
            texts = self.db.column(f"SELECT DISTINCT {column} FROM {table} WHERE {column} != ''")
            found = [(empty, text) for text in texts if redact(text) != text]
            self.db.run_many(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", found)
        # The log cuts its texts short, and no rule knows half a secret.
        self.clear_recalls(self.db.column("SELECT key FROM recalls"))
        self.vacuum()

    def spending(self, day: str) -> tuple[int, int]:
        """The language model's tokens and calls."""
        tokens, calls = next(iter(self.db.rows("SELECT tokens, calls FROM spending WHERE day = ?", day)), (0, 0))
        return tokens, calls

    def spend(self, day: str, tokens: int, calls: int = 0) -> None:
        sql = """INSERT INTO spending VALUES (?1, max(?2, 0), ?3)
                 ON CONFLICT (day) DO UPDATE SET tokens = max(tokens + ?2, 0), calls = calls + ?3"""
        self.db.run(sql, day, tokens, calls)

    def mark(self, *name: str) -> Any:
        """A small value that is kept for some months. It holds nothing that was said. Its name is hashed."""
        return json.loads(self.db.value("SELECT value FROM marks WHERE name = ?", derived_id("", *name)) or "null")

    def set_mark(self, value: Any, *name: str) -> None:
        self.db.run("REPLACE INTO marks VALUES (?, ?, ?)", derived_id("", *name), json.dumps(value), now())

    def prune(self) -> None:
        self.db.run("DELETE FROM contexts WHERE seen < ?", now() - _CONTEXT_DAYS * 86_400)
        self.db.run("DELETE FROM marks WHERE time < ?", now() - _CONTEXT_DAYS * 86_400)
        self.db.run("DELETE FROM shown WHERE (host, session) NOT IN (SELECT host, session FROM contexts)")
        self.db.run("DELETE FROM announcements WHERE (host, session) NOT IN (SELECT host, session FROM contexts)")

    def record_fault(self, place: str, detail: str) -> None:
        sql = """INSERT INTO faults VALUES (?, ?, 1, ?)
                 ON CONFLICT (place, detail) DO UPDATE SET count = count + 1, time = excluded.time"""
        self.db.run(sql, redact(place), clip(redact(detail), 600), now())
        sql = "DELETE FROM faults WHERE rowid NOT IN (SELECT rowid FROM faults ORDER BY time DESC LIMIT ?)"
        self.db.run(sql, _MOST_FAULTS)

    def faults(self) -> list[Fault]:
        return [Fault(*row) for row in self.db.rows("SELECT * FROM faults ORDER BY time DESC")]

    def clear_faults(self, place: str | None = None) -> None:
        self.db.run("DELETE FROM faults WHERE place = coalesce(?, place)", place and redact(place))


def _key(transcript: Transcript, destination: str = "") -> tuple[str, str, str]:
    return transcript.host + (destination and f" to {destination}"), transcript.session, str(transcript.path)

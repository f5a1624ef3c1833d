"""Finding OpenCode's databases and the sessions in them. They hold credentials too, so only named tables are read."""

import os
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from hosts.opencode.storage import session_files
from hosts.opencode.tables import Data
from hosts.protocol import Environment
from hosts.shared.databases import open_read_only, table_names, transcripts_in_each
from hosts.shared.reading import dicts_at, host_folder, object_in, text_at
from plugin_core.errors import HoldoverError
from plugin_core.events import Transcript
from plugin_core.settings import Settings

NAME = "opencode"

_SESSION_TABLES = ("session_v2", "session")  # 2.x copies the sessions of 1.x under the same ids, and leaves its tables.


def data_folder(environment: Environment) -> Path:
    return host_folder(environment, "XDG_DATA_HOME", ".local/share") / "opencode"


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    """Oldest first, so that what a fork copied is filed under the session where it was said."""
    migrated, problem = set(), None
    try:
        for transcript in transcripts_in_each(_databases(environment), _sessions_of_people):
            migrated.add(transcript.session)
            yield transcript
    except HoldoverError as error:
        problem = error
    # The move to a database kept the ids, and left the files.
    yield from (
        Transcript(NAME, path.stem, path)
        for path in session_files(data_folder(environment))
        if path.stem not in migrated
    )
    if problem:
        raise problem


def transcript_of(session: str, environment: Environment) -> Transcript:
    problem = f"No database in {data_folder(environment)} has the running session. Its format may have changed."
    for path in _databases(environment):
        try:
            with open_read_only(path) as database:
                if folder_of(database, session) is not None:
                    return Transcript(NAME, session, path)
        except HoldoverError as error:
            problem = str(error)
    raise HoldoverError(problem)


def folder_of(database: Connection, session: str) -> str | None:
    for table in _session_tables(database):
        if row := database.execute(f"SELECT directory FROM {table} WHERE id = ?", [session]).fetchone():
            return str(row["directory"])
    return None


def row_in(database: Connection, table: str, id: str) -> Data:
    """Releases differ in their tables and columns, so whatever there is."""
    is_there = table in table_names(database)
    return dict(database.execute(f"SELECT * FROM {table} WHERE id = ?", [id]).fetchone() or {}) if is_there else {}


def project_folder(database: Connection, session: Data, folder: str) -> str:
    """The session's own folder, or if that was a worktree which is gone, the repository's main one."""
    main = text_at(row_in(database, "project", text_at(session, "project_id")), "worktree")
    is_repository = main not in ("", "/") and os.path.isdir(main)  # Sessions outside git share the project "/".
    return main if is_repository and not os.path.isdir(folder) else folder


def branch_of(database: Connection, session: Data) -> str:
    """Only a session in one of OpenCode's own workspaces has one."""
    return text_at(row_in(database, "workspace", text_at(session, "workspace_id")), "branch")


def is_opened_by_run(session: Data) -> bool:
    """In 1.x, `opencode run` forbids its new session all that would wait for a person."""
    rules = dicts_at(object_in(f'{{"rules": {text_at(session, "permission")}}}'), "rules")
    denied = {text_at(rule, "permission") for rule in rules if rule.get("action") == "deny"}
    return denied >= {"question", "plan_enter", "plan_exit"}


def _databases(environment: Environment) -> list[Path]:
    """Builds from other channels than the release keep a database each."""
    folder = data_folder(environment)
    paths = [folder / (environment.get("OPENCODE_DB") or "opencode.db"), folder / "opencode.db"]
    return [path for path in dict.fromkeys([*paths, *sorted(folder.glob("opencode-*.db"))]) if path.is_file()]


def _sessions_of_people(database: Connection, path: Path) -> list[Transcript]:
    tables = _session_tables(database)
    if not tables and table_names(database):
        raise HoldoverError(f"{path} has no table of sessions that we know. Its format may have changed.")
    # A session with a parent is a subagent's. A fork has none.
    query = " UNION ".join(f"SELECT id, time_created FROM {table} WHERE parent_id IS NULL" for table in tables)
    rows = database.execute(f"{query} ORDER BY time_created").fetchall() if tables else []
    return [Transcript(NAME, session, path) for session in dict.fromkeys(row["id"] for row in rows)]


def _session_tables(database: Connection) -> list[str]:
    present = table_names(database)
    return [table for table in _SESSION_TABLES if table in present]

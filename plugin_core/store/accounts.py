"""Which accounts each session's prompts went to, and how to reach each of them again. No secret is among it."""

from pathlib import Path

from plugin_core.events import Transcript
from plugin_core.store.state import State


def save(state: State, key: str, description: str) -> None:
    if described(state, key) != description:
        state.db.run("REPLACE INTO accounts VALUES (?, ?)", key, description)


def described(state: State, key: str) -> str:
    return str(state.db.value("SELECT description FROM accounts WHERE key = ?", key) or "")


def descriptions(state: State) -> list[str]:
    return state.db.column("SELECT description FROM accounts")


def note_use(state: State, host: str, session: str, key: str, doubt: str = "") -> None:
    """`doubt` says why the account could not be told, in place of its key."""
    if (key, doubt) not in used_by(state, host, session):
        state.db.run("INSERT OR IGNORE INTO account_uses VALUES (?, ?, ?, ?)", host, session, key, doubt)


def used_by(state: State, host: str, session: str) -> list[tuple[str, str]]:
    return state.db.rows("SELECT key, doubt FROM account_uses WHERE host = ? AND session = ?", host, session)


def transcripts_of(state: State, host: str, session: str) -> list[Transcript]:
    """Where hooks and sweeps have found it. A reading that went to a server has the server's name after the host's."""
    sql = """SELECT DISTINCT path FROM readings WHERE session = ?2
             AND (host = ?1 OR host BETWEEN ?1 || ' to ' AND ?1 || ' to!')"""
    return [Transcript(host, session, Path(path)) for path in state.db.column(sql, host, session)]

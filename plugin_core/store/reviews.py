"""How far each session has been reviewed, and the cards that reviews wrote.

A card names the last message that its review read. So without state.db, or on another machine, nothing is read twice.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from plugin_core.records import CARD, Message, Note, derived_id
from plugin_core.store.catalog import IN_LIST, IN_ORDER, TYPED, Catalog
from plugin_core.store.queries import StoredSession
from plugin_core.store.state import State

_SESSIONS = "SELECT key, host, session, project, time FROM sessions"


class Progress(NamedTuple):
    through: str = ""
    """The id of the last message that was read."""
    until: float = 0.0
    """Its time, which still serves if it is forgotten."""
    is_whole: bool = False
    """Nothing followed it then."""
    failures: int = 0
    """How many bad answers there have been since."""
    tried: float = 0.0


def recent_sessions(catalog: Catalog, project: str, seconds: float) -> list[StoredSession]:
    """Those that the person typed in, latest first. The time is counted back from the latest."""
    typed_in = f"project = ?1 AND EXISTS (SELECT 1 FROM items WHERE session_key = sessions.key AND {TYPED})"
    latest = f"SELECT time FROM sessions WHERE {typed_in} ORDER BY time DESC LIMIT 1"
    sql = f"{_SESSIONS} WHERE time >= ({latest}) - ?2 AND {typed_in} ORDER BY time DESC, key DESC"
    return [StoredSession(*row) for row in catalog.db.rows(sql, project, seconds)]


def sessions_holding(catalog: Catalog, message_ids: Sequence[str]) -> list[StoredSession]:
    sql = f"{_SESSIONS} WHERE key IN (SELECT session_key FROM items WHERE id {IN_LIST}) ORDER BY time DESC, key DESC"
    return [StoredSession(*row) for row in catalog.db.rows(sql, json.dumps(message_ids))]


def beginning_of(catalog: Catalog, session: StoredSession) -> tuple[str, str]:
    """The id of its first message, and the folder that it ran in."""
    sql = f"SELECT id, json_extract(record, '$.cwd') FROM items WHERE session_key = ? ORDER BY {IN_ORDER} LIMIT 1"
    id, folder = next(iter(catalog.db.rows(sql, session.key)), ("", ""))
    return id, folder or ""


def progress_of(catalog: Catalog, state: State, sessions: Sequence[StoredSession]) -> list[Progress]:
    rows = state.db.rows(f"SELECT * FROM reviews WHERE session {IN_LIST}", json.dumps(list(map(_name, sessions))))
    known = {name: Progress(*rest) for name, *rest in rows}
    unknown = {session.project for session in sessions if _name(session) not in known}
    for card in catalog.notes(f"kind = '{CARD}' AND project {IN_LIST}", json.dumps(list(unknown))):
        known.setdefault(_name(card), Progress("".join(card.sources[-1:]), card.time))
    return [known.get(_name(session), Progress()) for session in sessions]


def save_progress(state: State, session: StoredSession, progress: Progress) -> None:
    state.db.run("REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?)", _name(session), *progress)


def unread_messages(catalog: Catalog, session: StoredSession, progress: Progress) -> list[Message]:
    condition, value = _after(catalog, progress)
    return catalog.messages(f"session_key = ? AND {condition} ORDER BY {IN_ORDER}", session.key, value)


def unread_prompts(catalog: Catalog, session: StoredSession, progress: Progress) -> int:
    """How many the person typed."""
    if progress.is_whole and session.time <= progress.until:
        return 0
    condition, value = _after(catalog, progress)
    sql = f"SELECT count(*) FROM items WHERE session_key = ? AND {TYPED} AND {condition}"
    return int(catalog.db.value(sql, session.key, value))


def card_for(catalog: Catalog, session: StoredSession | Message) -> Note | None:
    """It cites the session's messages, so the index of links finds it among any number of cards."""
    key = "SELECT key FROM sessions WHERE host = ? AND session = ? AND project = ?"
    spoken = f"SELECT id FROM items WHERE session_key = ({key}) AND role IN ('user', 'assistant')"
    citing = f"SELECT item FROM links WHERE target IN ({spoken}) AND relation = 'source'"
    condition = f"key IN ({citing}) AND +kind = '{CARD}' ORDER BY time DESC LIMIT 1"
    return next(iter(catalog.notes(condition, session.host, session.session, session.project)), None)


def made_from(catalog: Catalog, host: str, session: str) -> list[Note]:
    """The notes of a session that cite any message."""
    condition = "host = ? AND json_extract(record, '$.session') = ? AND json_extract(record, '$.sources') != '[]'"
    return catalog.notes(condition, host, session)


def _after(catalog: Catalog, progress: Progress) -> tuple[str, float]:
    position = catalog.db.value(f"SELECT {IN_ORDER} FROM items WHERE id = ?", progress.through)
    return (
        ("time > ?", progress.until if progress.through else -1) if position is None else (f"{IN_ORDER} > ?", position)
    )


def _name(session: StoredSession | Note) -> str:
    """A hash, so that a project's name does not outlast its being forgotten."""
    return derived_id("", session.host, session.session, session.project)

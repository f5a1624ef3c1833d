"""The plain facts of each session's card, as the ids of its messages. None is checked for standing or muting."""

import json
import math
from dataclasses import replace
from typing import Any

from plugin_core.card_facts import Facts, Task, facts_of
from plugin_core.exchanges import Exchange
from plugin_core.records import Message
from plugin_core.store import exchanges
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.store.sessions import LEFT_AT

_FIRST_READ, _LAST_READ = 4, 12


def bring_up_to_date(catalog: Catalog) -> None:
    """The catalog blanks a session's facts whenever its exchanges change."""
    for key in catalog.db.column("SELECT session_key FROM cards WHERE facts IS NULL"):
        if facts := facts_of(ends_of(catalog, key)):
            catalog.db.run(
                "UPDATE cards SET facts = ? WHERE session_key = ?", json.dumps(vars(facts), default=_id), key
            )
        else:
            catalog.db.run("DELETE FROM cards WHERE session_key = ?", key)


def ends_of(catalog: Catalog, session_key: int, since: float = -math.inf, until: float = math.inf) -> list[Exchange]:
    """The exchanges that a card is made from: the first and the last few before the person left."""
    left_at = f"(SELECT {LEFT_AT} FROM sessions WHERE key = ?1)"
    within = f"session_key = ?1 AND first < {left_at} AND time >= ?2 AND time < ?3"
    keys = catalog.db.column(f"SELECT key FROM exchanges WHERE {within} ORDER BY first", session_key, since, until)
    return exchanges.read(catalog, keys[:_FIRST_READ] + keys[_FIRST_READ:][-_LAST_READ:])


def stored_facts(catalog: Catalog, session_key: int) -> Facts | None:
    if not (stored := catalog.db.value("SELECT facts FROM cards WHERE session_key = ?", session_key)):
        return None
    ids = catalog.db.column("SELECT atom FROM json_tree(?) WHERE type = 'text'", stored)
    found = {message.id: message for message in catalog.messages(f"id {IN_LIST}", json.dumps(ids))}
    if not found.keys() >= set(ids):  # Another process has just forgotten one.
        return None

    def revived(value: Any) -> Any:
        return tuple(map(revived, value)) if isinstance(value, list) else found.get(value, value)

    facts = Facts(**{name: revived(value) for name, value in json.loads(stored).items()})
    return replace(facts, tasks=tuple(Task(*task) for task in facts.tasks))


def key_of_session(catalog: Catalog, message: Message) -> int:
    return int(catalog.db.value("SELECT session_key FROM items WHERE id = ?", message.id) or 0)


def exchanges_naming(catalog: Catalog, session_key: int, words: str) -> list[Exchange]:
    """Those in which the person or the agent said these very words."""
    sql = "SELECT id FROM items WHERE session_key = ? AND role IN ('user', 'assistant') AND instr(record, ?)"
    keys = (exchanges.key_around(catalog, id) for id in catalog.db.column(sql, session_key, words))
    return sorted(exchanges.read(catalog, {key for key in keys if key}), key=lambda each: each.time)


def _id(message: Message) -> str:
    return message.id

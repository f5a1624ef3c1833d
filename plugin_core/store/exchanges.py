"""Reading the exchanges that the catalog has stored. They are as captured: none is checked for standing or muting."""

import json
from collections.abc import Iterable

from plugin_core.exchanges import OUTSIDE_EXCHANGES, Exchange
from plugin_core.records import Message
from plugin_core.store.catalog import IN_LIST, IN_ORDER, Catalog

_OF_HOSTS_SESSION = "session_key IN (SELECT key FROM sessions WHERE host = ? AND session = ?)"


def keys_in_session(catalog: Catalog, host: str, session: str) -> list[int]:
    """In the order said, in every project that the session was filed under."""
    return catalog.db.column(f"SELECT key FROM exchanges WHERE {_OF_HOSTS_SESSION} ORDER BY first", host, session)


def key_around(catalog: Catalog, id: str) -> int | None:
    """That of the exchange which a message belongs to, or else follows."""
    sql = f"""SELECT exchanges.key FROM (SELECT session_key, {IN_ORDER} AS here FROM items WHERE id = ?)
              JOIN exchanges USING (session_key) WHERE first <= here ORDER BY first DESC LIMIT 1"""
    key: int | None = catalog.db.value(sql, id)
    return key


def around(catalog: Catalog, id: str) -> Exchange | None:
    key = key_around(catalog, id)
    return next(iter(read(catalog, [key])), None) if key else None


def opening_ids(catalog: Catalog, id: str) -> set[str]:
    """Of the first message of each exchange in this message's session."""
    sql = """SELECT items.id FROM exchanges JOIN items ON items.session_key = exchanges.session_key
              AND coalesce(position, items.key) = first
              WHERE exchanges.session_key = (SELECT session_key FROM items WHERE id = ?)"""
    return set(catalog.db.column(sql, id))


def commentary_among(catalog: Catalog, messages: Iterable[Message]) -> set[str]:
    """The ids of what the agent said that is no exchange's reply."""
    sql = f"SELECT id FROM items WHERE id {IN_LIST} AND is_commentary"
    return set(catalog.db.column(sql, json.dumps([each.id for each in messages if each.role == "assistant"])))


def read(catalog: Catalog, keys: Iterable[int]) -> list[Exchange]:
    """In the order of `keys`. An exchange gets a new key whenever it changes, so an old one gives nothing."""
    wanted, found = list(dict.fromkeys(keys)), {}
    sql = f"SELECT key, session_key, first, last, said FROM exchanges WHERE key {IN_LIST}"
    within = f"session_key = ? AND {IN_ORDER} BETWEEN ? AND ? AND +role NOT IN {OUTSIDE_EXCHANGES} ORDER BY {IN_ORDER}"
    for key, *span, ids in catalog.db.rows(sql, json.dumps(wanted)):
        if messages := catalog.messages(within, *span):
            found[key] = _exchange(messages, set(ids.split()))
    return [found[key] for key in wanted if key in found]


def _exchange(messages: list[Message], said: set[str]) -> Exchange:
    prompts, replies = (
        tuple(message for message in messages if message.role == role and message.id in said)
        for role in ("user", "assistant")
    )
    return Exchange(tuple(messages), prompts, replies)

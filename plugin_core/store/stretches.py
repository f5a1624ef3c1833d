"""Reading sessions in bounded stretches, with each message's search terms."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from plugin_core.records import Message
from plugin_core.store.catalog import IN_LIST, IN_ORDER, Catalog

_FIRST, _LAST = 60, 540
_BEFORE, _AFTER = 60, 120
_CHARACTERS_WITH_TERMS = 4_000
_LATEST = f"SELECT key FROM items WHERE session_key = sessions.key ORDER BY {IN_ORDER} DESC LIMIT {_FIRST + _LAST}"
_STAMP = f"""SELECT key, host, session, places, time, (SELECT count(*) FROM ({_LATEST})),
                    (SELECT total(key) FROM ({_LATEST})) FROM sessions"""


class Stamp(NamedTuple):
    """A session as it stands. It differs once any of its latest messages is added, changed or forgotten."""

    key: int
    host: str
    session: str
    places: int
    time: float
    size: int
    """How many messages its stretch has."""
    checksum: float


class Stretch(NamedTuple):
    messages: list[Message]
    terms: dict[str, list[str]]
    """By id."""


def latest_sessions(catalog: Catalog, projects: Sequence[str], limit: int) -> list[Stamp]:
    keys = f"SELECT key FROM sessions WHERE project {IN_LIST} AND places ORDER BY time DESC, key DESC LIMIT ?"
    rows = catalog.db.rows(f"{_STAMP} WHERE key IN ({keys}) ORDER BY time DESC, key DESC", json.dumps(projects), limit)
    return [Stamp(*row) for row in rows]


def ends_of(catalog: Catalog, session: Stamp) -> list[int]:
    """The keys of all of a session, unless it is very long."""
    return catalog.end_keys(session.key, None, _FIRST, _LAST)


def around(catalog: Catalog, id: str) -> list[int]:
    keys = f"SELECT key FROM items WHERE session_key = (SELECT session_key FROM items WHERE id = ?1) AND {IN_ORDER}"
    here = f"(SELECT {IN_ORDER} FROM items WHERE id = ?1)"
    before = f"{keys} <= {here} ORDER BY {IN_ORDER} DESC LIMIT {_BEFORE}"
    after = f"{keys} > {here} ORDER BY {IN_ORDER} LIMIT {_AFTER}"
    return catalog.db.column(f"SELECT * FROM ({before}) UNION SELECT * FROM ({after})", id)


def read(catalog: Catalog, keys: Sequence[int]) -> Stretch:
    sql = f"""SELECT id, terms FROM items CROSS JOIN chunks ON item = items.key
              WHERE items.key {IN_LIST} AND place AND start < {_CHARACTERS_WITH_TERMS} AND NOT is_commentary"""
    terms: dict[str, list[str]] = defaultdict(list)
    for id, held in catalog.db.rows(sql, json.dumps(keys)):
        terms[id] += held.split()
    return Stretch(catalog.with_keys(keys), terms)

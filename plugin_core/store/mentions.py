"""Finding the items that speak of a file or an error. No query here reads more rows as the store grows."""

import json
from collections.abc import Iterable, Sequence

from plugin_core.language.file_names import files_named, means
from plugin_core.language.mentions import keys_of_file
from plugin_core.records import Item, Message, Note
from plugin_core.store.catalog import IN_LIST, IN_ORDER, Catalog

_SESSION_OF = "session_key = (SELECT session_key FROM items WHERE id = ?1)"
_POSITION_OF = f"(SELECT {IN_ORDER} FROM items WHERE id = ?1)"


def mentioning(catalog: Catalog, keys: Iterable[str], projects: Sequence[str], limit: int) -> list[Item]:
    """Newest first, and at most `limit` for each key. `language/mentions.py` makes the keys."""
    newest = "SELECT item FROM mentions WHERE name = ? AND project = ? ORDER BY time DESC LIMIT ?"
    found = [item for key in keys for project in projects for item in catalog.db.column(newest, key, project, limit)]
    return catalog.items(f"key {IN_LIST} ORDER BY time DESC, key DESC", json.dumps(found)) if found else []


def notes_naming_file(catalog: Catalog, path: str, projects: Sequence[str], limit: int) -> list[Note]:
    """Newest first, whether or not they still hold."""
    notes = (item for item in mentioning(catalog, keys_of_file(path), projects, limit) if isinstance(item, Note))
    return [note for note in notes if any(means(name, path) for name in files_named(note))]


def before(catalog: Catalog, message: Message, limit: int, role: str | None = None) -> list[Message]:
    """In its session, nearest first."""
    earlier = f"{_SESSION_OF} AND {'role = ?2' if role else '?2 IS NULL'} AND {IN_ORDER} < {_POSITION_OF}"
    return catalog.messages(f"{earlier} ORDER BY {IN_ORDER} DESC LIMIT ?3", message.id, role, limit)


def after(catalog: Catalog, message: Message, limit: int, role: str | None = None) -> list[Message]:
    later = f"{_SESSION_OF} AND {'role = ?2' if role else '?2 IS NULL'} AND {IN_ORDER} > {_POSITION_OF}"
    return catalog.messages(f"{later} ORDER BY {IN_ORDER} LIMIT ?3", message.id, role, limit)

"""Questions about chunks, the pieces of text that search works with, and the queues of work for the index."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from plugin_core.records import properties_line
from plugin_core.store.catalog import ALL_CHUNKS, CHUNK_CHARACTERS, EMBEDDED_FIRST, IN_LIST, Catalog

_LEAD_IN = 200
LONGEST_WITH_LEAD_IN = CHUNK_CHARACTERS // 2
_PROPERTIES = 400
_CHUNKS = "chunks JOIN items ON items.key = item"
_FILTERED = "chunks.key, project, host, kind, items.time"
_CANDIDATE = f"""
SELECT chunks.key, id, kind, role, speaker, project, host, time, place, start, stop, is_commentary, terms FROM {_CHUNKS}
"""
_PASSAGE = """
SELECT chunks.key, place, substr(json_extract(record, '$.text'), start + 1, stop - start), speaker,
       json_extract(record, '$.title'), iif(start, NULL, json_extract(record, '$.properties'))
FROM chunks JOIN items ON items.key = item
"""


def passages(catalog: Catalog, keys: Sequence[int]) -> dict[int, str]:
    """A chunk of conversation comes with the end of the one before it: "Seven. Eight trips it." says little alone."""
    rows = catalog.db.rows(f"{_PASSAGE} WHERE chunks.key {IN_LIST}", json.dumps(list(keys)))
    places = json.dumps([place - 1 for _, place, *_ in rows if place])
    before = {place + 1: text for _, place, text, *_ in catalog.db.rows(f"{_PASSAGE} WHERE place {IN_LIST}", places)}
    found = {}
    for key, place, text, speaker, title, properties in rows:
        heading = f"{speaker or title}: " if speaker or title else ""
        lead_in = before.get(place, "")[-_LEAD_IN:] if len(text) < LONGEST_WITH_LEAD_IN else ""
        found[key] = (
            f"{lead_in}\n{heading}{text}\n{properties_line(json.loads(properties or '[]'))[:_PROPERTIES]}".strip()
        )
    return found


def candidates(catalog: Catalog, by: Literal["chunks.key", "place", "id"], values: Iterable[object]) -> list[Any]:
    """Rows with the first fields of a search's `Candidate`. An id gives its item's first chunk."""
    sql = f"{_CANDIDATE} WHERE {by} {IN_LIST}" + (" AND start = 0" if by == "id" else "")
    return catalog.db.rows(sql, json.dumps(list(values)))


def present_among(catalog: Catalog, keys: Iterable[int]) -> list[int]:
    return catalog.db.column(f"SELECT key FROM chunks WHERE key {IN_LIST}", json.dumps(list(keys)))


def commentary_among(catalog: Catalog, keys: Iterable[int]) -> set[int]:
    sql = f"SELECT chunks.key FROM {_CHUNKS} WHERE chunks.key {IN_LIST} AND is_commentary"
    return set(catalog.db.column(sql, json.dumps(list(keys))))


def of_notes(catalog: Catalog, limit: int = -1) -> list[int]:
    notes = "SELECT key FROM items INDEXED BY notes_by_project WHERE kind != 'message'"
    return catalog.db.column(
        f"SELECT chunks.key FROM ({notes}) notes CROSS JOIN chunks ON item = notes.key LIMIT ?", limit
    )


def filter_rows(catalog: Catalog, keys: Iterable[int]) -> list[Any]:
    """Key, project, host, kind and time."""
    return catalog.db.rows(f"SELECT {_FILTERED} FROM {_CHUNKS} WHERE chunks.key {IN_LIST}", json.dumps(list(keys)))


def index_rows_after(catalog: Catalog, key: int, limit: int) -> list[Any]:
    """The same, and the terms."""
    sql = f"SELECT {_FILTERED}, terms FROM {_CHUNKS} WHERE chunks.key > ? ORDER BY chunks.key LIMIT ?"
    return catalog.db.rows(sql, key, limit)


def key_before_last(catalog: Catalog, count: int) -> int:
    return int(catalog.db.value("SELECT key FROM chunks ORDER BY key DESC LIMIT 1 OFFSET ?", count) or 0)


def frequencies(catalog: Catalog, terms: Iterable[str]) -> dict[str, int]:
    """For each term that occurs at all, how many chunks it is in."""
    return dict(catalog.db.rows(f"SELECT term, chunks FROM terms WHERE term {IN_LIST}", json.dumps(list(terms))))


def pairs_holding(catalog: Catalog, character: str, limit: int) -> list[str]:
    sql = "SELECT term FROM terms WHERE length(term) = 2 AND instr(term, ?) ORDER BY chunks DESC LIMIT ?"
    return catalog.db.column(sql, character, limit)


def count(catalog: Catalog) -> int:
    return frequencies(catalog, [ALL_CHUNKS]).get(ALL_CHUNKS, 0)


def characters(catalog: Catalog, projects: Sequence[str]) -> int:
    return int(
        catalog.db.value(f"SELECT total(stop - start) FROM {_CHUNKS} WHERE project {IN_LIST}", json.dumps(projects))
    )


def newest_key(catalog: Catalog) -> int:
    return int(catalog.db.value("SELECT max(key) FROM chunks") or 0)


def newest_in(catalog: Catalog, projects: Sequence[str], id: str | None) -> tuple[str | None, int]:
    """An item's id and a key: of that item's last chunk, or if the item is gone, of the last in these projects."""
    sql = f"SELECT id, chunks.key FROM chunks CROSS JOIN items ON items.key = item WHERE project {IN_LIST}"
    last, listed = "ORDER BY chunks.key DESC LIMIT 1", json.dumps(projects)
    rows = catalog.db.rows(f"{sql} AND item = (SELECT key FROM items WHERE id = ?) {last}", listed, id)
    found, key = (rows or catalog.db.rows(f"{sql} {last}", listed) or [(None, 0)])[0]
    return found, key


def unembedded(catalog: Catalog, limit: int, up_to: float = math.inf) -> list[int]:
    """The keys that wait for a vector: notes first, then the newest."""
    return catalog.db.column(
        "SELECT key FROM unembedded WHERE +key <= ? ORDER BY time DESC, key DESC LIMIT ?", up_to, limit
    )


def unembedded_notes(catalog: Catalog, limit: int) -> list[int]:
    return catalog.db.column(
        "SELECT key FROM unembedded WHERE time = ? ORDER BY key DESC LIMIT ?", EMBEDDED_FIRST, limit
    )


def unembedded_among(catalog: Catalog, keys: Sequence[int]) -> list[int]:
    return catalog.db.column(f"SELECT key FROM unembedded WHERE key {IN_LIST}", json.dumps(keys))


def oldest_unembedded(catalog: Catalog) -> float:
    return float(catalog.db.value("SELECT min(key) FROM unembedded") or math.inf)


def unembedded_count(catalog: Catalog) -> int:
    return int(catalog.db.value("SELECT count(*) FROM unembedded"))


def queue_all_for_embedding(catalog: Catalog) -> None:
    sql = f"SELECT chunks.key, iif(place, time, ?) FROM {_CHUNKS} WHERE (place OR kind != 'message')"
    catalog.db.run(f"INSERT OR IGNORE INTO unembedded {sql} AND NOT is_commentary", EMBEDDED_FIRST)


def removed(catalog: Catalog, limit: int = -1) -> list[int]:
    """The keys of chunks that are gone, and whose rows the index has yet to delete."""
    return catalog.db.column("SELECT key FROM dead LIMIT ?", limit)


def with_needless_vectors(catalog: Catalog, limit: int) -> list[int]:
    return catalog.db.column("SELECT key FROM needless LIMIT ?", limit)


def take_off_queue(catalog: Catalog, queue: Literal["unembedded", "dead", "needless"], keys: Iterable[int]) -> None:
    catalog.db.run(f"DELETE FROM {queue} WHERE key {IN_LIST}", json.dumps(list(keys)))

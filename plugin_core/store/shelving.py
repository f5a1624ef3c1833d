"""What recall keeps in memory of a project: a row for each of its latest exchanges, and for each chunk of a note."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plugin_core.records import CARD, Note
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.store.digests import Digest, code_of, packed

_NOTE_CHUNKS = f"""
SELECT chunks.key FROM items INDEXED BY notes_by_project CROSS JOIN chunks ON item = items.key
WHERE kind != 'message' AND project {IN_LIST} AND kind NOT IN ('thread', '{CARD}')
    AND (kind != 'document' OR project {IN_LIST})
ORDER BY kind = 'document', chunks.key DESC LIMIT ?
"""


class Row(NamedTuple):
    key: int
    """An exchange's, or minus that of a note's chunk."""
    session: int
    """The key of the session that it comes from, or 0."""
    position: float
    is_lesson: bool
    digest: Digest

    @property
    def is_note(self) -> bool:
        return self.key < 0


class Chunk(NamedTuple):
    terms: list[str]
    start: int
    stop: int


def latest_exchanges(catalog: Catalog, projects: Sequence[str], limit: int) -> list[int]:
    sql = "SELECT time, key FROM exchanges WHERE project = ? ORDER BY time DESC, key DESC LIMIT ?"
    found = sorted(row for project in projects for row in catalog.db.rows(sql, project, limit))
    return [key for _, key in found[-limit:]]


def latest_notes(catalog: Catalog, own: Sequence[str], workspace: Sequence[str], limit: int) -> list[int]:
    """Documents give way first."""
    return [-key for key in catalog.db.column(_NOTE_CHUNKS, json.dumps([*own, *workspace]), json.dumps(own), limit)]


def rows(catalog: Catalog, keys: Iterable[int]) -> list[Row]:
    keys = list(keys)
    sql = f"SELECT key, session_key, first, {', '.join(Digest._fields)} FROM exchanges WHERE key {IN_LIST}"
    found = [
        Row(key, session, first, False, Digest(*rest))
        for key, session, first, *rest in catalog.db.rows(sql, json.dumps(keys))
    ]
    sql = f"SELECT chunks.key, id, terms FROM chunks JOIN items ON items.key = item WHERE chunks.key {IN_LIST}"
    of_notes = catalog.db.rows(sql, json.dumps([-key for key in keys if key < 0]))
    notes = {note.id: note for note in catalog.with_ids({id for _, id, _ in of_notes}) if isinstance(note, Note)}
    sources = json.dumps([id for note in notes.values() for id in note.sources[:1]])
    sessions = dict(catalog.db.rows(f"SELECT id, session_key FROM items WHERE id {IN_LIST}", sources))
    for key, id, terms in (row for row in of_notes if row[1] in notes):
        note = notes[id]
        words, files = packed(map(code_of, set(terms.split()))), packed(map(code_of, filter(None, note.files)))
        digest = Digest(id, note.time, "", False, False, True, key, 0, words, files, packed([key]))
        found.append(Row(-key, sessions.get(next(iter(note.sources), "")) or 0, key, note.is_lesson, digest))
    return found


def chunks(catalog: Catalog, keys: Iterable[int]) -> dict[int, Chunk]:
    sql = f"SELECT key, terms, start, stop FROM chunks WHERE key {IN_LIST}"
    return {key: Chunk(terms.split(), *span) for key, terms, *span in catalog.db.rows(sql, json.dumps(list(keys)))}


def newest_exchange(catalog: Catalog) -> int:
    return int(catalog.db.value("SELECT max(key) FROM exchanges") or 0)

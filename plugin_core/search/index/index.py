"""LanceDB, kept in step with the catalog. Text goes in at once; vectors follow, newest first."""

import json
import secrets
import shutil
import threading
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path

import numpy as np

from plugin_core.records import Message, derived_id
from plugin_core.search.index.tables import Row, Shelf, Table, TextTable, VectorTable
from plugin_core.search.models.embedder import Embedder, Vectors
from plugin_core.search.query import Filter
from plugin_core.store.catalog import ALL_CHUNKS, IN_LIST, Catalog
from plugin_core.store.passages import passages

_ROW = "SELECT chunks.key, project, host, kind, items.time"
_CHUNKS = "chunks JOIN items ON items.key = item"
_TEXTS_AT_ONCE = 20_000
_VECTORS_AT_ONCE = 128
_FEWEST_VECTORS = 16
"""Or a stream of captures would cut every batch short, and the time would go on committing single rows."""


class Index:
    def __init__(self, catalog: Catalog, shelf: Shelf | None = None) -> None:
        self.catalog = catalog
        self.shelf = shelf or Shelf()
        # Chunk keys mean nothing to another catalog, so each catalog has tables of its own.
        self._generation = catalog.mark("generation") or secrets.token_hex(4)
        catalog.set_mark("generation", self._generation)
        self.texts = TextTable(self._folder_for("texts", ""), self.shelf)
        self.vectors: VectorTable | None = None
        self.awaited = 0
        """Somebody waits for the chunks up to this key."""
        self._adding_texts = threading.Lock()
        self._note_vectors: dict[int, Vectors] = {}
        self._note_matrix: tuple[list[int], Vectors] | None = None
        if not len(self.texts):
            self.refill(self.texts)

    @property
    def tables(self) -> list[Table]:
        return [self.texts] if self.vectors is None else [self.texts, self.vectors]

    def use_model(self, name: str) -> None:
        vectors = VectorTable(self._folder_for("vectors", name), self.shelf)
        try:
            self._set_note_vectors(vectors.of_notes())
        except Exception:  # Damaged.
            vectors.reset()
        if not len(vectors):
            self.refill(vectors)
        self.vectors = vectors

    def refill(self, table: Table) -> None:
        """Empty a table, and queue all that belongs in it."""
        if table is self.texts:
            with self._adding_texts:
                self.catalog.set_mark("texts", 0)
                table.reset()
        else:
            self.catalog.queue_all_for_embedding()
            table.reset()
            self._set_note_vectors({})

    def chunk_count(self) -> int:
        return int(self.catalog.db.value("SELECT chunks FROM terms WHERE term = ?", ALL_CHUNKS) or 0)

    def newest_chunk(self) -> int:
        return int(self.catalog.db.value("SELECT max(key) FROM chunks") or 0)

    def last_text(self) -> int:
        """The key of the last chunk that a search by keyword can find."""
        return int(self.catalog.mark("texts") or 0)

    def texts_waiting(self) -> int:
        return max(self.newest_chunk() - self.last_text(), 0)

    def has_reached(self, key: int, by_meaning: bool) -> bool:
        """Whether every chunk up to that one can be found, whatever has come since."""
        lacks_vectors = by_meaning and self.catalog.db.value("SELECT 1 FROM unembedded WHERE key <= ? LIMIT 1", key)
        return self.last_text() >= key and not lacks_vectors

    def vectors_waiting(self) -> int:
        return int(self.catalog.db.value("SELECT count(*) FROM unembedded"))

    def add_texts(self, patience: float = -1) -> bool:
        """Add the next batch, if there is one. `patience` bounds the wait for another thread that is adding."""
        if not self.texts_waiting() or not self._adding_texts.acquire(timeout=patience):
            return False
        try:
            sql = f"{_ROW}, terms FROM {_CHUNKS} WHERE chunks.key > ? ORDER BY chunks.key LIMIT {_TEXTS_AT_ONCE}"
            if rows := self.catalog.db.rows(sql, self.last_text()):
                self.texts.add([Row(*row[:-1]) for row in rows], [row[-1] for row in rows])
                self.catalog.set_mark("texts", rows[-1][0])
            return bool(rows)
        finally:
            self._adding_texts.release()

    def add_vectors(self, embedder: Embedder, interrupted: Callable[[], bool]) -> bool:
        """Embed the next batch, if there is one. `interrupted` may block, to let a prompt have the processor."""
        texts = passages(self.catalog, keys := self._next_to_embed())
        if not keys or self.vectors is None:
            return False
        keys, step = [key for key in keys if key in texts], 1 if embedder.is_local else _VECTORS_AT_ONCE
        made: dict[int, Vectors] = {}
        for start in range(0, len(keys), step):
            some = keys[start : start + step]
            made.update(zip(some, embedder.documents([texts[key] for key in some]), strict=True))
            if interrupted() and len(made) >= _FEWEST_VECTORS:
                break
        self.store_vectors(made)
        return True

    def store_vectors(self, made: dict[int, Vectors]) -> None:
        listed = json.dumps(list(made))
        rows = [Row(*row) for row in self.catalog.db.rows(f"{_ROW} FROM {_CHUNKS} WHERE chunks.key {IN_LIST}", listed)]
        if rows and self.vectors is not None:
            self.vectors.add(rows, np.array([made[row.key] for row in rows]))
            if notes := {row.key: made[row.key] for row in rows if row.kind != Message.kind}:
                self._set_note_vectors(self._note_vectors | notes)
            self.catalog.db.run(f"DELETE FROM unembedded WHERE key {IN_LIST}", listed)

    def remove_dead(self) -> bool:
        """Delete the rows of chunks that the catalog no longer has. Searches pass over them until then."""
        keys = self.catalog.db.column("SELECT key FROM dead LIMIT 5000")
        if keys:
            for table in self.tables:
                table.delete(keys)
            dead = set(keys)
            self._set_note_vectors({key: each for key, each in self._note_vectors.items() if key not in dead})
            self.catalog.db.run(f"DELETE FROM dead WHERE key {IN_LIST}", json.dumps(keys))
        return bool(keys)

    def purge(self) -> bool:
        """After something was forgotten, leave no trace of it in any index file."""
        request = self.catalog.mark("purge")
        if not request or self.catalog.db.value("SELECT 1 FROM dead"):
            return False
        with self._adding_texts:
            for table in self.tables:
                table.upkeep(grace=0, purge=True)
        if self.vectors is None:
            self._drop_folders("vectors")
        self.catalog.vacuum()
        self.catalog.db.run("DELETE FROM marks WHERE name = 'purge' AND value = ?", request)
        return True

    def nearest_history(self, vector: Vectors, filter: Filter, limit: int) -> dict[int, float]:
        return {} if self.vectors is None else self.vectors.search(vector, filter, limit)

    def nearest_notes(self, vector: Vectors) -> dict[int, float]:
        """Every note's cosine, best first. Notes are few and must never be crowded out, so they are kept in memory."""
        if not (matrix := self._note_matrix):
            return {}
        keys, cosines = matrix[0], matrix[1] @ vector
        order = np.argsort(-cosines)
        return {keys[row]: cosine for row, cosine in zip(order.tolist(), cosines[order].tolist(), strict=True)}

    def note_vectors(self) -> dict[int, Vectors]:
        return self._note_vectors

    def _next_to_embed(self) -> list[int]:
        """Newest first, in turns with those that a command waits for, which a stream of new ones would starve."""
        order = f"ORDER BY time DESC, key DESC LIMIT {_VECTORS_AT_ONCE}"
        keys = self.catalog.db.column(f"SELECT key FROM unembedded {order}")
        if self.awaited and any(key > self.awaited for key in keys):
            awaited = self.catalog.db.column(f"SELECT key FROM unembedded WHERE key <= ? {order}", self.awaited)
            keys = [key for pair in zip_longest(awaited, keys) for key in pair if key]
        return list(dict.fromkeys(keys))[:_VECTORS_AT_ONCE]

    def _set_note_vectors(self, vectors: dict[int, Vectors]) -> None:
        self._note_vectors = vectors
        self._note_matrix = (list(vectors), np.array(list(vectors.values()), np.float32)) if vectors else None

    def _folder_for(self, content: str, model: str) -> Path:
        folder = self.catalog.db.path.parent / f"{content}-{derived_id('', self._generation, model)}"
        self._drop_folders(content, keep=folder)
        return folder

    def _drop_folders(self, content: str, keep: Path | None = None) -> None:
        for folder in self.catalog.db.path.parent.glob(f"{content}-*"):
            if folder != keep:
                shutil.rmtree(folder, ignore_errors=True)

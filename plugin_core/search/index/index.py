"""LanceDB, kept in step with the catalog. Text goes in at once; vectors follow, newest first.

Each vector is stored with a hash of its passage, in a table named after its model. A catalog that is built anew numbers
its chunks differently and gets new tables, which take over the old ones' vectors by those hashes.
"""

import os
import secrets
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest

import numpy as np

from plugin_core.records import Message, derived_id
from plugin_core.search.index.damage import is_damage
from plugin_core.search.index.tables import Row, Storage, Table, TextTable, VectorTable, texts_in_memory
from plugin_core.search.index.unindexed import Batch, best_of
from plugin_core.search.models.embedder import Embedder, Vectors
from plugin_core.store import chunks
from plugin_core.store.catalog import Catalog
from plugin_core.store.chunks import passages
from plugin_core.store.queries import Filter
from plugin_core.util.right_of_way import lower_thread_priority

_TEXTS_AT_ONCE = 20_000
_NOTES_IN_MEMORY = 1_000
VECTORS_AT_ONCE = 128
_FEWEST_VECTORS = 16
"""Or a stream of captures would cut every batch short, and the time would go on committing single rows."""
_BACKLOG_THREADS = min(os.cpu_count() or 1, 4)


class Index:
    def __init__(self, catalog: Catalog, storage: Storage | None = None) -> None:
        self.catalog = catalog
        self.storage = storage or Storage()
        # Chunk keys mean nothing to another catalog, so each catalog has tables of its own.
        self._generation = catalog.mark("generation") or secrets.token_hex(4)
        catalog.set_mark("generation", self._generation)
        self._folder = catalog.db.path.parent
        self.texts = TextTable(self._folder / f"texts-{derived_id('', self._generation, '')}", self.storage)
        self._drop_folders("texts", [self.texts])
        self._earlier_vectors: list[VectorTable] = []
        self.vectors: VectorTable | None = None
        self.awaited = 0
        """Somebody waits for the chunks up to this key."""
        self._adding_texts = threading.Lock()
        self._note_vectors: dict[int, Vectors] = {}
        self._note_matrix: tuple[list[int], Vectors] | None = None
        self._note_texts: tuple[list[int], list[Batch]] = [], []
        if not len(self.texts):
            self.refill(self.texts)

    @property
    def tables(self) -> list[Table]:
        return [self.texts] if self.vectors is None else [self.texts, self.vectors]

    def use_model(self, name: str) -> None:
        prefix = f"vectors-{derived_id('', name)}-"
        vectors = VectorTable(self._folder / (prefix + self._generation), self.storage)
        of_release_0_1 = f"vectors-{derived_id('', self._generation, name)}"
        earlier = {*self._folder.glob(f"{prefix}*"), *self._folder.glob(of_release_0_1)} - {vectors.folder}
        self._earlier_vectors = [VectorTable(folder, self.storage) for folder in earlier if self.storage.writes]
        self._drop_folders("vectors", [vectors, *self._earlier_vectors])
        try:
            self._set_note_vectors(vectors.of_notes())
        except Exception as error:
            if not is_damage(error):
                raise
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
            chunks.queue_all_for_embedding(self.catalog)
            table.reset()
            self._set_note_vectors({})

    def warm(self) -> None:
        self.texts.warm()
        if self.vectors is not None:
            self.vectors.warm()

    def newest_chunk(self) -> int:
        return chunks.newest_key(self.catalog)

    def last_text(self) -> int:
        """The key of the last chunk that a search by keyword can find."""
        return int(self.catalog.mark("texts") or 0)

    def texts_waiting(self) -> int:
        return max(self.newest_chunk() - self.last_text(), 0)

    def has_reached(self, key: int, by_meaning: bool) -> bool:
        """Whether every chunk up to that one can be found, whatever has come since."""
        return self.last_text() >= key and not (by_meaning and chunks.oldest_unembedded(self.catalog) <= key)

    def add_texts(self, patience: float = -1) -> bool:
        """Add the next batch, if there is one. `patience` bounds the wait for another thread that is adding."""
        if not self.texts_waiting() or not self._adding_texts.acquire(timeout=patience):
            return False
        try:
            if rows := chunks.index_rows_after(self.catalog, self.last_text(), _TEXTS_AT_ONCE):
                self.texts.add([Row(*row[:-1]) for row in rows], [row[-1] for row in rows])
                self.catalog.set_mark("texts", rows[-1][0])
            return bool(rows)
        finally:
            self._adding_texts.release()

    def add_vectors(self, embedder: Embedder, interrupted: Callable[[], bool]) -> bool:
        """Embed the next batch, if there is one. `interrupted` may block, to let a prompt have the processor."""
        if self.vectors is not None and (needless := chunks.with_needless_vectors(self.catalog, 5_000)):
            self.vectors.delete(needless)
            chunks.take_off_queue(self.catalog, "needless", needless)
            return True
        texts = passages(self.catalog, keys := self._next_to_embed())
        if not keys or self.vectors is None:
            if self.catalog.mark("vault") and self.catalog.mark("notes"):  # It has read the whole vault.
                self._drop_earlier_vectors()
            return False
        made = {key: vector for table in self._earlier_vectors for key, vector in table.vectors_of(texts).items()}
        keys = [key for key in keys if key in texts and key not in made]
        step = 1 if embedder.is_local else VECTORS_AT_ONCE

        def embed(start: int) -> None:
            if not (interrupted() and len(made) >= _FEWEST_VECTORS):
                some = keys[start : start + step]
                made.update(dict(zip(some, embedder.documents([texts[key] for key in some]), strict=True)))

        is_backlog = embedder.is_local and len(keys) > VECTORS_AT_ONCE / 2
        with ThreadPoolExecutor(_BACKLOG_THREADS if is_backlog else 1, "embed", lower_thread_priority) as threads:
            list(threads.map(embed, range(0, len(keys), step)))
        self.store_vectors(made)
        return True

    def store_vectors(self, made: dict[int, Vectors]) -> None:
        texts = passages(self.catalog, list(made))
        rows = [Row(*row[:-1]) for row in chunks.index_rows(self.catalog, texts)]
        if rows and self.vectors is not None:
            self.vectors.add(rows, np.array([made[row.key] for row in rows]), [texts[row.key] for row in rows])
            if notes := {row.key: made[row.key] for row in rows if row.kind != Message.kind}:
                self._set_note_vectors(self._note_vectors | notes)
            chunks.take_off_queue(self.catalog, "unembedded", made)

    def remove_dead(self) -> bool:
        """Delete the rows of chunks that the catalog no longer has. Searches pass over them until then."""
        keys = chunks.removed(self.catalog, 5_000)
        if keys:
            for table in self.tables:
                table.delete(keys)
            dead = set(keys)
            self._set_note_vectors({key: each for key, each in self._note_vectors.items() if key not in dead})
            chunks.take_off_queue(self.catalog, "dead", keys)
        return bool(keys)

    def purge(self) -> bool:
        """After something was forgotten, leave no trace of it in any index file."""
        request = self.catalog.mark("purge")
        if not request or chunks.removed(self.catalog, 1):
            return False
        with self._adding_texts:
            for table in self.tables:
                table.upkeep(grace=0, purge=True)
        self._drop_earlier_vectors()
        self._drop_folders("vectors", self.tables)
        self.catalog.vacuum()
        self.catalog.clear_mark("purge", request)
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

    def notes_with_words(self, frequencies: Mapping[str, int], filter: Filter, limit: int) -> list[int] | None:
        """From memory, which saves every prompt a second query. None if there are too many notes for that."""
        if len(keys := chunks.of_notes(self.catalog, _NOTES_IN_MEMORY + 1)) > _NOTES_IN_MEMORY:
            return None
        if (known := self._note_texts)[0] != keys:
            rows = chunks.index_rows(self.catalog, keys)
            batch = texts_in_memory([Row(*row[:-1]) for row in rows], [row[-1] for row in rows])
            known = self._note_texts = keys, [batch]
        return list(best_of({}, known[1], self.texts.words(frequencies), filter, limit))

    def note_vectors(self) -> dict[int, Vectors]:
        return self._note_vectors

    def _next_to_embed(self) -> list[int]:
        """Newest first, in turns with those that a command waits for, which a stream of new ones would starve."""
        keys = chunks.unembedded(self.catalog, VECTORS_AT_ONCE)
        if self.awaited and any(key > self.awaited for key in keys):
            awaited = chunks.unembedded(self.catalog, VECTORS_AT_ONCE, up_to=self.awaited)
            keys = [key for pair in zip_longest(awaited, keys) for key in pair if key]
        return list(dict.fromkeys(keys))[:VECTORS_AT_ONCE]

    def _set_note_vectors(self, vectors: dict[int, Vectors]) -> None:
        self._note_vectors = vectors
        self._note_matrix = (list(vectors), np.array(list(vectors.values()), np.float32)) if vectors else None

    def _drop_earlier_vectors(self) -> None:
        while self._earlier_vectors:
            self._earlier_vectors.pop().drop()

    def _drop_folders(self, content: str, keep: Sequence[Table]) -> None:
        for folder in self._folder.glob(f"{content}-*") if self.storage.writes else ():
            if folder not in [table.folder for table in keep]:
                shutil.rmtree(folder, ignore_errors=True)

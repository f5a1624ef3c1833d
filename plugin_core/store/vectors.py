"""The chunks' vectors, in a SQLite file beside the catalog.

Each is kept under a hash of its passage. So a repeated passage is embedded once, and a catalog that is built anew, and
numbers its chunks differently, finds them all again.
"""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from plugin_core.store import chunks
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.store.database import Database

_PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1000000"
# A row of `embedded` gives a chunk its vector. They are numbered as they come, so an index can tell which are new.
_VERSION_1 = """
CREATE TABLE vectors (id INTEGER PRIMARY KEY, passage INTEGER UNIQUE, data BLOB);
CREATE TABLE embedded (number INTEGER PRIMARY KEY AUTOINCREMENT, chunk INTEGER UNIQUE, vector INTEGER);
CREATE INDEX embedded_by_vector ON embedded (vector);
CREATE TABLE owner (model, generation, has_spares);
INSERT INTO owner VALUES ('', '', 0)
"""
_EMBEDDED = "embedded JOIN vectors ON id = vector"
_IS_SPARE = "NOT EXISTS (SELECT 1 FROM embedded WHERE vector = id)"


class VectorFile:
    def __init__(self, path: Path, catalog: Catalog) -> None:
        self.db = Database(path, [_VERSION_1], _PRAGMAS)
        self._catalog = catalog

    @property
    def generation(self) -> str:
        """It changes whenever the chunks' vectors start afresh. Empty while this file is not the catalog's."""
        generation: str = self.db.value("SELECT generation FROM owner")
        return generation if generation == self._catalog.mark("vectors") else ""

    def use_model(self, name: str) -> None:
        """If the model, the catalog or this file is new, every chunk waits for its vector again."""
        with self.db.transaction():
            is_same_model = name == self.db.value("SELECT model FROM owner")
            if is_same_model and self.generation:
                return
            self.db.run("DELETE FROM embedded")
            if not is_same_model:
                self.db.run("DELETE FROM vectors")
            generation = secrets.token_hex(4)
            self.db.run("UPDATE owner SET model = ?, generation = ?, has_spares = ?", name, generation, is_same_model)
            chunks.queue_all_for_embedding(self._catalog)
            self._catalog.set_mark("vectors", generation)

    def known(self, passages: Iterable[str]) -> dict[str, bytes]:
        by_hash = {hash_of(passage): passage for passage in passages}
        rows = self.db.rows(f"SELECT passage, data FROM vectors WHERE passage {IN_LIST}", json.dumps(list(by_hash)))
        return {by_hash[hash]: data for hash, data in rows}

    def add(self, passages: Mapping[int, str], vectors: Mapping[str, bytes]) -> None:
        """Give each chunk the vector of its passage, and take it off the queue."""
        with self.db.transaction():
            # Asked within the transaction, so that nothing which was forgotten meanwhile arrives after its purge.
            keys = chunks.present_among(self._catalog, passages)
            hashes = {passage: hash_of(passage) for passage in map(passages.__getitem__, keys)}
            new = [(hash, vectors[passage]) for passage, hash in hashes.items()]
            self.db.run_many("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?)", new)
            sql = "INSERT OR IGNORE INTO embedded SELECT NULL, ?, id FROM vectors WHERE passage = ?"
            self.db.run_many(sql, [(key, hashes[passages[key]]) for key in keys])
        chunks.take_off_queue(self._catalog, "unembedded", passages)

    def of_chunks(self, keys: Iterable[int]) -> dict[int, bytes]:
        return dict(self.db.rows(f"SELECT chunk, data FROM {_EMBEDDED} WHERE chunk {IN_LIST}", json.dumps(list(keys))))

    def newest_number(self) -> int:
        return int(self.db.value("SELECT seq FROM sqlite_sequence") or 0)

    def number_before_last(self, count: int) -> int:
        return int(self.db.value("SELECT number FROM embedded ORDER BY number DESC LIMIT 1 OFFSET ?", count) or 0)

    def after(self, number: int, limit: int) -> list[tuple[int, int, bytes]]:
        """Number, chunk and vector."""
        sql = f"SELECT number, chunk, data FROM {_EMBEDDED} WHERE number > ? ORDER BY number LIMIT ?"
        return self.db.rows(sql, number, limit)

    def remove(self, keys: Iterable[int]) -> None:
        listed = json.dumps(list(keys))
        with self.db.transaction():
            ids = self.db.column(f"SELECT vector FROM embedded WHERE chunk {IN_LIST}", listed)
            self.db.run(f"DELETE FROM embedded WHERE chunk {IN_LIST}", listed)
            self.db.run(f"DELETE FROM vectors WHERE id {IN_LIST} AND {_IS_SPARE}", json.dumps(ids))

    def drop_spares(self) -> None:
        """Those that an earlier catalog left, and this one has not asked for."""
        if self.db.value("SELECT has_spares FROM owner"):
            self.db.run(f"DELETE FROM vectors WHERE {_IS_SPARE}")
            self.db.run("UPDATE owner SET has_spares = 0")

    def purge(self) -> None:
        """Leave no trace of the vector of any chunk that the catalog no longer has."""
        with self.db.transaction():
            if not self.generation:
                self.db.run("DELETE FROM embedded")
            self.remove(chunks.removed(self._catalog))
            self.db.run(f"DELETE FROM vectors WHERE {_IS_SPARE}")
        self.db.run("VACUUM")
        self.db.run("PRAGMA wal_checkpoint(TRUNCATE)")


def hash_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())

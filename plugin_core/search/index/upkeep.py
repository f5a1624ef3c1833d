"""Keeping LanceDB's tables in step with SQLite, and clearing what was forgotten out of every file of the index."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from plugin_core.records import derived_id
from plugin_core.search.index.damage import is_damage
from plugin_core.search.index.index import Index
from plugin_core.search.index.tables import FOLDER, MOST_READ, WORTH_INDEXING, Row, Table
from plugin_core.search.meaning import Meaning, unpacked
from plugin_core.store import chunks
from plugin_core.store.vectors import hash_of

_ROWS_AT_ONCE = 20_000
_BATCHES_BETWEEN_INDEXING = 10


class Upkeep:
    def __init__(self, index: Index, meaning: Meaning) -> None:
        self._index, self._meaning = index, meaning
        self._catalog, self._storage, self._lance = index.catalog, index.storage, index.storage.writer
        self._folder = index.catalog.db.path.parent

    def step(self) -> bool:
        """Do the most urgent piece of work, if there is any."""
        if not self._storage.may_write():
            return False
        tables = self._index.tables
        present = {*self._folder.glob(f"{FOLDER}/*"), *self._folder.glob("texts-*")}  # As earlier releases named it.
        for folder in present - {table.folder for table in tables}:
            self._drop(folder)
        for table in tables:
            if table.is_damaged:
                self._reset(table)
        if request := self._catalog.mark("purge"):
            self._purge(tables)
            self._catalog.clear_mark("purge", request)
        elif self._meaning.embedder and self._meaning.earlier_tables():
            self._take_over_vectors(self._meaning.embedder.name)
        elif len(dead := chunks.removed(self._catalog, _ROWS_AT_ONCE)) > WORTH_INDEXING:
            self._remove(tables, dead, purge=False)
        elif behind := [table for table in tables if table.lacks_over(WORTH_INDEXING)]:
            self._extend(behind[0])
        else:
            return False
        return True

    def _extend(self, table: Table) -> None:
        through = table.through
        try:
            if not through:
                self._drop(table.folder)
            table.folder.mkdir(parents=True, exist_ok=True)
            for _ in range(_BATCHES_BETWEEN_INDEXING):
                if rows := table.rows_after(through, _ROWS_AT_ONCE):
                    self._lance.append(table.address, through, _columns(rows, table.column))
                    through = rows[-1].number
                if len(rows) < _ROWS_AT_ONCE:
                    break
            self._lance.tidy(table.address, False)
        except Exception as error:
            if not (is_damage(error) and table.through):
                raise
            table.mark_damaged()
        else:
            table.publish(through)

    def _purge(self, tables: list[Table]) -> None:
        """A table that is small, or that LanceDB cannot rewrite for whatever reason, is deleted and made anew."""
        dead = chunks.removed(self._catalog)
        for table in tables:
            if not (table.through and table.start_of_last(MOST_READ)):
                self._reset(table)
        self._remove(tables, dead, purge=True)
        for folder in self._meaning.earlier_tables():
            self._drop(folder)
        self._index.file.purge()
        self._catalog.vacuum()
        self._meaning.wake()

    def _remove(self, tables: list[Table], dead: list[int], purge: bool) -> None:
        """Searches pass over the rows of chunks that are gone, so only a purge makes this urgent."""
        for table in tables:
            try:
                if table.through:
                    for start in range(0, len(dead), _ROWS_AT_ONCE):
                        self._lance.delete(table.address, dead[start : start + _ROWS_AT_ONCE])
                    self._lance.tidy(table.address, purge)
                    table.publish(table.through)
            except Exception as error:
                if not (purge or is_damage(error)):
                    raise
                self._reset(table)
        self._index.file.remove(dead)
        chunks.take_off_queue(self._catalog, "dead", dead)

    def _take_over_vectors(self, model: str) -> None:
        """Releases 0.1 and 0.2 kept vectors in LanceDB alone. Those that cannot be read are embedded again."""
        generation = self._index.generation
        names = f"vectors-{derived_id('', generation, model)}", f"vectors-{derived_id('', model)}-{generation}"
        for folder in self._meaning.earlier_tables():
            with suppress(Exception):
                offset, address = 0, self._address_of(folder)
                while folder.name in names and (found := self._lance.vectors_in(address, offset, _ROWS_AT_ONCE)):
                    passages = chunks.passages(self._catalog, chunks.unembedded_among(self._catalog, list(found)))
                    self._index.file.add(passages, {passage: found[key] for key, passage in passages.items()})
                    offset += len(found)
            self._drop(folder)
        self._meaning.wake()

    def _reset(self, table: Table) -> None:
        table.publish(0)
        self._drop(table.folder)

    def _drop(self, folder: Path) -> None:
        if folder.exists():
            if self._storage.url:
                self._lance.drop(self._address_of(folder))
            shutil.rmtree(folder)

    def _address_of(self, folder: Path) -> str:
        return f"{self._storage.url}/{folder.name}" if self._storage.url else str(folder)


def _columns(rows: list[Row], content: str) -> dict[str, Any]:
    numbers, keys, projects, hosts, kinds, times, contents = map(list, zip(*rows, strict=True))
    hashes = {name: hash_of(name) for name in {*projects, *hosts, *kinds}}
    named = {"project": projects, "host": hosts, "kind": kinds}
    return {
        "number": numbers,
        "key": keys,
        **{column: [hashes[name] for name in names] for column, names in named.items()},
        "time": [float(time) for time in times],
        content: contents if content == "terms" else unpacked(contents).astype(np.float16),
    }

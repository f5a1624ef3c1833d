"""Looking chunks up by their terms or their vectors. LanceDB has most of them, and the newest are read from SQLite."""

import math
import secrets
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING, cast

from plugin_core.errors import HoldoverError
from plugin_core.search.background import Report
from plugin_core.search.index.damage import is_damage
from plugin_core.search.index.process import CannotStart, LanceProcess
from plugin_core.search.index.tables import MOST_READ, Row, Table, TextTable, VectorTable, where
from plugin_core.search.meaning import unpacked
from plugin_core.search.models.embedder import Vectors
from plugin_core.store import chunks
from plugin_core.store.catalog import ALL_CHUNKS, Catalog
from plugin_core.store.queries import Filter
from plugin_core.store.vectors import VectorFile

if TYPE_CHECKING:
    from plugin_core.search.index.lance import Lance

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75
"""Those of LanceDB's BM25, so that the newest rows can be ranked among its own."""


@dataclass(frozen=True)
class Storage:
    """Where the tables are, and how LanceDB is reached."""

    reader: "Lance"
    writer: "Lance"
    url: str = ""
    """Of an object store. Without one, the tables are beside the catalog."""
    may_write: Callable[[], bool] = lambda: True


def in_child_processes() -> Storage:
    """Two, so that no search waits for a write, and the memory that indexing takes is soon given back."""
    reader = LanceProcess(idle_seconds=300, longest_seconds=120)
    writer = LanceProcess(idle_seconds=5, longest_seconds=3_600)
    return Storage(cast("Lance", reader), cast("Lance", writer))


class Index:
    def __init__(self, catalog: Catalog, file: VectorFile, storage: Storage, report: Report) -> None:
        self.catalog, self.file, self.storage, self._report = catalog, file, storage, report
        with catalog.db.transaction():  # Chunk keys mean nothing to another catalog, so each has tables of its own.
            self.generation = catalog.mark("generation") or secrets.token_hex(4)
            catalog.set_mark("generation", self.generation)
        self.texts = TextTable(catalog, f"terms-{self.generation}", storage.url)

    @property
    def vectors(self) -> VectorTable | None:
        if not (generation := self.file.generation):
            return None
        return VectorTable(self.catalog, f"meanings-{self.generation}-{generation}", self.storage.url, self.file)

    @property
    def tables(self) -> list[Table]:
        return [self.texts, vectors] if (vectors := self.vectors) else [self.texts]

    def get_ready(self, patience: float, even_without_tables: bool = False) -> None:
        reader: object = self.storage.reader
        if isinstance(reader, LanceProcess) and (self.texts.through or even_without_tables):
            reader.start(patience)

    def by_terms(self, terms: Collection[str]) -> "Lookup":
        """Scored by BM25, with the counts of terms that LanceDB goes by, so that all the scores compare."""
        if not terms:
            return Lookup(self, None, "", [])
        table, rows = _divided(self.texts)
        wanted, texts = set(terms), [row.content.split() for row in rows]
        held = [{term: text.count(term) for term in wanted.intersection(text)} for text in texts]
        counts = Counter(chunks.frequencies(self.catalog, [ALL_CHUNKS, *terms]))
        if table:
            counts -= Counter(term for found in held for term in (ALL_CHUNKS, *found))
        rarity = {term: math.log((counts[ALL_CHUNKS] + 1) / (counts[term] + 0.5)) for term in terms}
        mean_length = sum(map(len, texts)) / max(len(texts), 1)
        scored = [
            (row, _bm25(found, rarity, len(text) / mean_length))
            for row, text, found in zip(rows, texts, held, strict=True)
            if found
        ]
        return Lookup(self, table, " ".join(terms), scored)

    def by_vector(self, vector: Vectors) -> "Lookup":
        """Scored by cosine."""
        table, rows = _divided(vectors) if (vectors := self.vectors) else (None, [])
        cosines = (unpacked([row.content for row in rows]) @ vector).tolist() if rows else []
        return Lookup(self, table, vector, list(zip(rows, cosines, strict=True)))

    def ask(self, table: Table, query: str | Vectors, filter: Filter, limit: int) -> dict[int, float]:
        """Of the rows that LanceDB has. A damaged table is marked, to be made anew."""
        try:
            return self.storage.reader.search(table.address, self.catalog.mark("tables"), query, where(filter), limit)
        except CannotStart:
            raise
        except Exception as error:
            if table.through:  # Else it was dropped meanwhile, on purpose.
                self._report("index", error)
                if not is_damage(error):
                    raise HoldoverError("The search index cannot be read. Run `holdover doctor`.") from error
                table.mark_damaged()
            return {}


class Lookup:
    """One query, to be asked under any number of filters. `newest` are the rows that `table` lacks, with scores."""

    def __init__(
        self, index: Index, table: Table | None, query: str | Vectors, newest: list[tuple[Row, float]]
    ) -> None:
        self._index, self._table, self._query, self._newest = index, table, query, newest
        self._answers: dict[Filter, tuple[int, list[int]]] = {}

    def best(self, filter: Filter, limit: int) -> list[int]:
        """Keys, best first, and of equals the newest."""
        asked_for, keys = self._answers.get(filter, (0, []))
        if asked_for < limit and filter.chunk_keys != frozenset():
            found = self._index.ask(self._table, self._query, filter, limit) if self._table else {}
            for row, score in self._newest:
                if filter.admits(row.project, row.host, row.kind, row.time) and filter.admits_chunk(row.key):
                    found[row.key] = score
            keys = [key for key, _ in sorted(found.items(), key=itemgetter(1, 0), reverse=True)]
            self._answers[filter] = limit, keys
        return keys[:limit]


def _divided(table: Table) -> tuple[Table | None, list[Row]]:
    """The table if LanceDB has any of it, and the newest of the rows that it lacks."""
    through = 0 if table.is_damaged else table.through
    return table if through else None, table.rows_after(max(through, table.start_of_last(MOST_READ)), MOST_READ)


def _bm25(counts: Mapping[str, int], rarity: Mapping[str, float], relative_length: float) -> float:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    return (_SATURATION + 1) * sum(rarity[term] * count / (count + damping) for term, count in counts.items())

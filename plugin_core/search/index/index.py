"""Looking chunks up by their terms or their vectors. LanceDB has most of them, and the newest are read from SQLite."""

import secrets
from collections.abc import Callable, Mapping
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
from plugin_core.store.catalog import Catalog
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

    def by_terms(self, rarity: Mapping[str, float]) -> "Lookup":
        """Scored by BM25. `rarity` is each term's inverse document frequency."""

        def scores(rows: list[Row]) -> list[float | None]:
            texts = [row.content.split() for row in rows]
            per_term = _SATURATION * _LENGTH_EFFECT * len(texts) / (sum(map(len, texts)) or 1)
            return [_bm25(terms, rarity, per_term) if not rarity.keys().isdisjoint(terms) else None for terms in texts]

        return Lookup(self, self.texts if rarity else None, " ".join(rarity), scores)

    def by_vector(self, vector: Vectors) -> "Lookup":
        """Scored by cosine."""

        def scores(rows: list[Row]) -> list[float | None]:
            return list((unpacked([row.content for row in rows]) @ vector).tolist())

        return Lookup(self, self.vectors, vector, scores)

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
    """One query, to be asked under any number of filters."""

    def __init__(
        self, index: Index, table: Table | None, query: str | Vectors, scores: Callable[[list[Row]], list[float | None]]
    ) -> None:
        self._index, self._query = index, query
        through = table.through if table and not table.is_damaged else 0
        self._indexed = table if through else None
        rows = table.rows_after(max(through, table.start_of_last(MOST_READ)), MOST_READ) if table else []
        scored = zip(rows, scores(rows) if rows else [], strict=True)
        self._newest = [(row, score) for row, score in scored if score is not None]
        self._answers: dict[Filter, tuple[int, list[int]]] = {}

    def best(self, filter: Filter, limit: int) -> list[int]:
        """Keys, best first, and of equals the newest."""
        asked_for, keys = self._answers.get(filter, (0, []))
        if asked_for < limit and filter.chunk_keys != frozenset():
            found = self._index.ask(self._indexed, self._query, filter, limit) if self._indexed else {}
            for row, score in self._newest:
                if filter.admits(row.project, row.host, row.kind, row.time) and filter.admits_chunk(row.key):
                    found[row.key] = score
            keys = [key for key, _ in sorted(found.items(), key=itemgetter(1, 0), reverse=True)]
            self._answers[filter] = limit, keys
        return keys[:limit]


def _bm25(terms: list[str], rarity: Mapping[str, float], damping_per_term: float) -> float:
    damping = _SATURATION * (1 - _LENGTH_EFFECT) + damping_per_term * len(terms)
    counts = {term: terms.count(term) for term in rarity.keys() & terms}
    return (_SATURATION + 1) * sum(rarity[term] * count / (count + damping) for term, count in counts.items())

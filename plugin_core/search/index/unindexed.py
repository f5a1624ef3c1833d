"""The rows that a table's index does not cover: the newest, and all the vectors of a small store.

They are searched in memory, because LanceDB takes longer over a few small files than over all of its index.
"""

import hashlib
import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plugin_core.search.models.embedder import Vectors
from plugin_core.store.queries import Filter

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75
"""Those of LanceDB's BM25, so that these rows can be ranked among its own."""


class Words(NamedTuple):
    """A query, with what BM25 needs to know of all the other texts."""

    frequencies: Mapping[str, int]
    """How many texts hold each term."""
    texts: int
    mean_length: float


class Batch(ABC):
    """The rows of an Arrow table."""

    def __init__(self, data: Any) -> None:
        self._columns = {name: data[name].to_numpy().copy() for name in ("key", "project", "host", "kind", "time")}

    @abstractmethod
    def scores(self, query: Any) -> NDArray[Any]:
        """One for each row. Higher is better, and minus infinity is no match."""

    def best(self, query: Any, filter: Filter, most: int, least: float) -> dict[int, float]:
        scores = self.scores(query)
        if not len(rows := np.flatnonzero(scores > least)):
            return {}
        rows = rows[self._admitted(rows, filter)]
        rows = rows[np.argsort(scores[rows], kind="stable")[-most:]]
        return dict(zip(self._columns["key"][rows].tolist(), scores[rows].tolist(), strict=True))

    def _admitted(self, rows: NDArray[np.intp], filter: Filter) -> NDArray[np.bool_]:
        times, admitted = self._columns["time"][rows], np.ones(len(rows), bool)
        for column, names in (("project", filter.projects), ("host", filter.hosts), ("kind", filter.kinds)):
            if names:
                admitted &= (codes_of(names) == self._columns[column][rows]).any(axis=0)
        if filter.since is not None:
            admitted &= times >= filter.since
        if filter.until is not None:
            admitted &= times < filter.until
        if filter.chunk_keys is not None:
            admitted &= np.isin(self._columns["key"][rows], list(filter.chunk_keys))
        return admitted


class Texts(Batch):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self._counts: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        for number, terms in enumerate(map(str.split, data["terms"].to_pylist())):
            for term, count in Counter(terms).items():
                self._counts[term].append((number, count, len(terms)))

    def holding(self, term: str) -> int:
        return len(self._counts.get(term, ()))

    def scores(self, query: Words) -> NDArray[Any]:
        sums: dict[int, float] = defaultdict(float)
        least, per_term = _SATURATION * (1 - _LENGTH_EFFECT), _SATURATION * _LENGTH_EFFECT / query.mean_length
        for term in query.frequencies.keys() & self._counts.keys():
            holding = query.frequencies[term]
            weight = (_SATURATION + 1) * math.log(1 + (max(query.texts - holding, 0) + 0.5) / (holding + 0.5))
            for number, count, length in self._counts[term]:
                sums[number] += weight * count / (count + least + per_term * length)
        scores = np.full(len(self._columns["key"]), -np.inf, np.float32)
        scores[list(sums)] = list(sums.values())
        return scores


class Meanings(Batch):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        pieces = [piece.flatten().to_numpy() for piece in data["vector"].chunks]
        self._matrix = np.concatenate(pieces, dtype=np.float32).reshape(len(data), -1)

    def scores(self, query: Vectors) -> NDArray[Any]:
        return self._matrix @ query


def best_of(indexed: dict[int, float], batches: list[Batch], query: Any, filter: Filter, most: int) -> dict[int, float]:
    """Scores by key, best first, and of equals the newest."""
    least, found = min(indexed.values()) if len(indexed) >= most else -math.inf, dict(indexed)
    for batch in batches:
        found |= batch.best(query, filter, most, least)
    return dict(sorted(found.items(), key=itemgetter(1, 0), reverse=True)[:most])


def code_of(name: str) -> int:
    """Names are stored and filtered as numbers, so no quote in one can reach a query."""
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest())


@lru_cache(maxsize=256)
def codes_of(names: tuple[str, ...]) -> NDArray[np.int64]:
    """One to a row."""
    return np.array([[code_of(name)] for name in names], np.int64)

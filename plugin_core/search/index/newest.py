"""A table's newest rows, which its index does not cover yet.

They are searched in memory, because LanceDB takes longer over a few small files than over all of its index.
"""

import hashlib
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from plugin_core.search.models.embedder import Vectors
from plugin_core.store.queries import Filter

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75
"""Those of LanceDB's BM25, so that these rows can be ranked among its own."""


class CodedRow(NamedTuple):
    key: int
    project: int
    host: int
    kind: int
    time: float


class Words(NamedTuple):
    """A query, with what BM25 needs to know of all the other texts."""

    frequencies: Mapping[str, int]
    """How many texts hold each term."""
    texts: int
    mean_length: float


class Batch(Protocol):
    rows: list[CodedRow]

    def scores(self, query: Any) -> Iterable[tuple[int, float]]:
        """By the row's number. Higher is better."""


class Texts:
    def __init__(self, data: Any) -> None:
        self.rows = _rows_of(data)
        self._counts: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        for number, terms in enumerate(map(str.split, data["terms"].to_pylist())):
            for term, count in Counter(terms).items():
                self._counts[term].append((number, count, len(terms)))

    def holding(self, term: str) -> int:
        return len(self._counts.get(term, ()))

    def scores(self, query: Words) -> Iterable[tuple[int, float]]:
        scores: dict[int, float] = defaultdict(float)
        least, per_term = _SATURATION * (1 - _LENGTH_EFFECT), _SATURATION * _LENGTH_EFFECT / query.mean_length
        for term, holding in query.frequencies.items():
            weight = (_SATURATION + 1) * math.log(1 + (max(query.texts - holding, 0) + 0.5) / (holding + 0.5))
            for number, count, length in self._counts.get(term, ()):
                scores[number] += weight * count / (count + least + per_term * length)
        return scores.items()


class Meanings:
    def __init__(self, data: Any) -> None:
        self.rows = _rows_of(data)
        flat = data["vector"].combine_chunks().flatten().to_numpy()
        self._matrix = flat.astype(np.float32).reshape(len(self.rows), -1)

    def scores(self, query: Vectors) -> Iterable[tuple[int, float]]:
        return enumerate((self._matrix @ query).tolist())


def best_of(indexed: dict[int, float], batches: list[Batch], query: Any, filter: Filter, most: int) -> dict[int, float]:
    """Scores by key, best first, and of equals the newest."""
    least = min(indexed.values()) if len(indexed) >= most else -np.inf
    admits = _test_for(filter)

    def contenders() -> Iterator[tuple[int, float]]:
        for batch in batches:
            for number, score in batch.scores(query):
                if score >= least and admits(row := batch.rows[number]):
                    yield row.key, score

    return dict(heapq.nlargest(most, (indexed | dict(contenders())).items(), key=lambda pair: pair[::-1]))


def code_of(name: str) -> int:
    """Names are stored and filtered as numbers, so no quote in one can reach a query."""
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest())


@lru_cache(maxsize=256)
def codes_of(names: tuple[str, ...]) -> list[int]:
    return [code_of(name) for name in names]


def _test_for(filter: Filter) -> Callable[[CodedRow], bool]:
    projects, hosts, kinds = map(codes_of, (filter.projects, filter.hosts, filter.kinds))
    return lambda row: (
        (not projects or row.project in projects)
        and (not hosts or row.host in hosts)
        and (not kinds or row.kind in kinds)
        and filter.admits_time(row.time)
        and filter.admits_chunk(row.key)
    )


def _rows_of(data: Any) -> list[CodedRow]:
    return list(map(CodedRow, *(data[name].to_pylist() for name in CodedRow._fields)))

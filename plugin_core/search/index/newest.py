"""A table's newest rows, which its index does not cover yet.

They are searched in memory, because LanceDB takes longer over a few small files than over all of its index.
"""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from plugin_core.search.models.embedder import Vectors
from plugin_core.store.queries import Filter

# LanceDB's BM25, so that these rows can be ranked among its own. It does not tell the mean length of its texts.
_SATURATION, _LENGTH_EFFECT, _MEAN_TERMS = 1.2, 0.75, 25


class CodedRow(NamedTuple):
    key: int
    project: int
    host: int
    kind: int
    time: float


class Batch(Protocol):
    rows: list[CodedRow]

    def scores(self, query: Any) -> Iterable[tuple[int, float]]:
        """By the row's number. Higher is better."""


class Texts:
    def __init__(self, data: Any) -> None:
        self.rows = _rows_of(data)
        self._weights: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, terms in enumerate(map(str.split, data["terms"].to_pylist())):
            damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(terms) / _MEAN_TERMS)
            for term, count in Counter(terms).items():
                self._weights[term].append((number, count * (_SATURATION + 1) / (count + damping)))

    def scores(self, query: Mapping[str, float]) -> Iterable[tuple[int, float]]:
        scores: dict[int, float] = defaultdict(float)
        for term, rarity in query.items():
            for number, weight in self._weights.get(term, ()):
                scores[number] += rarity * weight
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

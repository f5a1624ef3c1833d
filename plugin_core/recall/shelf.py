"""The shelf: a project's notes and latest exchanges as arrays, so that a prompt is held against them all at once.

It is the only thing that a prompt searches, and its size is bounded. So a prompt costs the same however much is stored.
"""

import math
import threading
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plugin_core.language.specificity import WEIGHTS
from plugin_core.projects import Project
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.embedder import Vectors
from plugin_core.store import shelving
from plugin_core.store.catalog import Catalog
from plugin_core.store.chunks import LONGEST_WITH_LEAD_IN
from plugin_core.store.digests import code_of
from plugin_core.store.shelving import Row

Array = NDArray[Any]
Names = tuple[str, ...]

MOST_EXCHANGES, MOST_NOTE_CHUNKS = 2_000, 20_000
_IMAGINED_SESSIONS = 10
"""Added to every project, or in one of three sessions a word that two of them share would count as common."""
_MOST_PROBED = 100
_WEIGHTS = np.array(WEIGHTS)


class Probe(NamedTuple):
    """What is looked for: codes, and their weights as a vector of length 1."""

    codes: Array
    weights: Array


class Bags:
    """Bags of words or files, turned inside out: for each code, the bags that hold it. Scores are TF-IDF cosines."""

    def __init__(self, bags: Sequence[bytes], groups: "Bags | None" = None) -> None:
        """A code's rarity goes by how many of `groups` hold it, or else of these bags."""
        self._size, self._groups = len(bags), groups
        owners = np.repeat(np.arange(self._size, dtype=np.uint64), [len(bag) // 4 for bag in bags])
        pairs, counts = np.unique(codes_in(bags).astype(np.uint64) << np.uint64(32) | owners, return_counts=True)
        codes, self._owners = (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.uint32)
        firsts = np.flatnonzero(np.diff(codes, prepend=codes[:1] + 1))
        self._codes, self._starts = codes[firsts], np.append(firsts, len(codes))
        weights = _damped(counts) * np.repeat(self.rarity(self._codes), np.diff(self._starts))
        lengths = np.sqrt(np.bincount(self._owners, weights**2, self._size))
        self._weights = (weights / np.maximum(lengths, 1e-9)[self._owners]).astype(np.float32)

    def rarity(self, codes: Array) -> Array:
        """1 for what is specific and occurs nowhere, and near 0 for what is everywhere."""
        groups = self._groups or self
        total = groups._size + _IMAGINED_SESSIONS
        return np.asarray(_WEIGHTS[codes & 3] * np.log(total / (groups.holding(codes) + 1)) / math.log(total))

    def probe(self, codes: Array) -> Probe:
        """Its weightiest codes. One may come several times."""
        codes, counts = np.unique(codes, return_counts=True)
        weights = _damped(counts) * self.rarity(codes)
        kept = np.argsort(-weights, kind="stable")[:_MOST_PROBED]
        return Probe(codes[kept], weights[kept] / max(math.hypot(*weights[kept].tolist()), 1e-9))

    def cosines(self, probe: Probe) -> Array:
        places, holding = self._places(probe.codes)
        return np.bincount(self._owners[places], self._weights[places] * np.repeat(probe.weights, holding), self._size)

    def shared(self, codes: Array) -> Array:
        """For each bag, the summed rarity of those of these distinct codes that it holds."""
        places, holding = self._places(codes)
        return np.bincount(self._owners[places], np.repeat(self.rarity(codes), holding), self._size)

    def holding(self, codes: Array) -> Array:
        return self._spans(codes)[1]

    def _spans(self, codes: Array) -> tuple[Array, Array]:
        starts = self._starts[np.searchsorted(self._codes, codes)]
        return starts, self._starts[np.searchsorted(self._codes, codes, "right")] - starts

    def _places(self, codes: Array) -> tuple[Array, Array]:
        starts, holding = self._spans(codes)
        return np.arange(holding.sum()) + np.repeat(starts - np.cumsum(holding) + holding, holding), holding


class Shelf:
    """Each array has a value for each row: first the exchanges, session by session in the order said, then the notes.

    Rows are in groups. A session's exchanges are one group, and so are a note's chunks.
    """

    def __init__(self, rows: Sequence[Row], vectors: dict[int, Vectors]) -> None:
        self.rows = rows = sorted(rows, key=lambda row: (row.is_note, _group_of(row), row.position))
        digests = [row.digest for row in rows]
        groups = [list(group) for _, group in groupby(rows, _group_of)]
        self.group_sizes = np.array([len(group) for group in groups], int)
        self.group = np.repeat(np.arange(len(groups)), self.group_sizes)
        self.session = np.array([row.session for row in rows], int)
        self.time = np.array([digest.time for digest in digests], float)
        self.branch = np.array([hash(digest.branch) for digest in digests], int)
        self.is_note = np.array([row.is_note for row in rows], bool)
        self.is_lesson = np.array([row.is_lesson for row in rows], bool)
        self.is_chore = np.array([digest.is_chore for digest in digests], bool)
        self.is_statement = np.array([digest.is_statement for digest in digests], bool)
        self.first_chunk = np.array([digest.request for digest in digests], int)
        """The key of a request's, or of a note's one."""
        is_short = np.array([0 < digest.request_length < LONGEST_WITH_LEAD_IN for digest in digests], bool)
        self.has_lead_in = is_short & (np.diff(self.group, prepend=-1) == 0)
        """Its request was embedded with the end of the message before it."""
        sessions = {group[0].session: number for number, group in enumerate(groups) if not group[0].is_note}
        self.origin = np.array([sessions.get(row.session, own) for row, own in zip(rows, self.group, strict=True)], int)
        """The group of the session that it comes from, or if that is not on the shelf, its own."""

        self.group_words = Bags([b"".join(row.digest.words for row in group) for group in groups])
        self.group_files = Bags([b"".join(row.digest.files for row in group) for group in groups])
        self.words = Bags([digest.words for digest in digests], self.group_words)

        chunks = codes_in([digest.chunks for digest in digests])
        has_vector = np.array([key in vectors for key in chunks.tolist()], bool)
        self._chunks = chunks[has_vector]
        self._chunk_rows = np.repeat(np.arange(len(rows)), [len(each.chunks) // 4 for each in digests])[has_vector]
        self._is_first = self._chunks == self.first_chunk[self._chunk_rows]
        self._vectors = np.array([vectors[key] for key in self._chunks.tolist()], np.float32)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_full(self) -> bool:
        """Whether the project may have older exchanges than these."""
        return int(np.count_nonzero(~self.is_note)) >= MOST_EXCHANGES

    def row_of(self, id: str) -> int | None:
        return next((number for number, row in enumerate(self.rows) if row.digest.id == id), None)

    def vectors(self) -> dict[int, Vectors]:
        return dict(zip(self._chunks.tolist(), self._vectors, strict=True))

    def closeness(self, vector: Vectors | None) -> tuple[Array, Array]:
        """The cosine of each row's first chunk, and the best of its others. NaN where there is no vector."""
        first, others = np.full((2, len(self)), np.nan)
        if vector is not None and self._vectors.shape[1:] == vector.shape:
            cosines = (self._vectors @ vector).astype(float)
            first[self._chunk_rows[self._is_first]] = cosines[self._is_first]
            np.fmax.at(others, self._chunk_rows[~self._is_first], cosines[~self._is_first])
        return first, others

    def best_by_group(self, values: Array) -> Array:
        return np.maximum.reduceat(values, np.cumsum(self.group_sizes) - self.group_sizes) if len(self) else values


class _Kept(NamedTuple):
    shelf: Shelf
    revision: object
    model: str


class Shelves:
    """Those of the projects that were asked about last. Each is made anew from the rows that have changed."""

    def __init__(self, catalog: Catalog, meaning: Meaning, most_rows: int) -> None:
        self._catalog, self._meaning, self._most_rows = catalog, meaning, most_rows
        self._kept: dict[tuple[Names, Names, Names], _Kept] = {}
        self._lock = threading.Lock()

    def of(self, project: Project) -> Shelf:
        name = project.names, project.scope, project.workspace_names
        with self._lock:
            kept = self._up_to_date(self._kept.pop(name, None), *name)
            while (
                self._kept and len(kept.shelf) + sum(len(each.shelf) for each in self._kept.values()) > self._most_rows
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[name] = kept
            return kept.shelf

    def refresh(self) -> None:
        """Ahead of the next prompt, which would otherwise wait for it."""
        for name in list(self._kept)[-2:]:
            with self._lock:
                if name in self._kept:
                    self._kept[name] = self._up_to_date(self._kept[name], *name)

    def _up_to_date(self, kept: _Kept | None, names: Names, scope: Names, workspace: Names) -> _Kept:
        catalog, meaning = self._catalog, self._meaning
        model = meaning.embedder.name if meaning.embedder else ""
        revision = catalog.revision(), shelving.newest_exchange(catalog), meaning.revision
        if kept and (kept.revision, kept.model) == (revision, model):
            return kept
        keys = {*shelving.latest_exchanges(catalog, names, MOST_EXCHANGES)}
        keys.update(shelving.latest_notes(catalog, scope, workspace, MOST_NOTE_CHUNKS))
        known = {row.key: row for row in kept.shelf.rows} if kept else {}
        rows = [known[key] for key in keys & known.keys()] + shelving.rows(catalog, keys - known.keys())
        vectors = kept.shelf.vectors() if kept and kept.model == model else {}
        new = meaning.of_chunks(set(codes_in([row.digest.chunks for row in rows]).tolist()) - vectors.keys())
        is_unchanged = kept and kept.model == model and keys == known.keys() and not new
        return _Kept(kept.shelf if kept and is_unchanged else Shelf(rows, vectors | new), revision, model)


def codes_of(terms: Iterable[str]) -> Array:
    return np.fromiter(map(code_of, terms), np.uint32)


def codes_in(bags: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join(bags), np.uint32)


def _group_of(row: Row) -> int | str:
    return row.digest.id if row.is_note else row.session


def _damped(counts: Array) -> Array:
    """A term's second occurrence says less than its first."""
    return np.asarray(1 + np.log(counts))

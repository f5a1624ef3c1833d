"""The chunks that a search weighs: what the indexes found, and their neighbours in conversation."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from plugin_core.language.specificity import is_character_pair
from plugin_core.language.terms import terms_of
from plugin_core.records import Message, Note
from plugin_core.store import chunks
from plugin_core.store.catalog import ALL_CHUNKS, CHUNK_CHARACTERS, PLACES_PER_SESSION, Catalog
from plugin_core.store.links import edges_of
from plugin_core.store.queries import Filter
from plugin_core.store.standing import PROVENANCE, corrected_edges
from plugin_core.util.text import clip

_MOST_TERMS = 32
_LINKS_FOLLOWED_FROM = 3
_MOST_LINKED = 50
_IMAGINED_CHUNKS = 50
"""Added to every store, or in one of three notes a word that two of them share would count as common."""
_TERMS_LOOKED_UP = 2_000

GIST_CHARACTERS = 500
_LINE_CHARACTERS = 250
_MOST_LINES = 400


@dataclass(frozen=True)
class Terms:
    """A query's terms that occur in the store, each with its rarity (BM25's inverse document frequency)."""

    rarity: dict[str, float]
    unknown: set[str]
    """Its terms that occur nowhere."""
    rarest: float
    """The rarity of a term that occurs once."""


@dataclass(slots=True, eq=False)
class Candidate:
    key: int
    id: str
    kind: str
    role: str
    speaker: str
    project: str
    host: str
    time: float
    place: int | None
    start: int
    stop: int
    terms: list[str]
    matches: dict[str, int]
    """How often each of the query's terms occurs here."""
    is_commentary: bool = False
    """The agent said it in passing, as in "Now let me run the tests"."""
    similarity: float | None = None
    """Cosine, on the default model's scale. None if it has no vector, or was not among the nearest."""
    context_matches: dict[str, float] = field(default_factory=dict)
    """The query's terms here or close by, each weighted by its distance."""
    in_period: bool = False
    """It dates from the time that the query names."""
    linked: float = 0.0
    """The strength of the best match that links to it, or that it links to."""
    score: float = 0.0

    @property
    def is_note(self) -> bool:
        return self.kind != Message.kind

    @property
    def session(self) -> int | None:
        return None if self.place is None else self.place // PLACES_PER_SESSION

    def standing_in_for(self, note: Note) -> "Candidate":
        """This match's evidence, credited to the note that superseded it."""
        return replace(
            self, id=note.id, kind=note.kind, place=None, start=0, stop=CHUNK_CHARACTERS, is_commentary=False
        )


@dataclass(frozen=True)
class Ranked:
    candidates: list[Candidate]
    """Best first."""
    terms: Terms
    by_meaning: bool
    """False when there were only keywords to go by."""


def query_terms(catalog: Catalog, text: str) -> Terms:
    """Of a long paste, only the rarest terms: its error code and file names, not its boilerplate."""
    wanted = list(dict.fromkeys(terms_of(text)))
    if len(wanted) == len(text.strip()) == 1 and is_character_pair(wanted[0]):
        # A word of one character is indexed only as part of pairs.
        wanted += chunks.pairs_holding(catalog, wanted[0], _MOST_TERMS - 1)
    if len(wanted) > _TERMS_LOOKED_UP:
        wanted = wanted[: _TERMS_LOOKED_UP // 2] + wanted[-_TERMS_LOOKED_UP // 2 :]
    counts = chunks.frequencies(catalog, [ALL_CHUNKS, *wanted])
    total = counts.pop(ALL_CHUNKS, 0) + _IMAGINED_CHUNKS

    def rarity(count: int) -> float:
        return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))

    kept = sorted(counts, key=counts.__getitem__)[:_MOST_TERMS]
    return Terms({term: rarity(counts[term]) for term in kept}, set(wanted) - set(counts), rarity(1))


def load(catalog: Catalog, keys: Iterable[int], terms: Terms, filter: Filter) -> list[Candidate]:
    """The filter is applied again here, so that not even a stale index row can cross from one project to another."""
    return _admitted(chunks.candidates(catalog, "chunks.key", keys), terms, filter)


class Pool:
    """Hits and their neighbours, each read once."""

    def __init__(self, catalog: Catalog, terms: Terms, filter: Filter, reach: int) -> None:
        self._catalog, self._terms, self._filter, self._steps = catalog, terms, filter, range(-reach, reach + 1)
        self._by_key: dict[int, Candidate] = {}

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._by_key.values())

    def add(self, keys: list[int]) -> None:
        self._read("chunks.key", set(keys) - self._by_key.keys())
        places = {hit.place for key in keys if (hit := self._by_key.get(key)) and hit.place}
        beside = {place + step for place in places for step in self._steps}
        self._read("place", beside - {each.place for each in self._by_key.values()})

    def _read(self, by: Literal["chunks.key", "place"], values: Iterable[object]) -> None:
        for each in _admitted(chunks.candidates(self._catalog, by, values), self._terms, self._filter):
            self._by_key[each.key] = each


def follow_links(catalog: Catalog, ranked: list[Candidate], terms: Terms, filter: Filter) -> bool:
    """Mark the notes that the best notes are linked with, and add to `ranked` those that it lacks."""
    best = {
        candidate.id: candidate.score / ranked[0].score
        for candidate in reversed(ranked[:_LINKS_FOLLOWED_FROM])
        if candidate.is_note and candidate.matches
    }
    strength: dict[str, float] = {}
    # A superseded note gains from its links as well, since its correction takes its score.
    edges = [*edges_of(catalog, best), *corrected_edges(catalog, best, filter.admits_project)] if best else []
    for edge in edges:
        for here, there in ((edge.source, edge.target), (edge.target, edge.source)):
            if here in best and edge.relation not in PROVENANCE:
                strength[there] = max(strength.get(there, 0.0), best[here])
    missing = list(strength.keys() - {candidate.id for candidate in ranked})[:_MOST_LINKED]
    ranked += _admitted(chunks.candidates(catalog, "id", missing), terms, filter) if missing else []
    for candidate in ranked:
        candidate.linked = strength.get(candidate.id, 0.0)
    return bool(strength)


def _admitted(rows: list[Any], terms: Terms, filter: Filter) -> list[Candidate]:
    wanted = set(terms.rarity)
    candidates = []
    for key, id, kind, role, speaker, project, host, time, place, start, stop, is_commentary, text in rows:
        if filter.admits(project, host, kind, time) and filter.admits_chunk(key):
            held = text.split()
            matches = {term: held.count(term) for term in wanted.intersection(held)}
            chunk = (key, id, kind, role, speaker, project, host, time, place, start, stop)
            candidates.append(Candidate(*chunk, held, matches, bool(is_commentary)))
    return candidates


def gist(text: str, rarity: Mapping[str, float]) -> str:
    """Of a pasted log, the few lines that hold the rarest terms that the store knows, in their own order."""
    if len(text) <= GIST_CHARACTERS:
        return text
    lines = list(dict.fromkeys(filter(None, map(str.strip, text.replace(". ", ".\n").splitlines()))))
    if len(lines) > _MOST_LINES:
        lines = lines[: _MOST_LINES // 2] + lines[-_MOST_LINES // 2 :]
    held = {line: rarity.keys() & terms_of(line[: _LINE_CHARACTERS * 2]) for line in lines}
    held = {line: found for line, found in held.items() if found}
    chosen, room = set(), GIST_CHARACTERS
    while held and room > 0:
        best = max(held, key=lambda line: sum(rarity[term] for term in held[line]))
        chosen.add(best)
        room -= min(len(best), _LINE_CHARACTERS)
        covered = held[best]
        held = {line: left for line, found in held.items() if (left := found - covered)}
    return " ".join(clip(line, _LINE_CHARACTERS) for line in lines if line in chosen) or text[:GIST_CHARACTERS]

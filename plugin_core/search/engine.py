"""Search: ask the text and vector indexes, bring in neighbours, and rank."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeVar

from plugin_core.errors import HoldoverError
from plugin_core.language.periods import Period, period_in
from plugin_core.records import KINDS, Message
from plugin_core.search import candidates, ranking
from plugin_core.search.candidates import Candidate, Ranked, Terms, gist
from plugin_core.search.index.index import VECTORS_AT_ONCE, Index
from plugin_core.search.index.tables import Table
from plugin_core.search.index.upkeep import Upkeep
from plugin_core.search.models.embedder import Embedder, Vectors
from plugin_core.search.models.scale import Scale, scale_of
from plugin_core.search.query import Query
from plugin_core.store import chunks, queries
from plugin_core.store.chunks import passages
from plugin_core.store.queries import Filter
from plugin_core.store.store import Store
from plugin_core.util.times import now

T = TypeVar("T")

_FEW_ENOUGH_TO_ADD_NOW = 1_000
_PATIENCE_SECONDS = 0.25
_NOTES_WEIGHED = 20
_WORDS_FOLLOWED, _CHUNKS_FOLLOWED = 20, 60
_NOTES_EMBEDDED_ON_THE_SPOT = 8
_BEST_EMBEDDED_ON_THE_SPOT = 2
_NOTES_IN_BULK = 100
_MOST_LISTED = 1_000
_WIDENINGS = (3, 25)
_SEARCHES_AT_ONCE = 32
_SOON_PURGED = 50_000


@dataclass(frozen=True)
class _Unembedded:
    """The chunks that waited for a vector when a search began.

    They are listed before the vectors are searched, or one that got its vector in between would be missed by both.
    """

    notes: list[int] | None
    """None if there are many. Those came in bulk, so the newest of them are no likelier to matter than the rest."""
    next_in_line: list[int]


class Engine:
    def __init__(self, store: Store, report: Callable[[str, BaseException], None], index: Index | None = None) -> None:
        self.store = store
        self.index = index or Index(store.catalog)
        self.upkeep = Upkeep(self.index, store.right_of_way, report)
        self._report = report
        self.scale = Scale()
        self._helper = ThreadPoolExecutor(_SEARCHES_AT_ONCE, "meaning")

    def use(self, embedder: Embedder) -> None:
        self.scale = scale_of(embedder, self.store.catalog)
        self.index.use_model(embedder.name)
        self.upkeep.embedder = embedder
        self.upkeep.wake()

    def search(self, query: Query) -> Ranked:
        catalog = self.store.catalog
        with self.store.right_of_way.taken():
            self._catch_up()
            period = period_in(query.text[:2_000], now())
            terms = candidates.query_terms(catalog, query.text)
            filters = _filters(query, period)
            unembedded = self._unembedded()
            # The model and LanceDB let go of the interpreter's lock, so the keywords' chunks are read meanwhile.
            meaning = self._helper.submit(self._by_meaning, gist(query.text, terms), filters, query.breadth)
            pool = candidates.Pool(catalog, terms, query.filter, ranking.REACH)
            pool.add(self._by_keyword(terms, filters, query.breadth))
            vector, cosines = meaning.result()
            notes = {} if vector is None else self.index.nearest_notes(vector)
            pool.add([*cosines, *self._notes_to_weigh(notes, query.filter, unembedded)])

            found = pool.candidates
            for each in found:
                if (cosine := notes.get(each.key, cosines.get(each.key))) is not None:
                    each.similarity = self.scale(cosine)
            ranked = ranking.rank(found, query, terms, period)
            embedded = vector is not None and self._embed_stragglers(ranked, vector, unembedded)
            if candidates.follow_links(catalog, ranked, terms, query.filter) or embedded:
                ranked = ranking.rank(ranked, query, terms, period)
        return Ranked(ranked, terms, vector is not None, self.scale.foreign_bias)

    def search_in_full(self, query: Query) -> Ranked:
        """For a person's search: it keeps to every limit of the filter, and goes on to the weaker keyword matches."""
        catalog = self.store.catalog
        query = replace(query, filter=queries.for_indexes(catalog, query.filter))
        best = self.search(query)
        with self.store.right_of_way.taken():
            keys = set(self._with_words(best.terms.frequencies, query.filter, _MOST_LISTED))
            rest = candidates.load(
                catalog, sorted(keys - {each.key for each in best.candidates}), best.terms, query.filter
            )
            # They are scored beside copies of the best, whose own scores do not depend on how far the list goes.
            ranking.rank([*map(copy, best.candidates), *rest], query, best.terms, period_in(query.text[:2_000], now()))
        return replace(best, candidates=sorted([*best.candidates, *rest], key=lambda each: -each.score))

    def holding(self, weights: dict[str, float], filter: Filter) -> list[Candidate]:
        """The chunks with most of these terms, best first. Much cheaper than a search.

        The index takes long over dates, so the filter's are applied afterwards, and weak matches may be missed.
        """
        catalog, texts = self.store.catalog, self.index.texts
        words = chunks.frequencies(catalog, sorted(weights, key=weights.__getitem__)[-_WORDS_FOLLOWED:])
        search = partial(texts.search, words, replace(filter, since=None, until=None), _CHUNKS_FOLLOWED)
        rank = {key: number for number, key in enumerate(self._guarded(texts, search, list[int]()))}
        return sorted(candidates.load(catalog, rank, Terms({}, set(), [], 1.0), filter), key=lambda hit: rank[hit.key])

    def similar_notes(self, text: str, scope: tuple[str, ...]) -> list[Candidate]:
        """One chunk for each note, closest in meaning first."""
        found = self.search(Query(text, Filter(scope, kinds=KINDS))).candidates
        closest = sorted((each for each in found if each.similarity), key=lambda each: each.similarity or 0)
        return sorted({each.id: each for each in closest}.values(), key=lambda each: -(each.similarity or 0))

    def await_texts(self, seconds: float) -> None:
        """For a person's search, which unlike a prompt can wait for a backlog."""
        self.store.refresh_notes()
        self._await(lambda: not self.index.texts_waiting(), seconds)

    def await_note_vectors(self, seconds: float) -> None:
        self._await(lambda: not chunks.unembedded_notes(self.store.catalog, 1), seconds)

    def await_purge(self, seconds: float) -> bool:
        """Whether the index's files have been rewritten. On a large store that takes long, and goes on unwatched."""
        catalog = self.store.catalog
        self._await(lambda: not catalog.mark("purge"), seconds if chunks.count(catalog) <= _SOON_PURGED else 0)
        return not catalog.mark("purge")

    def _await(self, done: Callable[[], bool], seconds: float) -> None:
        if not done():
            self.upkeep.wake()
            deadline = time.monotonic() + seconds
            while not done() and time.monotonic() < deadline and not self.upkeep.wait(0.005):
                pass

    def _catch_up(self) -> None:
        """What was written a moment ago is found now. A large backlog is left to the background."""
        if not self.store.is_reading_many and (waiting := self.index.texts_waiting()):
            if waiting <= _FEW_ENOUGH_TO_ADD_NOW:
                self._guarded(self.index.texts, lambda: self.index.add_texts(_PATIENCE_SECONDS), False)
            self.upkeep.wake()

    def _embed(self, text: str) -> Vectors | None:
        try:
            return self.upkeep.embedder.query(text) if self.upkeep.embedder else None
        except HoldoverError as error:
            self._report("model", error)
            return None

    def _by_keyword(self, terms: Terms, filters: list[Filter], breadth: int) -> list[int]:
        keys = [key for filter in filters for key in self._with_words(terms.frequencies, filter, breadth)]
        if filters[0].kinds:
            return keys
        asked = terms.frequencies, replace(filters[0], kinds=KINDS), _NOTES_WEIGHED
        notes = self.index.notes_with_words(*asked)
        return keys + (self._with_words(*asked) if notes is None else notes)

    def _with_words(self, frequencies: dict[str, int], filter: Filter, breadth: int) -> list[int]:
        """The best keys, and as many more as commentary has taken the place of.

        The index cannot leave it out, since a reply may become commentary after it has been indexed.
        """
        texts = self.index.texts
        for times in _WIDENINGS:
            keys: list[int] = self._guarded(texts, partial(texts.search, frequencies, filter, breadth * times), [])
            commentary = chunks.commentary_among(self.store.catalog, keys)
            if len(keys) - len(commentary) >= breadth or len(keys) < breadth * times:
                break
        others = [key for key in keys if key not in commentary]
        return list(dict.fromkeys([*keys[:breadth], *others[:breadth]]))

    def _by_meaning(self, text: str, filters: list[Filter], breadth: int) -> tuple[Vectors | None, dict[int, float]]:
        """Its vector, and the cosines of the nearest chunks."""
        cosines: dict[int, float] = {}
        if (vector := self._embed(text)) is not None and (vectors := self.index.vectors) is not None:
            for filter in filters:
                nearest = partial(self.index.nearest_history, vector, filter, breadth)
                cosines |= self._guarded(vectors, nearest, dict[int, float]())
        return vector, cosines

    def _notes_to_weigh(self, cosines: dict[int, float], filter: Filter, unembedded: _Unembedded) -> list[int]:
        """The nearest notes that the filter admits, and those too new to have a vector."""
        if filter.kinds == (Message.kind,) or not self.upkeep.embedder:
            return []
        rows = chunks.index_rows(self.store.catalog, islice((key for key in cosines if filter.admits_chunk(key)), 300))
        admitted = {key for key, *row, _ in rows if filter.admits(*row)}
        nearest = list(islice((key for key in cosines if key in admitted), _NOTES_WEIGHED))
        return nearest + (unembedded.notes or [])

    def _unembedded(self) -> _Unembedded:
        notes = chunks.unembedded_notes(self.store.catalog, _NOTES_IN_BULK)
        few = notes[:_NOTES_EMBEDDED_ON_THE_SPOT] if len(notes) < _NOTES_IN_BULK else None
        return _Unembedded(few, chunks.unembedded(self.store.catalog, VECTORS_AT_ONCE))

    def _embed_stragglers(self, ranked: list[Candidate], vector: Vectors, unembedded: _Unembedded) -> bool:
        """Give the best keyword matches their cosine now, if the background has not reached them yet."""
        embedder = self.upkeep.embedder
        if not embedder or not embedder.is_local:
            return False
        notes = [each for each in ranked if each.is_note and each.similarity is None][:_NOTES_EMBEDDED_ON_THE_SPOT]
        if notes and unembedded.notes is None:
            notes = [note for note in notes[:_BEST_EMBEDDED_ON_THE_SPOT] if note in ranked[:3]]
        messages = [each for each in ranked[:10] if each.place and each.similarity is None and each.matches]
        waiting = chunks.unembedded_among(self.store.catalog, [message.key for message in messages])
        waiting += unembedded.next_in_line
        stragglers = notes + [message for message in messages if message.key in waiting][:_BEST_EMBEDDED_ON_THE_SPOT]
        texts = passages(self.store.catalog, [candidate.key for candidate in stragglers]) if stragglers else {}
        for candidate in stragglers:
            if candidate.key in texts:
                candidate.similarity = self.scale(float(embedder.documents([texts[candidate.key]])[0] @ vector))
        return bool(stragglers)

    def _guarded(self, table: Table, read: Callable[[], T], otherwise: T) -> T:
        """A first failure may be a version that was dropped under us. Damage has the table rebuilt."""
        try:
            return read()
        except Exception:
            try:
                return read()
            except Exception as error:
                self._report("index", error)
                self.upkeep.replace(table, error)
                return otherwise


def _filters(query: Query, period: Period | None) -> list[Filter]:
    """The query's filter, and narrower ones for what ranks higher, which the rest might otherwise crowd out."""
    filters = [query.filter]
    if query.favoured and set(query.filter.projects) - set(query.favoured):
        filters.append(replace(query.filter, projects=query.favoured))
    if period:
        filters.append(replace(query.filter, since=period.since, until=period.until))
    return filters

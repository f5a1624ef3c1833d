"""Search: ask the text and vector indexes, bring in neighbours, and rank."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from itertools import islice

import numpy as np

from plugin_core.errors import HoldoverError
from plugin_core.language.periods import Period, period_in
from plugin_core.records import KINDS, Message
from plugin_core.search import candidates, ranking
from plugin_core.search.background import Background, Report
from plugin_core.search.candidates import Candidate, Ranked, Terms, gist
from plugin_core.search.index.index import Index, Lookup, Storage, in_child_processes
from plugin_core.search.index.tables import MOST_READ
from plugin_core.search.index.upkeep import Upkeep
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.embedder import Vectors
from plugin_core.search.query import Query
from plugin_core.store import chunks, queries
from plugin_core.store.queries import Filter
from plugin_core.store.store import Store
from plugin_core.util.times import now

_START_SECONDS = 60.0
_NOTES_WEIGHED = 20
_MOST_LISTED = 1_000
_WIDENINGS = (3, 25)
_SEARCHES_AT_ONCE = 32
_SOON_PURGED = 50_000


class Engine:
    def __init__(self, store: Store, meaning: Meaning, report: Report, storage: Storage | None = None) -> None:
        self.store, self.meaning = store, meaning
        self.index = Index(store.catalog, meaning.file, storage or in_child_processes(), report)
        self.upkeep = Background("upkeep", Upkeep(self.index, meaning).step, store.right_of_way, report)
        self._helper = ThreadPoolExecutor(_SEARCHES_AT_ONCE, "meaning")
        self._note_vectors: dict[int, Vectors] = {}
        meaning.after_batch.append(self.upkeep.wake)

    def search(self, query: Query, patience: float = _START_SECONDS) -> Ranked:
        """Raises HoldoverError if LanceDB is needed, and cannot be read or has not started within `patience`."""
        self.index.get_ready(patience)
        with self.store.right_of_way.taken():
            terms = candidates.query_terms(self.store.catalog, query.text)
            return self._search(query, terms, 0)[0]

    def search_in_full(self, query: Query) -> Ranked:
        """For a person's search: it keeps to every limit of the filter, and goes on to the weaker keyword matches."""
        catalog = self.store.catalog
        query = replace(query, filter=queries.for_indexes(catalog, query.filter))
        self.index.get_ready(_START_SECONDS)
        with self.store.right_of_way.taken():
            best, listed = self._search(query, terms := candidates.query_terms(catalog, query.text), _MOST_LISTED)
            keys = sorted({*listed} - {each.key for each in best.candidates})
            rest = candidates.load(catalog, keys, terms, query.filter)
            # They are scored beside copies of the best, whose own scores do not depend on how far the list goes.
            ranking.rank([*map(copy, best.candidates), *rest], query, terms, period_in(query.text[:2_000], now()))
        return replace(best, candidates=sorted([*best.candidates, *rest], key=lambda each: -each.score))

    def answers(self, question: str, projects: tuple[str, ...], patience: float) -> list[str]:
        """The ids of the best things said that hold most of a question's rare words."""
        ranked = self.search(Query(question, Filter(projects, kinds=(Message.kind,))), patience)
        rarity, unknown = ranked.terms.rarity, len(ranked.terms.unknown) * ranked.terms.rarest
        enough = (sum(rarity.values()) + unknown) / 2
        said = (each for each in ranked.candidates if each.place and not each.is_commentary)
        return [each.id for each in said if sum(map(rarity.__getitem__, each.context_matches)) >= enough]

    def similar_notes(self, text: str, scope: tuple[str, ...]) -> list[Candidate]:
        """One chunk for each note, closest in meaning first. It needs no LanceDB."""
        catalog, filter = self.store.catalog, Filter(scope, kinds=KINDS)
        terms = candidates.query_terms(catalog, text)
        self.meaning.embed_latest()
        cosines = self._cosines_of_notes(self.meaning.of_query(gist(text, terms.rarity)))
        closest: dict[str, Candidate] = {}
        found = candidates.load(catalog, self._admitted(cosines, filter, Query.breadth), terms, filter)
        for each in sorted(found, key=lambda each: -cosines[each.key]):
            each.similarity = self.meaning.scale(cosines[each.key])
            closest.setdefault(each.id, each)
        return list(closest.values())

    def wake(self) -> None:
        self.meaning.wake()
        self.upkeep.wake()

    def wait(self, seconds: float) -> bool:
        """True once all is embedded and indexed, or no more can be done. Each of the two may wake the other."""
        deadline = time.monotonic() + seconds
        while self.busy:
            if not all(each.wait(deadline - time.monotonic()) for each in (self.meaning, self.upkeep)):
                return False
        return True

    @property
    def busy(self) -> bool:
        """The first is asked again, since the second may have woken it meanwhile."""
        return self.meaning.background.busy or self.upkeep.busy or self.meaning.background.busy

    @property
    def failure(self) -> str:
        return self.meaning.background.failure or self.upkeep.failure

    def has_reached(self, key: int) -> bool:
        """Whether every chunk up to that one can be found, whatever has come since."""
        texts = self.index.texts
        has_words = texts.through >= key or not texts.lacks_over(MOST_READ)
        return has_words and not (self.meaning.embedder and chunks.oldest_unembedded(self.store.catalog) <= key)

    def await_texts(self, seconds: float) -> None:
        """For a person's search, which unlike a prompt can wait for a backlog."""
        self.store.refresh_notes()
        texts = self.index.texts
        is_complete = self._await(lambda: not (texts.is_damaged or texts.lacks_over(MOST_READ)), seconds)
        if not is_complete and self.upkeep.failure:
            self.index.get_ready(seconds, even_without_tables=True)  # It says best why, if it cannot start.
            raise HoldoverError("The search index cannot be brought up to date. Run `holdover doctor`.")

    def await_note_vectors(self, seconds: float) -> None:
        self._await(lambda: not (self.meaning.embedder and chunks.unembedded_notes(self.store.catalog, 1)), seconds)

    def await_purge(self, seconds: float) -> bool:
        """Whether the index's files have been rewritten. On a large store that takes long, and goes on unwatched."""
        catalog = self.store.catalog
        return self._await(lambda: not catalog.mark("purge"), seconds if chunks.count(catalog) <= _SOON_PURGED else 0)

    def _await(self, is_done: Callable[[], bool], seconds: float) -> bool:
        if not is_done():
            self.wake()
            deadline = time.monotonic() + seconds
            while not is_done() and time.monotonic() < deadline and (self.busy or not self.index.storage.may_write()):
                time.sleep(0.005)
        return is_done()

    def _search(self, query: Query, terms: Terms, most_listed: int) -> tuple[Ranked, list[int]]:
        """The best chunks, and the keys of that many matches by keyword."""
        catalog, period = self.store.catalog, period_in(query.text[:2_000], now())
        filters = _filters(query, period)
        # The model and LanceDB let go of the interpreter's lock, so the keywords' chunks are read meanwhile.
        meaning = self._helper.submit(self._by_meaning, gist(query.text, terms.rarity), filters, query.breadth)
        words = self.index.by_terms(terms.rarity)
        listed = self._with_words(words, query.filter, most_listed) if most_listed else []
        keys = [key for filter in filters for key in self._with_words(words, filter, query.breadth)]
        if not query.filter.kinds and chunks.of_notes(catalog, 1):  # Notes are few, and must never be crowded out.
            keys += words.best(replace(query.filter, kinds=KINDS), _NOTES_WEIGHED)
        pool = candidates.Pool(catalog, terms, query.filter, ranking.REACH)
        pool.add(keys)
        vector, cosines = meaning.result()
        notes = {} if query.filter.kinds == (Message.kind,) else self._cosines_of_notes(vector)
        pool.add([*cosines, *self._admitted(notes, query.filter, _NOTES_WEIGHED)])

        found = pool.candidates
        for each in found:
            if (cosine := notes.get(each.key, cosines.get(each.key))) is not None:
                each.similarity = self.meaning.scale(cosine)
        ranked = ranking.rank(found, query, terms, period)
        if candidates.follow_links(catalog, ranked, terms, query.filter):
            ranked = ranking.rank(ranked, query, terms, period)
        if any(table.is_damaged for table in self.index.tables):
            self.upkeep.wake()
        return Ranked(ranked, terms, vector is not None), listed

    def _with_words(self, words: Lookup, filter: Filter, breadth: int) -> list[int]:
        """The best keys, and as many more as commentary has taken the place of.

        The index cannot leave it out, since a reply may become commentary after it has been indexed.
        """
        for times in _WIDENINGS:
            keys = words.best(filter, breadth * times)
            commentary = chunks.commentary_among(self.store.catalog, keys)
            if len(keys) - len(commentary) >= breadth or len(keys) < breadth * times:
                break
        others = [key for key in keys if key not in commentary]
        return list(dict.fromkeys([*keys[:breadth], *others[:breadth]]))

    def _by_meaning(self, text: str, filters: list[Filter], breadth: int) -> tuple[Vectors | None, dict[int, float]]:
        """Its vector, and the cosines of the nearest chunks. LanceDB's own are rounded, so they are worked out anew."""
        if (vector := self.meaning.of_query(text)) is None:
            return None, {}
        self.meaning.embed_latest()
        nearest = self.index.by_vector(vector)
        vectors = self.meaning.of_chunks({key for filter in filters for key in nearest.best(filter, breadth)})
        return vector, {key: float(each @ vector) for key, each in vectors.items()}

    def _cosines_of_notes(self, vector: Vectors | None) -> dict[int, float]:
        """By the keys of all notes' chunks, best first."""
        if vector is None:
            return {}
        keys, known = chunks.of_notes(self.store.catalog), self._note_vectors
        known = {key: known[key] for key in keys if key in known} | self.meaning.of_chunks({*keys} - known.keys())
        self._note_vectors = known
        cosines = (np.array(list(known.values())) @ vector).tolist() if known else []
        return dict(sorted(zip(known, cosines, strict=True), key=lambda pair: -pair[1]))

    def _admitted(self, ranked: dict[int, float], filter: Filter, most: int) -> list[int]:
        rows = chunks.filter_rows(self.store.catalog, [key for key in ranked if filter.admits_chunk(key)])
        admitted = {key for key, *row in rows if filter.admits(*row)}
        return list(islice((key for key in ranked if key in admitted), most))


def _filters(query: Query, period: Period | None) -> list[Filter]:
    """The query's filter, and narrower ones for what ranks higher, which the rest might otherwise crowd out."""
    filters = [query.filter, *query.filter.for_workspace()]
    if query.favoured and set(query.filter.projects) - set(query.favoured):
        filters.append(replace(query.filter, projects=query.favoured))
    if period:
        filters.append(replace(query.filter, since=period.since, until=period.until))
    return filters

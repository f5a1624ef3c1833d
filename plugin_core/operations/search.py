"""Explicit search. Unlike recall on a prompt it has no gate: whoever asks gets the best that there is."""

from dataclasses import replace
from typing import Unpack

from plugin_core.errors import HoldoverError
from plugin_core.operations.call import Call
from plugin_core.operations.results import DEFAULT_LIMIT, Described, Page, check_page, described, paging
from plugin_core.operations.selection import Filters, filter_for, moment
from plugin_core.recall.pipeline import searchable
from plugin_core.search.candidates import Candidate
from plugin_core.search.query import Query
from plugin_core.search.ranking import rerank
from plugin_core.store.queries import peoples_own_projects

_FAINTEST_SIMILARITY = 0.2
_OUTDATED_SHARE = 0.6
_BACKLOG_SECONDS = 30.0
_SPARE_HITS = 20
"""Read beyond the page, since some of them will rank lower as outdated."""
_WIDEST = 1_000


class Hit(Described):
    match: str
    score: float


class Found(Page):
    query: str
    hits: list[Hit]


class FoundWithNotice(Found):
    notice: str


def recall(
    call: Call,
    query: str,
    limit: int = DEFAULT_LIMIT,
    offset: int = 0,
    deep: bool = False,
    as_of: str | None = None,
    **filters: Unpack[Filters],
) -> Found:
    if not (text := searchable(query)):
        raise HoldoverError("The query is empty. Say what to look for.")
    check_page(limit, offset)
    engine = call.runtime.engine()
    call.store.complete_catalog()
    engine.await_texts(_BACKLOG_SECONDS)

    project, filter = call.project(filters.get("project")), filter_for(call, filters)
    if not filters.get("project"):
        own = [name for name in peoples_own_projects(call.catalog) if call.sees(name)]
        filter = replace(filter, projects=(*filter.projects, *own))
    narrow = filter.tags or filter.session
    breadth = _WIDEST if narrow else min(max(Query.breadth, 2 * (offset + limit)), _WIDEST)
    best = _best_chunk_of_each(engine.search(Query(text, filter, project.scope, breadth)).candidates)
    if narrow:
        admitted = {item.id for item in call.catalog.with_ids(each.id for each in best) if filter.admits_item(item)}
        best = [candidate for candidate in best if candidate.id in admitted]
    notice = ""
    if deep and (reranker := call.runtime.load_reranker()):
        best = rerank(reranker, call.catalog, text, best)
    elif deep:
        notice = f"No reranker, so this is the usual ranking. {call.runtime.reranker_problem}"

    hits = _hits(
        call, best[: offset + limit + _SPARE_HITS], moment(as_of, "as_of", end=True) - 0.001 if as_of else None
    )
    found: Found = {"query": query, "hits": hits[offset : offset + limit], **paging(len(best), limit, offset)}
    return FoundWithNotice(**found, notice=notice) if notice else found


def _hits(call: Call, best: list[Candidate], as_of: float | None) -> list[Hit]:
    matches = {candidate.id: candidate for candidate in best}
    items = call.catalog.with_ids(matches)
    hits: list[Hit] = []
    for item, about in zip(items, described(call.catalog, items, as_of), strict=True):
        match = matches[item.id]
        score = round(match.score * (1 if about["status"] == "current" else _OUTDATED_SHARE), 4)
        hits.append({**about, "match": item.text[match.start : match.stop].strip(), "score": score})
    return sorted(hits, key=lambda hit: (hit["score"], hit["time"]), reverse=True)


def _best_chunk_of_each(ranked: list[Candidate]) -> list[Candidate]:
    """An index always has a nearest row, so what has nothing in common with the query is left out."""
    best: dict[str, Candidate] = {}
    for each in ranked:
        if each.context_matches or each.in_period or each.linked or (each.similarity or 0) >= _FAINTEST_SIMILARITY:
            best.setdefault(each.id, each)
    return list(best.values())

"""Explicit search. Unlike recall on a prompt it has no gate: whoever asks gets the best that there is."""

from dataclasses import replace
from typing import Unpack

from plugin_core.errors import HoldoverError
from plugin_core.operations.call import Call
from plugin_core.operations.results import DEFAULT_LIMIT, Described, Page, check_page, described, paging
from plugin_core.operations.selection import Filters, as_stored, filter_for, moment, work_on_file
from plugin_core.recall.pipeline import searchable
from plugin_core.redaction import redact
from plugin_core.search.hits import best_chunk_of_each, in_order
from plugin_core.search.query import Query
from plugin_core.search.ranking import rerank
from plugin_core.store.queries import peoples_own_projects

_BACKLOG_SECONDS = 30.0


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
    branch: str | None = None,
    file: str | None = None,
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
    filter = replace(filter, branch=redact(branch or "").strip())
    if file:
        filter = replace(
            filter, ids=work_on_file(call.catalog, filter.projects, as_stored(file, call.working_folder()))
        )
    asked, when = Query(text, filter, project.scope), moment(as_of, "as_of", end=True) - 0.001 if as_of else None
    ranked = engine.search_in_full(asked)
    best, notice = best_chunk_of_each(ranked.candidates), ""
    if deep and (reranker := call.runtime.load_reranker()):
        best = rerank(reranker, call.catalog, text, sorted(best, key=lambda each: each.is_commentary))
    elif deep:
        notice = f"No reranker, so this is the usual ranking. {call.runtime.reranker_problem}"

    matches = in_order(call.catalog, best, asked, ranked.terms, when)
    page = matches[offset : offset + limit]
    hits: list[Hit] = [
        {**about, "match": match.text, "score": round(match.score, 4)}
        for match, about in zip(page, described(call.catalog, [match.item for match in page], when), strict=True)
    ]
    found: Found = {"query": query, "hits": hits, **paging(len(matches), limit, offset)}
    return FoundWithNotice(**found, notice=notice) if notice else found

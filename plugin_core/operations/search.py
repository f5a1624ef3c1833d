"""Explicit search. Unlike recall on a prompt it has no gate: whoever asks gets the best that there is."""

from dataclasses import replace
from typing import Annotated, Unpack

from plugin_core.calls.arguments import DEFAULT_LIMIT, About, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, Page, described, paging
from plugin_core.calls.selection import Filters, as_stored, filter_for, moment, work_on_file
from plugin_core.cards.progress import Work
from plugin_core.cards.recap import Asker, recap_for
from plugin_core.cards.text import in_words
from plugin_core.envelope import searchable
from plugin_core.errors import HoldoverError
from plugin_core.language.recap import question_in
from plugin_core.operations.blame import direct_answers
from plugin_core.records import Item
from plugin_core.redaction import redact
from plugin_core.repository import repository_at
from plugin_core.search.hits import Match, best_chunk_of_each, in_order, is_weak
from plugin_core.search.query import Query
from plugin_core.search.ranking import rerank
from plugin_core.store.queries import Filter, peoples_own_projects

_BACKLOG_SECONDS = 30.0
_HITS_FOR_A_CURE = 10


Question = Annotated[str, About("What to look for.")]


class Narrowing(Filters, total=False):
    branch: Annotated[str | None, About("Only what was said and done on this branch.", "B")]
    file: Annotated[str | None, About("Only exchanges that read or edited this file or folder.", "PATH")]
    as_of: Annotated[str | None, About("Judge what was current on this date.", "DATE")]


class Hit(Described):
    match: str
    match_start: int
    """Where `match` begins in the item's whole text."""
    has_words: bool
    """False if it was found by its meaning alone. An index always has a nearest row, even for nonsense."""
    is_weak: bool
    """It has little in common with the query, however it ranks."""
    score: float


class Found(Page):
    query: str
    hits: list[Hit]
    notice: str | None


def recall(
    call: Call,
    query: Question,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    deep: Annotated[bool, About("Rerank with a cross-encoder: slower and better.")] = False,
    **filters: Unpack[Narrowing],
) -> Found:
    if not (text := searchable(query)):
        raise HoldoverError("The query is empty. Say what to look for.")
    engine = call.runtime.engine()
    call.store.complete_catalog()
    engine.await_texts(_BACKLOG_SECONDS)

    project, filter = call.project(filters.get("project")), filter_for(call, filters)
    if not filters.get("project"):
        own = [name for name in peoples_own_projects(call.catalog) if call.sees(name)]
        filter = replace(filter, projects=(*filter.projects, *own))
    filter, as_of = replace(filter, branch=redact(filters.get("branch") or "").strip()), filters.get("as_of")
    if file := filters.get("file"):
        filter = replace(
            filter, ids=work_on_file(call.catalog, filter.projects, as_stored(file, call.working_folder()))
        )
    asked = Query(text, replace(filter, workspace=project.workspace_names), project.scope)
    when = moment(as_of, "as_of", end=True) - 0.001 if as_of else None
    ranked = engine.search_in_full(asked)
    best, notice = best_chunk_of_each(ranked.candidates), ""
    if deep and (reranker := call.runtime.load_reranker()):
        best = rerank(reranker, call.catalog, text, sorted(best, key=lambda each: each.is_commentary))
    elif deep:
        notice = f"No reranker, so this is the usual ranking. {call.runtime.reranker_problem}"

    matches = in_order(call.catalog, best, asked, ranked.terms, when)
    known = _direct_answers(call, asked, matches) if when is None else {}
    matches = [match for match in matches if match.item.id not in known]
    rows = [*known.values(), *((match.item, match.text, match.score) for match in matches)]
    is_narrowed = filter != Filter(filter.projects, filter.hosts) or as_of
    unread = 0
    if not is_narrowed and (question := question_in(text)):
        git = repository_at("" if filters.get("project") else call.working_folder())
        asker = Asker(call.catalog, filter.projects, project.everywhere, git, hosts=filter.hosts)
        if recap := recap_for(asker, question, most=offset + limit):
            matches, rows, unread = [], [_as_hit(work) for work in recap.works], recap.unread
            notice = f"{recap.heading}{': a hit for each session' if rows else ''}."
    page = rows[offset : offset + limit]
    abouts = described(call.catalog, [item for item, _, _ in page], when)
    shown = {item.id for item, _, _ in page}
    by_meaning = {match.item.id for match in matches if match.item.id in shown and _is_by_meaning_alone(match)}
    weak = {match.item.id for match in matches if match.item.id in shown and is_weak(match.chunk, ranked)}
    hits: list[Hit] = [
        {
            **about,
            "match": text,
            "match_start": max(item.text.find(text), 0),
            "has_words": item.id not in by_meaning,
            "is_weak": item.id in weak,
            "score": round(score, 4),
        }
        for (item, text, score), about in zip(page, abouts, strict=True)
    ]
    return {"query": query, "hits": hits, "notice": notice or None, **paging(len(rows) + unread, limit, offset)}


def _is_by_meaning_alone(match: Match) -> bool:
    return not (match.chunk.context_matches or match.chunk.in_period or match.chunk.linked)


def _as_hit(work: Work) -> tuple[Item, str, float]:
    """Its item is the message that tells the outcome."""
    return work.card.main_task.answer or work.card.title().sources[0], in_words(work), 1.0


def _direct_answers(call: Call, query: Query, matches: list[Match]) -> dict[str, tuple[Item, str, float]]:
    """Each hit's item, text and score. A path or an error first gets what tool time knows of it, which holds today."""
    best = [match.item for match in matches[:_HITS_FOR_A_CURE]]
    known = direct_answers(call.catalog, query.text, query.filter.projects, best)
    top = max((match.score for match in matches), default=1.0)
    return {item.id: (item, text, top) for item, text in known if query.filter.admits_item(item)}

"""Explicit search, and reading what it found."""

import time
from collections.abc import Sequence

from plugin_core.errors import HoldoverError
from plugin_core.lifecycle import envelope
from plugin_core.operations.call import Call, Data, describe
from plugin_core.records import GLOBAL, KINDS, Item, Message
from plugin_core.search.candidates import Candidate
from plugin_core.search.periods import period_in
from plugin_core.search.query import Filter, Query
from plugin_core.search.reranking import rerank
from plugin_core.standing import standings
from plugin_core.times import parse_time

MAX_HITS = 100
MAX_QUERY_CHARACTERS = 100_000
_FAINTEST_SIMILARITY = 0.2
_OUTDATED_SHARE = 0.6
_BACKLOG_SECONDS = 30.0


def recall(
    call: Call,
    query: str,
    limit: int = 10,
    project: str | None = None,
    all_projects: bool = False,
    deep: bool = False,
    hosts: Sequence[str] = (),
    kinds: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    as_of: str | None = None,
) -> Data:
    text = envelope.strip(query)
    if not text:
        raise HoldoverError("The query is empty. Say what to look for.")
    if len(text) > MAX_QUERY_CHARACTERS:
        raise HoldoverError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters. Keep the part that matters.")
    if not 1 <= limit <= MAX_HITS:
        raise HoldoverError(f"The limit must be from 1 to {MAX_HITS}.")
    engine, catalog = call.memory.engine(), call.store.catalog
    call.store.complete_catalog()
    engine.await_texts(_BACKLOG_SECONDS)

    names = call.project(project).names
    filter = make_filter(() if all_projects else (GLOBAL, *names), hosts, kinds, since, until)
    found = engine.search(Query(text, filter, names, max(Query.breadth, limit * 2))).candidates
    best = _best_chunk_of_each(found)
    reranker = call.memory.load_reranker() if deep else None
    if reranker:
        best = rerank(reranker, catalog, text, best)

    best = best[: limit + 20]
    items = {item.id: item for item in catalog.with_ids(each.id for each in best)}
    standing = standings(catalog, list(items.values()), moment(as_of, "as_of") if as_of else time.time())
    hits: list[Data] = [
        describe(item, standing[item.id])
        | {
            "match": item.text[each.start : each.stop].strip(),
            "score": round(each.score * (1 if standing[item.id].status == "current" else _OUTDATED_SHARE), 4),
        }
        for each in best
        if (item := items.get(each.id))
    ]
    hits.sort(key=lambda hit: hit["score"], reverse=True)
    notice = (
        f"No reranker, so this is the usual ranking. {call.memory.reranker_problem}" if deep and not reranker else None
    )
    return {"query": query, "hits": hits[:limit]} | ({"notice": notice} if notice else {})


def read(call: Call, id: str) -> Data:
    """A note, or a message together with the rest of its exchange."""
    call.store.complete_catalog()
    call.store.refresh_notes()
    item, catalog = call.item(id), call.store.catalog
    around: list[Item] = (
        list(_exchange(catalog.session(item.host, item.session), item)) if isinstance(item, Message) else []
    )
    standing = standings(catalog, [item, *around], time.time())
    return describe(item, standing[item.id]) | {
        "file": str(call.store.vault.root / (catalog.file_of(item.id) or "")),
        "messages": [describe(each, standing[each.id]) for each in around],
    }


def make_filter(
    projects: Sequence[str], hosts: Sequence[str], kinds: Sequence[str], since: str | None, until: str | None
) -> Filter:
    known = (Message.kind, "note", *KINDS)
    kinds = [kind.lower() for kind in kinds]
    if unknown := [kind for kind in kinds if kind not in known]:
        raise HoldoverError(f"There is no kind named {unknown[0]}. Use one of: {', '.join(known)}.")
    return Filter(
        tuple(projects),
        tuple(host.lower() for host in hosts),
        tuple(each for kind in kinds for each in (KINDS if kind == "note" else (kind,))),
        moment(since, "since") if since else None,
        moment(until, "until", end=True) if until else None,
    )


def moment(text: str, name: str, end: bool = False) -> float:
    """The start or the end of a date or of words such as "last week", or else an exact time."""
    period = period_in(text, time.time()) or period_in(f"in {text}", time.time())
    if period and period.words.removeprefix("in ") == text.strip().removeprefix("in "):
        return period.until if end else period.since
    try:
        return parse_time(text)
    except ValueError as error:
        raise HoldoverError(f"{name}: {error}.") from error


def _best_chunk_of_each(ranked: list[Candidate]) -> list[Candidate]:
    """An index always has a nearest row, so what shares neither words nor meaning with the query is left out."""
    best: dict[str, Candidate] = {}
    for each in ranked:
        if each.context_matches or each.in_period or (each.similarity or 0) >= _FAINTEST_SIMILARITY:
            best.setdefault(each.id, each)
    return list(best.values())


def _exchange(session: list[Message], message: Message) -> list[Message]:
    """From the prompt that led to the message up to the next prompt."""
    at = session.index(message)
    prompts = [number for number, each in enumerate(session) if each.role == "user"]
    start = max((number for number in prompts if number <= at), default=0)
    return session[start : min((number for number in prompts if number > at), default=len(session))]

"""Lists without a query: the latest memories, the latest sessions, and unfinished work."""

from typing import TypedDict, Unpack

from plugin_core.calls.arguments import DEFAULT_LIMIT, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, Page, described, paging, summary_of
from plugin_core.calls.selection import Filters, filter_for
from plugin_core.cards.card import Card, card_for
from plugin_core.cards.recap import Asker, unfinished_work
from plugin_core.cards.text import what_is_open
from plugin_core.records import author_of
from plugin_core.repository import repository_at
from plugin_core.store import queries
from plugin_core.util.text import clip
from plugin_core.util.times import iso

_QUOTED_CHARACTERS = 300


class Listing(Page):
    items: list[Described]
    counts: dict[str, int]


class OnItsCard(TypedDict):
    title: str | None
    branch: str | None
    folder: str | None
    goal: str | None
    outcome: str | None
    open_steps: list[str]


class Session(OnItsCard):
    id: str
    summary: str
    """These two are its first prompt's."""
    host: str
    session: str
    project: str
    author: str | None
    started: str
    time: str
    messages: int


class Sessions(Page):
    sessions: list[Session]


class OpenWork(TypedDict):
    id: str
    """Its last message."""
    host: str
    session: str
    branch: str | None
    time: str
    title: str
    open: list[str]


class Unfinished(TypedDict):
    work: list[OpenWork]


class Origin(TypedDict):
    host: str
    project: str


class Origins(TypedDict):
    origins: list[Origin]


def browse(call: Call, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, **filters: Unpack[Filters]) -> Listing:
    """Newest first, with how many of each kind the filters select."""
    call.catch_up()
    filter = filter_for(call, filters)
    counts, items = (
        queries.counts_by_kind(call.catalog, filter),
        queries.newest_items(call.catalog, filter, limit, offset),
    )
    return {"items": described(call.catalog, items), "counts": counts, **paging(sum(counts.values()), limit, offset)}


def sessions(call: Call, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, **filters: Unpack[Filters]) -> Sessions:
    """Latest first, each with its first prompt and its card."""
    call.catch_up()
    found = queries.sessions(call.catalog, filter_for(call, filters | {"kinds": (), "tags": (), "session": None}))
    listed: list[Session] = [
        {
            "id": first.id,
            "host": first.host,
            "session": first.session,
            "project": first.project,
            "author": author_of(first) or None,
            "summary": summary_of(first),
            "started": iso(first.time),
            "time": iso(session.time),
            **_card_fields(card_for(call.catalog, session.key)),
            "messages": queries.message_count(call.catalog, session),
        }
        for session in found[offset : offset + limit]
        if (first := queries.first_prompt(call.catalog, session))
    ]
    return {"sessions": listed, **paging(len(found), limit, offset)}


def unfinished(call: Call) -> Unfinished:
    """This project's, on any branch, latest first."""
    call.catch_up()
    project = call.project()
    asker = Asker(call.catalog, project.names, project.everywhere, repository_at(call.working_folder()), call.muted())
    return {
        "work": [
            {
                "id": work.card.last.id,
                "host": work.card.last.host,
                "session": work.card.last.session,
                "branch": work.card.last.branch or None,
                "time": iso(work.card.last.time),
                "title": work.card.title().text,
                "open": what_is_open(work),
            }
            for work in unfinished_work(asker)
        ]
    }


def origins(call: Call) -> Origins:
    """What there is to filter by."""
    pairs = queries.origins(call.catalog)
    return {"origins": [{"host": host, "project": project} for host, project in pairs if call.sees(project)]}


def _card_fields(card: Card | None) -> OnItsCard:
    """A session has no card if all of it was undone."""
    if not card:
        return OnItsCard(title=None, branch=None, folder=None, goal=None, outcome=None, open_steps=[])
    return {
        "title": card.title().text,
        "branch": card.last.branch or None,
        "folder": card.last.cwd or None,
        "goal": card.goal(_QUOTED_CHARACTERS).text or None,
        "outcome": card.outcome(_QUOTED_CHARACTERS).text or None,
        "open_steps": [clip(step.text, _QUOTED_CHARACTERS) for step in card.open_steps],
    }

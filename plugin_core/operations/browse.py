"""Lists without a query: the latest memories, and the latest sessions."""

from typing import Unpack

from plugin_core.operations.call import Call, Data
from plugin_core.operations.results import DEFAULT_LIMIT, Described, Page, check_page, described, paging, summary_of
from plugin_core.operations.selection import Filters, filter_for
from plugin_core.store import queries
from plugin_core.util.times import iso


class Listing(Page):
    items: list[Described]
    counts: dict[str, int]


class Sessions(Page):
    sessions: list[Data]


def browse(call: Call, limit: int = DEFAULT_LIMIT, offset: int = 0, **filters: Unpack[Filters]) -> Listing:
    """Newest first, with how many of each kind the filters select."""
    check_page(limit, offset)
    call.catch_up()
    filter = filter_for(call, filters)
    counts, items = (
        queries.counts_by_kind(call.catalog, filter),
        queries.newest_items(call.catalog, filter, limit, offset),
    )
    return {"items": described(call.catalog, items), "counts": counts, **paging(sum(counts.values()), limit, offset)}


def sessions(call: Call, limit: int = DEFAULT_LIMIT, offset: int = 0, **filters: Unpack[Filters]) -> Sessions:
    """Latest first, each with its first prompt."""
    check_page(limit, offset)
    call.catch_up()
    found, listed = (
        queries.sessions(call.catalog, filter_for(call, filters | {"kinds": (), "tags": (), "session": None})),
        [],
    )
    for session in found[offset : offset + limit]:
        if first := queries.first_prompt(call.catalog, session):
            about = {"id": first.id, "host": first.host, "session": first.session, "project": first.project}
            times = {"summary": summary_of(first), "started": iso(first.time), "time": iso(session.time)}
            listed.append(about | times | {"messages": queries.message_count(call.catalog, session)})
    return {"sessions": listed, **paging(len(found), limit, offset)}

"""Opening one memory."""

from typing import Annotated, Literal, TypedDict

from plugin_core.calls.arguments import DEFAULT_LIMIT, MAX_LIMIT, About, Id, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, Link, Page, as_link, described, paging, version_of
from plugin_core.lifecycle import threads
from plugin_core.records import Item, Message, Note
from plugin_core.store import exchanges, queries
from plugin_core.store.standing import corrected_edges
from plugin_core.vault.links import observations_in

Span = Annotated[Literal["message", "exchange", "session"], About("How much to show around a message.")]


class Observation(TypedDict):
    category: str
    text: str


class Named(TypedDict):
    name: str
    kind: str
    status: str


class Opened(Described, Page):
    file: str
    links: list[Link]
    observations: list[Observation]
    messages: list[Described]
    position: int | None
    linked: dict[str, Named]
    """The name and status of what each link leads to, by its id."""
    more_links: int
    is_muted: bool
    dormancy: str | None
    own_summary: str | None
    """`summary` falls back on the start of the text, and this does not."""
    version: str | None


def read(call: Call, id: Id, span: Span = "exchange", limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Opened:
    """The whole text of a note or a message, its links, and a page of the messages around it."""
    call.catch_up()
    id = call.completed(id)
    item = call.item(id)
    around = _around(call, item, "session" if id == item.session else span)
    edges = corrected_edges(call.catalog, [item.id], call.sees)
    ends = call.catalog.with_ids(edge.other_end(item.id) for edge in edges)
    seen = {each.id: each for each in ends if call.sees(each.project)}
    edges = [edge for edge in edges if edge.other_end(item.id) in seen]
    note = item if isinstance(item, Note) else None
    if note and note.supersedes:  # What it was written to replace comes before the messages that went with that.
        edges.sort(key=lambda edge: edge.target != note.supersedes[0])
    observations = [] if isinstance(item, Message) else observations_in(item.text)[:MAX_LIMIT]
    return {
        **described(call.catalog, [item])[0],
        "text": item.text,
        "file": str(call.store.vault.root / (call.catalog.file_of(item.id) or "")),
        "links": [as_link(edge) for edge in edges[:MAX_LIMIT]],
        "linked": _names(call, [seen[edge.other_end(item.id)] for edge in edges[:MAX_LIMIT]]),
        "more_links": len(edges[MAX_LIMIT:]),
        "is_muted": item.id in call.muted(),
        "dormancy": (note.dormancy or None) if note else None,
        "own_summary": (note.summary or None) if note else None,
        "version": version_of(note) if note else None,
        "observations": [{"category": category, "text": text} for category, text in observations],
        "messages": described(call.catalog, _in_order(call, around[offset : offset + limit])),
        "position": around.index(item.id) if item.id in around else None,
        **paging(len(around), limit, offset),
    }


def _names(call: Call, items: list[Item]) -> dict[str, Named]:
    return {
        each["id"]: {"name": each.get("title") or each["summary"], "kind": each["kind"], "status": each["status"]}
        for each in described(call.catalog, items)
    }


def _around(call: Call, item: Item, span: str) -> list[str]:
    """Ids alone, since a session may hold thousands of messages and only a page of them is wanted."""
    if not isinstance(item, Message):
        members = threads.members_of(item) if span == "session" else []
        said = ([each for each in call.catalog.session(*member) if call.sees(each.project)] for member in members)
        return [each.id for session in sorted(filter(None, said), key=lambda it: it[-1].time) for each in session]
    if span == "message":
        return []
    if span == "session":
        return list(queries.roles_in_session_of(call.catalog, item.id))
    exchange = exchanges.around(call.catalog, item.id)
    ids = [each.id for each in exchange.messages] if exchange else []
    return ids if item.id in ids else [item.id]


def _in_order(call: Call, ids: list[str]) -> list[Item]:
    return sorted(call.catalog.with_ids(ids), key=lambda each: ids.index(each.id))

"""A session or one exchange of it, as a person reads it: in pages that never part a request from its answer."""

from typing import TypedDict

from plugin_core.calls.call import Call
from plugin_core.calls.exchanges import in_exchanges
from plugin_core.calls.results import Described, described
from plugin_core.cards.card import title_of
from plugin_core.errors import HoldoverError
from plugin_core.records import Message
from plugin_core.store import queries
from plugin_core.store.exchanges import commentary_among
from plugin_core.util.times import iso

_PAGE_MESSAGES, _PAGE_CHARACTERS = 600, 150_000
PAGE_TITLE_CHARACTERS = 120


class Said(Described):
    is_commentary: bool


class AsRead(TypedDict):
    messages: list[Said]
    muted: list[str]


class Conversation(TypedDict):
    id: str
    """The message that was asked for. For a session's name, its first."""
    title: str
    host: str
    project: str
    branches: list[str]
    started: str
    ended: str
    message_count: int
    exchanges: list[AsRead]
    page: int
    pages: int


def conversation(call: Call, id: str, page: int | None = None, one_exchange: bool = False) -> Conversation:
    """With no `page`, the one that holds the message."""
    call.catch_up()
    if not isinstance(item := call.item(id), Message):
        raise HoldoverError(f"{item.id} is a note. Give the id of a message or of a session.")
    session = queries.session_of(call.catalog, item.id)
    exchanges = in_exchanges(call.catalog, session)
    pages = [[exchange] for exchange in exchanges] if one_exchange else _in_pages(exchanges)
    holding = (number for number, held in enumerate(pages, 1) if any(item in exchange for exchange in held))
    page = min(max(page or next(holding, 1), 1), len(pages))
    commentary, muted = commentary_among(call.catalog, session), call.muted()

    def as_read(exchange: list[Message]) -> AsRead:
        messages: list[Said] = [
            {**about, "text": message.text, "is_commentary": message.id in commentary}
            for message, about in zip(exchange, described(call.catalog, exchange), strict=True)
        ]
        return {"messages": messages, "muted": [message.id for message in exchange if message.id in muted]}

    return {
        "id": item.id,
        "title": title_of(call.catalog, item, limit=PAGE_TITLE_CHARACTERS).text,
        "host": item.host,
        "project": item.project,
        "branches": list(dict.fromkeys(message.branch for message in session if message.branch)),
        "started": iso(min(message.time for message in session)),
        "ended": iso(max(message.time for message in session)),
        "message_count": len(session),
        "exchanges": [as_read(exchange) for exchange in pages[page - 1]] if pages else [],
        "page": page,
        "pages": len(pages),
    }


def _in_pages(exchanges: list[list[Message]]) -> list[list[list[Message]]]:
    pages: list[list[list[Message]]] = []
    filled = 1.0
    for exchange in exchanges:
        if filled >= 1:
            pages.append([])
            filled = 0
        pages[-1].append(exchange)
        filled += max(len(exchange) / _PAGE_MESSAGES, sum(len(each.text) for each in exchange) / _PAGE_CHARACTERS)
    return pages

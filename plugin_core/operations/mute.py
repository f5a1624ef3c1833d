"""Marking memories as not useful, so that they are no longer injected, and taking that back."""

from collections.abc import Sequence
from typing import TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.operations.call import Call
from plugin_core.operations.exchanges import spoken_around
from plugin_core.operations.results import DEFAULT_LIMIT, Described, Page, check_page, described, paging
from plugin_core.records import Item, Message
from plugin_core.store import rules
from plugin_core.store.muted import muted_ids
from plugin_core.vault.mutes import lines_to_add


class Muted(TypedDict):
    items: list[Described]


class MutedPage(Muted, Page):
    pass


def mute(call: Call, ids: Sequence[str], undo: bool = False) -> Muted:
    """A prompt or a reply stands for its exchange."""
    if not ids:
        raise HoldoverError("Give the id of a memory. `holdover why` shows those that a prompt was given.")
    call.catch_up()
    items, store = [call.item(id) for id in ids], call.store
    covered = {id for item in items for id in _covered_by(call, item)}
    with store.locked():
        store.tombstones.add(lines_to_add(store.tombstones.ids(), call.project().everywhere, covered, not undo))
        store.purge_forgotten()  # Which is how the catalog learns of new lines among the tombstones.
    if not undo:  # Some hosts are sent their saved brief again with every prompt.
        store.state.drop_openings(lambda _, quoted: not covered.isdisjoint((quoted or "").split()))
    return {"items": described(call.catalog, items)}


def list_muted(call: Call, limit: int = DEFAULT_LIMIT, offset: int = 0) -> MutedPage:
    """In every project, newest first, with one item for each exchange."""
    check_page(limit, offset)
    call.catch_up()
    muted = [item for item in call.catalog.with_ids(muted_for(call)) if call.sees(item.project)]
    listed: list[Item] = []
    covered: set[str] = set()
    for item in sorted(muted, key=_precedence):
        if item.id not in covered:
            listed.append(item)
            covered.update(_covered_by(call, item))
    page = sorted(listed, key=lambda each: -each.time)[offset : offset + limit]
    return {"items": described(call.catalog, page), **paging(len(listed), limit, offset)}


def muted_for(call: Call) -> frozenset[str]:
    return muted_ids(call.catalog, call.project().everywhere)


def _precedence(item: Item) -> tuple[bool, bool, float]:
    """A note stands for its sources, and a request for its answer."""
    return isinstance(item, Message), isinstance(item, Message) and item.role != "user", item.time


def _covered_by(call: Call, item: Item) -> list[str]:
    """A note takes along the messages that say no more than it does, or they would be injected in its place."""
    if isinstance(item, Message):
        return [message.id for message in spoken_around(call.catalog, item)]
    sources = (source for source in call.catalog.with_ids(item.sources) if call.sees(source.project))
    return [item.id, *(source.id for source in sources if rules.stands_for(item, source))]

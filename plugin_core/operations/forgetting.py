"""Forgetting: by id, or all of a session, a project or a filter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from plugin_core.erasing import erase
from plugin_core.errors import HoldoverError
from plugin_core.graph import edges_of
from plugin_core.operations.call import Call, Data
from plugin_core.operations.results import DEFAULT_LIMIT, described, paging
from plugin_core.operations.selection import Selection
from plugin_core.records import Item
from plugin_core.standing import prompts_answered

_PURGE_SECONDS = 120.0


def forget(call: Call, ids: Sequence[str] = (), dry_run: bool = False, **filters: Any) -> Data:
    call.catch_up()
    selection = Selection(**filters)
    filtering = any(vars(selection).values())
    if bool(ids) == filtering:
        raise HoldoverError("Say what to forget: either ids, or a session, a project or other filters.")
    items = _selected(call, selection) if filtering else [item for id in ids for item in _named(call, id)]
    items = _with_copies(call, items)
    result = {"forgotten": described(call.catalog, items[:DEFAULT_LIMIT]), **paging(len(items), DEFAULT_LIMIT, 0)}
    if items and not dry_run:
        erase(call.store, items)
        call.memory.engine().await_purge(_PURGE_SECONDS)
    return result


def _named(call: Call, id: str) -> list[Item]:
    item = call.item(id)
    return _selected(call, Selection(session=item.session)) if id.strip() == item.session else [item]


def _selected(call: Call, selection: Selection) -> list[Item]:
    filter = selection.filter(call)
    if not (selection.all_projects or selection.session):  # Global notes are no project's to delete.
        filter = replace(filter, projects=call.project(selection.project).names)
    condition, values = selection.sql(filter)
    return call.catalog.items(condition, *values)


def _with_copies(call: Call, items: list[Item]) -> list[Item]:
    """A note and the messages that it was made from say the same, so neither goes without the other."""
    found = {item.id: item for item in items}
    sourcing = [edge for edge in edges_of(call.catalog, found) if edge.relation == "source"]
    related = {id for edge in sourcing for id in (edge.source, edge.target)}
    sessions = {(each.host, each.session) for each in call.catalog.with_ids(related) if each.session}
    said = [message.id for session in sessions for message in call.catalog.session(*session)]
    related |= {reply for reply, prompt in prompts_answered(call.catalog, said).items() if prompt in related}
    return list(
        (found | {item.id: item for item in call.catalog.with_ids(related) if call.sees(item.project)}).values()
    )

"""This machine's part in forgetting on a server: its queue, its cursors, and the vault that it would go back to."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace

from holdover.remote.client.outbox import Outbox
from plugin_core.operations.call import Call, Data
from plugin_core.operations.selection import Selection
from plugin_core.projects import ends_with
from plugin_core.records import Item, Message
from plugin_core.store.erase import erase
from plugin_core.store.traces import clear_traces
from plugin_core.store.withholding import without_held_text
from plugin_core.vault.tombstones import line_bans


def forget_here_too(outbox: Outbox, call: Call, arguments: Data, answer: Data) -> Data:
    """The server's answer, with the items counted that never reached it. A server of release 0.1 sends no bans."""
    bans, dry_run = set(answer.pop("bans", ())), bool(arguments.get("dry_run"))
    is_selected = _selector(call, arguments)
    unsent = outbox.take_out(lambda item: is_selected(item) or not bans.isdisjoint(_bans_of(item)), dry_run)
    bans |= {ban for item in unsent for ban in _bans_of(item)}
    if bans and not dry_run:
        outbox.refresh()
        erase(outbox, [item for item in _own_items(outbox) if not bans.isdisjoint(_bans_of(item))], sorted(bans))
        clear_traces(outbox.state, outbox.catalog, unsent)
        # The bans do not tell which tasks were planned in those sessions, so the cursors give up all of theirs.
        sessions = {arguments.get("session"), *(each["session"] for each in answer["forgotten"])}
        outbox.state.change_cursors(lambda session, cursor: without_held_text(cursor, lambda _: session in sessions))
        outbox.state.vacuum()
        outbox.drop_search_tables()
    return answer | {"total_count": answer["total_count"] + len(unsent)}


def _bans_of(item: Item) -> set[str]:
    return {item.likeness} if isinstance(item, Message) else line_bans(item) if item.imported_from else set()


def _own_items(outbox: Outbox) -> Iterator[Item]:
    """What was captured before the server was set."""
    yield from outbox.catalog.notes()
    for messages in outbox.catalog.all_sessions():
        yield from messages


def _selector(call: Call, arguments: Data) -> Callable[[Item], bool]:
    """The same choice that the server made, for items that it has not got. Those have no ids that anyone has seen."""
    if ids := arguments.get("ids"):
        return lambda item: item.session in ids
    selection = Selection(**{each.name: arguments[each.name] for each in fields(Selection) if each.name in arguments})
    anywhere = selection.all_projects or (selection.session and not selection.project)
    filter = replace(selection.filter(call), projects=())
    names = call.project(selection.project).names

    def is_selected(item: Item) -> bool:
        in_project = anywhere or any(ends_with(item.project, name) for name in names)
        return (
            bool(in_project) and filter.admits(item.project, item.host, item.kind, item.time) and selection.admits(item)
        )

    return is_selected

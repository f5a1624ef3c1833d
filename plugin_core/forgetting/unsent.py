"""This machine's part in forgetting on a server: its queue, its cursors, and the vault that it would go back to."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from plugin_core.calls.call import Call, Data
from plugin_core.calls.selection import Filters, filter_for
from plugin_core.forgetting.erase import erase
from plugin_core.projects import ends_with
from plugin_core.records import Item, Message
from plugin_core.store.makers import only_its_own
from plugin_core.store.store import Store
from plugin_core.store.traces import clear_traces
from plugin_core.store.vectors import VectorFile
from plugin_core.store.withholding import with_held_text
from plugin_core.vault.tombstones import line_bans

TakeOut = Callable[[Callable[[Item], bool], bool], Sequence[Item]]
"""Takes the chosen items out of the queue for the server, or in a dry run only lists them."""


def forget_here_too(take_out: TakeOut, call: Call, arguments: Data, answer: Data) -> Data:
    """The server's answer, with the items counted that never reached it."""
    bans, dry_run = set(answer["bans"]), bool(arguments.get("dry_run"))
    arguments = _with_whole_sessions(arguments, answer)
    store, is_selected = call.store, _selector(call, arguments)
    unsent = take_out(lambda item: is_selected(item) or not bans.isdisjoint(_bans_of(item)), dry_run)
    bans |= {ban for item in unsent for ban in _bans_of(item)}
    if bans and not dry_run:
        store.refresh()
        erase(store, [item for item in _own_items(store) if not bans.isdisjoint(_bans_of(item))], sorted(bans))
        clear_traces(store.state, store.catalog, unsent)
        # The bans do not tell which tasks were planned in those sessions, so the cursors give up all of theirs.
        sessions = {arguments.get("session"), *(each["session"] for each in answer.get("forgotten", ()))}
        store.state.change_cursors(
            lambda session, cursor: with_held_text(cursor, lambda text: "" if session in sessions else text)
        )
        store.state.vacuum()
        if store.catalog.mark("purge"):  # Nothing purges the search tables here. Leaving the server builds them again.
            for name in ("tables", "texts-*", "vectors-*"):
                for folder in store.home.index.glob(name):
                    shutil.rmtree(folder, ignore_errors=True)
            store.catalog.set_mark("generation", None)
            VectorFile(store.home.vectors, store.catalog).purge()
            store.catalog.vacuum()
            store.catalog.set_mark("purge", None)
    return answer | {"total_count": answer.get("total_count", 0) + len(unsent)} if unsent else answer


def _with_whole_sessions(arguments: Data, answer: Data) -> Data:
    """Where only the start of a session's id was given, the server has worked out the rest."""
    sessions = sorted({each["session"] for each in answer.get("forgotten", ()) if each["session"]})

    def whole(name: str | None) -> str | None:
        return next((session for session in sessions if name and session.startswith(name)), name)

    return arguments | {"ids": [*map(whole, arguments.get("ids") or ())], "session": whole(arguments.get("session"))}


def _bans_of(item: Item) -> set[str]:
    return {item.likeness} if isinstance(item, Message) else line_bans(item) if item.imported_from else set()


def _own_items(store: Store) -> Iterator[Item]:
    """What was captured before the server was set."""
    yield from store.catalog.notes()
    for messages in store.catalog.all_sessions():
        yield from messages


def _selector(call: Call, arguments: Data) -> Callable[[Item], bool]:
    """The same choice that the server made, for items that it has not got. Those have no ids that anyone has seen."""
    if ids := arguments.get("ids"):
        return lambda item: item.session in ids
    filters = cast(Filters, {name: arguments[name] for name in arguments.keys() & Filters.__optional_keys__})
    anywhere = filters.get("all_projects") or (filters.get("session") and not filters.get("project"))
    filter = replace(filter_for(call, filters | {"session": None}), projects=(), session=filters.get("session"))
    project = call.project(filters.get("project"))

    def is_selected(item: Item) -> bool:
        is_named = any(ends_with(item.project, name) for name in project.names)
        return bool(anywhere or (is_named and only_its_own(call.catalog, project, [item]))) and filter.admits_item(item)

    return is_selected

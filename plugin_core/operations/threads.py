"""Naming, listing and continuing threads."""

import secrets
import time

from plugin_core.envelope import fit
from plugin_core.errors import HoldoverError
from plugin_core.lifecycle import checkpoint, threads
from plugin_core.operations.call import Call, Data
from plugin_core.operations.note_fields import checked_line, checked_text
from plugin_core.operations.results import DEFAULT_LIMIT, check_page, described, paging
from plugin_core.records import Note, derived_id
from plugin_core.store.state import Context
from plugin_core.util.times import iso
from plugin_core.vault.links import link_name


def name_thread(call: Call, name: str, state: str = "", session: str = "") -> Data:
    """Put a session, by default the current one, in a new thread or in the one of that name."""
    if not link_name(name := checked_line(name)):
        raise HoldoverError("A thread needs a name, such as billing-refactor.")
    call.catch_up()
    context = _session(call, session)
    with call.store.locked():
        thread = _find(call, name)
        if not thread:
            text, id = checked_text(state or name), derived_id("n", secrets.token_hex())
            thread = Note(id, text, time.time(), "thread", call.project().name, name, host=call.host)
            call.store.add_note(thread)
        elif state:
            call.store.edit_note(thread.id, {}, checked_text(state))
        threads.join(call.store, thread, context)
    call.memory.changed()
    return _described(call, [call.note(thread.id)])[0]


def list_threads(call: Call, all_projects: bool = False, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Data:
    """The most recently worked on first."""
    check_page(limit, offset)
    call.catch_up()
    scope = call.scope(None, all_projects)
    found = _described(call, [each for each in call.catalog.notes("kind = 'thread'") if each.project in scope])
    found.sort(key=lambda each: each["last_active"], reverse=True)
    return {"threads": found[offset : offset + limit], **paging(len(found), limit, offset)}


def continue_thread(call: Call, name: str) -> Data:
    """Its state, now for an agent that asks, and at their start for the next sessions in its project."""
    call.catch_up()
    thread = _find(call, name) or (None if call.host else _find(call, name, all_projects=True))
    if not thread:
        raise HoldoverError(f"This project has no thread named {checked_line(name)!r}. List the threads to see them.")
    project = call.project(thread.project or None)
    call.store.state.set_active_thread(project.personal_name, thread.id)
    state = fit(threads.thread_sections(call.catalog, thread, project), checkpoint.MAX_CHARACTERS)
    if call.host and (context := call.session()):
        threads.join(call.store, thread, context)
        call.store.state.mark_shown(context, state.ids)
    return _described(call, [call.note(thread.id)])[0] | {"state": state.text}


def leave_thread(call: Call) -> Data:
    """New sessions in this project start afresh again."""
    project = call.project()
    thread = threads.active_thread(call.store, project)
    call.store.state.set_active_thread(project.personal_name, None)
    return {"left": thread and thread.title}


def _find(call: Call, name: str, all_projects: bool = False) -> Note | None:
    scope = call.scope(None, all_projects)
    known = (each for each in call.catalog.notes("kind = 'thread' ORDER BY time DESC") if each.project in scope)
    return next((each for each in known if link_name(name) in (each.id, link_name(each.title))), None)


def _session(call: Call, given: str) -> Context:
    if context := None if given else call.session():
        return context
    scope = call.project().names
    latest = (each for each in call.catalog.db.rows("SELECT host, session, project FROM sessions ORDER BY time DESC"))
    if given:
        item = call.item(given)
        return Context(item.host, item.session, "")
    for host, session, project in latest:
        if project in scope:
            return Context(host, session, "")
    raise HoldoverError("This project has no session to name yet. Send an agent a prompt first.")


def _described(call: Call, found: list[Note]) -> list[Data]:
    results = described(call.catalog, found)
    for thread, result in zip(found, results, strict=True):
        active = threads.active_thread(call.store, call.project(thread.project or None))
        sql = "session_key IN (SELECT key FROM sessions WHERE host || ':' || session = ?) ORDER BY key DESC LIMIT 1"
        ends = [
            end for member in thread.sessions for end in call.catalog.messages(sql, member) if call.sees(end.project)
        ]
        last = max(ends, key=lambda each: each.time, default=None)
        result["sessions"] = list(thread.sessions)
        result["active"] = bool(active and active.id == thread.id)
        result["last_active"] = iso(last.time if last else thread.time)
        result["last_host"] = last and last.host
        result["folder"] = last and last.cwd
    return results

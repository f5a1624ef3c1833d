"""Naming, listing and continuing threads."""

import secrets
from typing import Annotated, TypedDict

from plugin_core.calls.arguments import DEFAULT_LIMIT, About, AllProjects, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, Page, described, paging
from plugin_core.cards import checkpoint
from plugin_core.envelope import fit
from plugin_core.errors import HoldoverError
from plugin_core.lifecycle import threads
from plugin_core.operations.note_fields import checked_line, checked_text
from plugin_core.records import Note, derived_id
from plugin_core.store import queries
from plugin_core.store.queries import Filter
from plugin_core.store.state import Context
from plugin_core.util.times import iso, now
from plugin_core.vault.links import link_name

Name = Annotated[str, About("The thread's name.")]


class Thread(Described):
    """Its `folder` is the one that it was last worked on in."""

    sessions: list[str]
    active: bool
    last_active: str
    last_host: str | None


class Continued(Thread):
    state: str


class Threads(Page):
    threads: list[Thread]


class Left(TypedDict):
    left: str | None


def name_thread(
    call: Call,
    name: Name,
    state: Annotated[str, About("What is done, and what comes next.", "TEXT")] = "",
    session: Annotated[str, About("Default: the latest session in this project.", "S")] = "",
) -> Thread:
    """Put a session, by default the current one, in a new thread or in the one of that name."""
    if not link_name(name := checked_line(name)):
        raise HoldoverError("A thread needs a name, such as billing-refactor.")
    call.catch_up()
    context = _session(call, session)
    with call.store.locked():
        thread = _find(call, name)
        if not thread:
            text, id = checked_text(state or name), derived_id("n", secrets.token_hex())
            here = call.project().name
            thread = Note(id, text, now(), "thread", here, name, host=call.host, saved_by=call.signature(here))
            call.store.add_note(thread)
        elif state:
            call.store.edit_note(thread.id, {}, checked_text(state))
        threads.join(call.store, thread, context)
    call.runtime.changed()
    return _described(call, [call.note(thread.id)])[0]


def list_threads(
    call: Call, all_projects: AllProjects = False, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Threads:
    """The most recently worked on first."""
    call.catch_up()
    scope = call.scope(None, all_projects)
    found = _described(call, queries.newest_notes(call.catalog, scope, ["thread"]))
    found.sort(key=lambda each: each["last_active"], reverse=True)
    return {"threads": found[offset : offset + limit], **paging(len(found), limit, offset)}


def continue_thread(call: Call, name: Name, dry_run: bool = False) -> Continued:
    """Its state, for one session, which joins it: that of the agent that asks, or else the project's next."""
    call.catch_up()
    anywhere = not call.host
    thread = _find(call, name) or _find(call, name, anywhere) or _find(call, call.completed(name), anywhere)
    if not thread:
        raise HoldoverError(f"This project has no thread named {checked_line(name)!r}. List the threads to see them.")
    project = call.project(thread.project or None)
    state = fit(threads.thread_sections(call.catalog, thread, project), checkpoint.MAX_CHARACTERS)
    if not call.host and not dry_run:
        call.store.state.set_active_thread(project.personal_name, thread.id)
    elif not dry_run and (context := call.session()):
        threads.join(call.store, thread, context)
        call.store.state.mark_shown(context, state.ids)
    return {**_described(call, [call.note(thread.id)])[0], "state": state.text}


def leave_thread(call: Call) -> Left:
    """The project's next session starts afresh again. The session of an agent that asks leaves its thread."""
    project = call.project()
    thread = threads.active_thread(call.store, project)
    call.store.state.set_active_thread(project.personal_name, None)
    if call.host and (context := call.session()) and (own := threads.thread_of(call.catalog, context, project)):
        threads.leave(call.store, thread := own, context)
    return {"left": thread.title if thread else None}


def _find(call: Call, name: str, all_projects: bool = False) -> Note | None:
    known = queries.newest_notes(call.catalog, call.scope(None, all_projects), ["thread"])
    return next((each for each in known if link_name(name) in (each.id, link_name(each.title))), None)


def _session(call: Call, given: str) -> Context:
    if context := None if given else call.session():
        return context
    if given:
        item = call.item(given)
        return Context(item.host, item.session, "")
    for latest in queries.sessions(call.catalog, Filter(call.project().names), limit=1):
        return Context(latest.host, latest.session, "")
    raise HoldoverError("This project has no session to name yet. Send an agent a prompt first.")


def _described(call: Call, found: list[Note]) -> list[Thread]:
    results: list[Thread] = []
    for thread, about in zip(found, described(call.catalog, found), strict=True):
        active = threads.active_thread(call.store, call.project(thread.project or None))
        members = (member.partition(":") for member in thread.sessions)
        keys = [key for host, _, session in members for key in call.catalog.ends_of_session(host, session, None, 0, 1)]
        ends = [end for end in call.catalog.with_keys(keys) if call.sees(end.project)]
        last = max(ends, key=lambda each: each.time, default=None)
        is_active, time = bool(active and active.id == thread.id), iso(last.time if last else thread.time)
        host, folder = (last.host, last.cwd) if last else (None, None)
        results.append(
            {
                **about,
                "sessions": [*thread.sessions],
                "active": is_active,
                "last_active": time,
                "last_host": host,
                "folder": folder,
            }
        )
    return results

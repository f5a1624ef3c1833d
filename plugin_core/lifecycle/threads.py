"""Threads: a name for a piece of work that runs through several sessions, in any hosts."""

from plugin_core.cards.checkpoint import checkpoint_sections
from plugin_core.cards.text import when_and_where
from plugin_core.envelope import Line, Section, note_line
from plugin_core.lifecycle.launches import WAITING_SECONDS
from plugin_core.projects import Project
from plugin_core.records import Note
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.times import now


def member_name(context: Context) -> str:
    return f"{context.host}:{context.session}"


def join(store: Store, thread: Note, context: Context) -> None:
    with store.locked():
        if name := store.catalog.file_of(thread.id):
            store.mirror.follow(name)
        latest = store.catalog.get(thread.id)
        if isinstance(latest, Note) and member_name(context) not in latest.sessions:
            store.edit_note(thread.id, {"sessions": (*latest.sessions, member_name(context))})


def leave(store: Store, thread: Note, context: Context) -> None:
    with store.locked():
        store.refresh_notes()
        if isinstance(latest := store.catalog.get(thread.id), Note):
            others = [member for member in latest.sessions if member != member_name(context)]
            store.edit_note(thread.id, {"sessions": others or None})


def active_thread(store: Store, project: Project) -> Note | None:
    """The one that `holdover thread continue` has left for the project's next session."""
    id = store.state.active_thread(project.personal_name, now() - WAITING_SECONDS)
    return _in_scope(store.catalog, id, project)


def thread_to_open_with(store: Store, context: Context, project: Project, launched_for: str) -> Note | None:
    """The one that the session was opened for, or is in already. Failing that, a new session takes the active one."""
    catalog = store.catalog
    if thread := _in_scope(catalog, launched_for, project) or thread_of(catalog, context, project):
        return thread
    thread = active_thread(store, project)
    if not thread or catalog.ends_of_session(context.host, context.session, "assistant", 1, 0):
        return None
    return thread if store.state.take_active_thread(project.personal_name, thread.id) else None


def _in_scope(catalog: Catalog, id: str | None, project: Project) -> Note | None:
    thread = catalog.get(id) if id else None
    return thread if isinstance(thread, Note) and thread.kind == "thread" and thread.project in project.scope else None


def thread_of(catalog: Catalog, context: Context, project: Project) -> Note | None:
    threads = queries.newest_notes(catalog, project.scope, ["thread"])
    return next((thread for thread in threads if member_name(context) in thread.sessions), None)


def members_of(thread: Note) -> list[tuple[str, str]]:
    """The host and the name of each of its sessions."""
    return [(host, session) for host, _, session in (member.partition(":") for member in thread.sessions)]


def thread_sections(catalog: Catalog, thread: Note, project: Project) -> list[Section]:
    """A thread never carries one project's messages into another."""
    members = members_of(thread)
    ends = catalog.with_keys(key for member in members for key in catalog.ends_of_session(*member, None, 0, 1))
    last = sorted((end for end in ends if end.project in project.names), key=lambda end: end.time)[-1:]
    return [
        Section("This session continues a thread", [Line(note_line(thread, 900), (thread.id,))], weight=5),
        Section("Where it stopped", [Line(when_and_where(each)) for each in last], weight=3),
        *checkpoint_sections(catalog, members, withheld_ids(catalog, project), project.names),
    ]

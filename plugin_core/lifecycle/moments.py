"""What holdover does at each moment of a session. Every hook of every host ends up in `handle`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from plugin_core.faults import report_fault
from plugin_core.lifecycle import brief, checkpoint, threads
from plugin_core.lifecycle.capture import Reader, Source, capture_entries, capture_transcript
from plugin_core.lifecycle.events import Event, Moment
from plugin_core.lifecycle.recall import recall
from plugin_core.lifecycle.sections import Injection, fit
from plugin_core.projects import Project, project_at
from plugin_core.settings import Settings
from plugin_core.state import Context
from plugin_core.store import Store

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

_SESSIONS_TO_CATCH_UP = 8


@dataclass(frozen=True)
class Means:
    """What the process that handles an event has to work with. A hook with no worker has less than the worker."""

    store: Store
    settings: Settings
    read: Reader
    capturing: Callable[[Callable[[], object]], None]
    """Runs a capture and records its faults. It may stop waiting for a long one."""
    engine: Callable[[], "Engine"] | None = None
    """Waits for search to load, for as long as the hook can. Without it, prompts get no recall."""
    project: Project | None = None
    """The event's project, where another machine has worked it out."""


def handle(event: Event, means: Means) -> str:
    """The text for the model, which is usually empty."""
    state = means.store.state
    context = _context_of(event, means)
    project = means.project or project_at(context.folder, means.settings)

    if event.moment is Moment.PROMPT and event.aside != context.aside:
        state.save_context(context := replace(context, aside=event.aside))
    if event.moment is not Moment.PROMPT or event.entries or event.unflushed:
        means.capturing(lambda: _capture(event, context, project, means))
    if event.moment is Moment.COMPACTING:
        state.save_context(replace(context, owes_checkpoint=True))
    if event.moment is Moment.FORK:
        state.save_context(replace(context, opening=context.opening or ""))
    if event.closes:
        state.save_context(replace(context, opening=None))
        state.clear_shown(context)
    if not means.settings.recalls(project.tables):
        return ""

    match event.moment:
        case Moment.START if context.opening is None:
            return _open(context, project, means)
        case Moment.START if event.replay:
            return context.opening or ""
        case Moment.COMPACTED:
            return _restore(context, project, means)
        case Moment.PROMPT if event.fleeting:
            state.clear_shown(context)
            text = _answer_prompt(replace(event, opens=True), replace(context, opening=None), project, means)
            return _begin_with(Injection(text), context, means)
        case Moment.PROMPT:
            return _answer_prompt(event, context, project, means)
    return ""


def _context_of(event: Event, means: Means) -> Context:
    """A session stays in the folder where it began while the agent moves about below it."""
    known = means.store.state.context(event.host, event.session)
    if known and (not event.cwd or Path(event.cwd).is_relative_to(known.folder)):
        if event.moment is Moment.PROMPT:
            means.store.state.touch(known)
        return known
    context = replace(known, folder=event.cwd) if known else Context(event.host, event.session, event.cwd)
    means.store.state.save_context(context)
    if event.transcript:
        means.store.state.watch(event.transcript)
    return context


def _capture(event: Event, context: Context, project: Project, means: Means) -> None:
    store, settings = means.store, means.settings
    if event.transcript and event.moment is not Moment.PROMPT:
        store.state.watch(event.transcript)
        capture_transcript(store, settings, event.transcript, means.read, context)
    source = Source(project.name, event.host, event.session, event.cwd, tables=project.tables)
    entries = list(event.entries)
    if event.unflushed:
        entries += event.unflushed(store.state.reading(event.transcript).cursor if event.transcript else {})
    if not context.aside:
        capture_entries(store, settings, source, entries, context)
    if event.moment is Moment.START:
        # A host that was killed never said that it was idle, and the brief should know how far it got.
        for transcript in store.state.watched(_SESSIONS_TO_CATCH_UP):
            if transcript != event.transcript:
                capture_transcript(store, settings, transcript, means.read)


def _answer_prompt(event: Event, context: Context, project: Project, means: Means) -> str:
    opening = ""
    if context.owes_checkpoint or event.compacted_at > context.since:
        opening = _restore(context, project, means)
        context = replace(context, since=time.time())
    elif event.opens and context.opening is None:
        opening = _open(context, project, means)
    recalled = _recall(event, context, project, means)
    means.store.state.mark_shown(context, recalled.ids)
    return "\n".join(filter(None, (opening, recalled.text)))


def _recall(event: Event, context: Context, project: Project, means: Means) -> Injection:
    if means.engine is None:
        return Injection()
    try:
        return recall(means.engine(), event.prompt, project, context, means.settings.captures(project.tables))
    except Exception as error:  # A checkpoint that goes with this prompt must still arrive.
        report_fault(means.store, f"{event.host} recall", error)
        return Injection()


def _open(context: Context, project: Project, means: Means) -> str:
    means.store.refresh_notes()
    store, catalog = means.store, means.store.catalog
    notes = brief.note_sections(catalog, project, context.host)
    if thread := threads.active_thread(store, project):
        store.state.set_active_thread(project.personal_name, thread.id)
        means.capturing(lambda: threads.join(store, thread, context))
        sections = threads.thread_sections(catalog, thread, project) + notes
        return _begin_with(fit(sections, checkpoint.MAX_CHARACTERS), context, means)
    sections = [*notes, brief.last_session_section(catalog, project, context)]
    return _begin_with(fit(sections, brief.MAX_CHARACTERS), context, means)


def _restore(context: Context, project: Project, means: Means) -> str:
    means.store.refresh_notes()
    means.store.state.clear_shown(context)
    catalog = means.store.catalog
    if thread := threads.thread_of(catalog, context, project):
        sections = threads.thread_sections(catalog, thread, project)
    else:
        sections = checkpoint.checkpoint_sections(catalog, catalog.session(context.host, context.session))
    sections += brief.note_sections(catalog, project, context.host)
    restored = replace(context, since=time.time(), owes_checkpoint=False)
    return _begin_with(fit(sections, checkpoint.MAX_CHARACTERS), restored, means)


def _begin_with(opening: Injection, context: Context, means: Means) -> str:
    means.store.state.save_context(replace(context, opening=opening.text))
    means.store.state.mark_shown(context, opening.ids)
    return opening.text

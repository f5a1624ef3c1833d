"""What holdover does at each moment of a session. Every hook of every host ends up in `handle`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from plugin_core.envelope import Injection, fit
from plugin_core.events import Event, Moment, Transcript
from plugin_core.lifecycle import brief, checkpoint, threads
from plugin_core.lifecycle.capture import Reader, Source, as_stored, capture_entries, capture_transcript
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.projects import Project, is_in_repository, project_at
from plugin_core.recall.pipeline import recall, searchable
from plugin_core.settings import Settings
from plugin_core.store.faults import report_fault
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.store.withholding import Withholding

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

_SESSIONS_TO_CATCH_UP = 8
_ANSWERED = (Moment.START, Moment.COMPACTED, Moment.PROMPT)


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

    record_pauses(means.store.home, state)
    if event.prompt:
        event = replace(event, prompt=_withhold_from_prompt(event, project, means))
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
    if event.moment not in _ANSWERED or not means.settings.recalls(project.tables):
        return ""
    if not means.store.glance():
        return ""
    context = state.context(event.host, event.session) or context  # Erasing may have dropped its saved brief.

    match event.moment:
        case Moment.START if context.opening is None:
            return _open(context, project, means).text
        case Moment.START if event.replay:
            return context.opening or ""
        case Moment.COMPACTED:
            return _restore(context, project, means).text
        case Moment.PROMPT if event.fleeting:
            state.clear_shown(context)
            whole = _answer_prompt(replace(event, opens=True), replace(context, opening=None), project, means)
            return _begin_with(whole, context, means).text
        case Moment.PROMPT:
            return _answer_prompt(event, context, project, means).text
    return ""


def catch_up(store: Store, settings: Settings, read: Reader, apart_from: Transcript | None = None) -> None:
    """Capture what the latest sessions have gained. A host that was killed never said that it was idle."""
    for transcript in store.state.watched(_SESSIONS_TO_CATCH_UP):
        if transcript != apart_from:
            capture_transcript(store, settings, transcript, read)


def _context_of(event: Event, means: Means) -> Context:
    state = means.store.state
    known = state.context(event.host, event.session)
    context = known or Context(event.host, event.session, event.cwd)
    context = replace(
        context,
        folder=_folder_to_file_under(context, event.cwd),
        first_folder=context.first_folder or context.folder,
        project_override=means.settings.project_override,
    )
    if context != known:
        state.save_context(context)
        if event.transcript:
            state.watch(event.transcript)
    elif event.moment is Moment.PROMPT:
        state.touch(context)
    return context


def _folder_to_file_under(context: Context, cwd: str) -> str:
    """A session stays where it began while the agent moves below that, or into a folder above that is no repository."""
    if not cwd:
        return context.folder
    for folder in filter(None, (context.first_folder, context.folder)):
        if Path(cwd).is_relative_to(folder):
            return folder
    is_above = Path(context.folder).is_relative_to(cwd)
    return context.folder if is_above and not is_in_repository(cwd) else cwd


def _withhold_from_prompt(event: Event, project: Project, means: Means) -> str:
    """The turn is captured only when it ends, but the agent may save a note before that, or be killed."""
    withholding = Withholding(means.store.state, event.host, event.session)
    withholding.learn_private(event.prompt, means.store.catalog.chunks_holding)
    if not means.settings.captures(project.tables):
        withholding.pause_prompt(as_stored(event.prompt))
    return withholding.hide_private(searchable(event.prompt)) if withholding.knows_private_words else event.prompt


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
        catch_up(store, settings, means.read, event.transcript)  # The brief should know how far they got.


def _answer_prompt(event: Event, context: Context, project: Project, means: Means) -> Injection:
    opening = Injection()
    if context.owes_checkpoint or event.compacted_at > context.since:
        opening = _restore(context, project, means)
        context = replace(context, since=time.time())
    elif event.opens and context.opening is None:
        opening = _open(context, project, means)
    recalled = _recall(event, context, project, means)
    means.store.state.mark_shown(context, recalled.ids)
    return Injection("\n".join(filter(None, (opening.text, recalled.text))), quoted=opening.quoted + recalled.quoted)


def _recall(event: Event, context: Context, project: Project, means: Means) -> Injection:
    if means.engine is None:
        return Injection()
    try:
        return recall(means.engine(), event.prompt, project, context, means.settings.captures(project.tables))
    except Exception as error:  # A checkpoint that goes with this prompt must still arrive.
        report_fault(means.store, f"{event.host} recall", error)
        return Injection()


def _open(context: Context, project: Project, means: Means) -> Injection:
    store, catalog = means.store, means.store.catalog
    notes = brief.note_sections(catalog, project, context.host)
    if thread := threads.active_thread(store, project):
        store.state.set_active_thread(project.personal_name, thread.id)
        means.capturing(lambda: threads.join(store, thread, context))
        sections = threads.thread_sections(catalog, thread, project) + notes
        return _begin_with(fit(sections, checkpoint.MAX_CHARACTERS), context, means)
    sections = [*notes, brief.last_session_section(catalog, project, context)]
    return _begin_with(fit(sections, brief.MAX_CHARACTERS), context, means)


def _restore(context: Context, project: Project, means: Means) -> Injection:
    means.store.state.clear_shown(context)
    catalog = means.store.catalog
    if thread := threads.thread_of(catalog, context, project):
        sections = threads.thread_sections(catalog, thread, project)
    else:
        sections = checkpoint.checkpoint_sections(
            catalog, checkpoint.working_messages(catalog, context.host, context.session)
        )
    sections += brief.note_sections(catalog, project, context.host)
    restored = replace(context, since=time.time(), owes_checkpoint=False)
    return _begin_with(fit(sections, checkpoint.MAX_CHARACTERS), restored, means)


def _begin_with(opening: Injection, context: Context, means: Means) -> Injection:
    means.store.state.save_context(replace(context, opening=opening.text, quoted=" ".join(opening.quoted)))
    means.store.state.mark_shown(context, opening.ids)
    return opening

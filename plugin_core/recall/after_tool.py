"""What a look-up by key gives after a tool: the cure for an error that was met before, or a note about a file."""

import time
from collections.abc import Sequence

from plugin_core import envelope
from plugin_core.envelope import Injection, Line, injection_of
from plugin_core.events import CommandFailed, Event, FileRead
from plugin_core.language.commands import steps_of, work_of
from plugin_core.language.error_words import specific_lines
from plugin_core.language.file_names import files_named, means
from plugin_core.language.mentions import key_of_edit
from plugin_core.projects import Project
from plugin_core.recall import hints
from plugin_core.recall.cures import cures_for, notes_naming
from plugin_core.records import Item, Note
from plugin_core.store import mentions, recall_log
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.recall_log import INJECTED, Weighed
from plugin_core.store.standing import current
from plugin_core.store.state import Context
from plugin_core.store.store import Store

MAX_CHARACTERS = 600
_NOTES_LISTED = 50
_MOST_EVENTS = 20
ToolEvent = FileRead | CommandFailed


def after_tool(
    store: Store, events: Sequence[Event], project: Project, context: Context, log_cue: bool = True
) -> Injection:
    """With nothing to say, which is usual, it reads a few rows of the catalog and writes nothing."""
    started = time.perf_counter()
    for event in [event for event in events if isinstance(event, ToolEvent)][:_MOST_EVENTS]:
        # Only then is the vault checked for what was forgotten or changed from outside.
        if _lines_for(store, event, project, context) and store.glance():
            lines = _lines_for(store, event, project, context)
            with store.state.db.transaction():  # Hosts run tools side by side, and only one may say it.
                lines = _unshown(lines, store.state.shown(context))
                injection = injection_of("\n".join(line.text for line in lines), lines)
                store.state.mark_shown(context, injection.ids)
            if lines:
                _log(store, event, project, context, injection, time.perf_counter() - started, log_cue)
                return injection
    return Injection()


def _log(
    store: Store, event: ToolEvent, project: Project, context: Context, given: Injection, seconds: float, log_cue: bool
) -> None:
    """The path or the error is logged as capture will store it, so that forgetting that message clears the entry."""
    cue, text = ("failure", event.output) if isinstance(event, CommandFailed) else ("file", event.path)
    weighed = [Weighed(id, INJECTED, 1.0, None, 0.0) for id in envelope.ids_in(given.text)]
    logged = text if log_cue else ""
    recall_log.record(
        store.state, context, project.personal_name, logged, given.text, given.quoted, seconds, weighed, cue
    )


def _lines_for(store: Store, event: ToolEvent, project: Project, context: Context) -> list[Line]:
    """What was shown keeps its place until the end, so that reading a file again does not bring up the next best."""
    room = MAX_CHARACTERS - envelope.OVERHEAD
    if isinstance(event, FileRead):
        lines = _about_file(store.catalog, event, project, context, room)
    else:
        lines = _about_failure(store.catalog, event, project, context, room)
    return _unshown(lines, store.state.shown(context)) if lines else []


def _about_file(catalog: Catalog, event: FileRead, project: Project, context: Context, room: int) -> list[Line]:
    """Somebody chose to save these. Lessons are many, so they must pass the gate instead."""
    notes = mentions.notes_naming_file(catalog, event.path, project.scope, _NOTES_LISTED)
    if not (notes := [note for note in notes if not (note.is_lesson or _is_known(context, note))]):
        return []
    # A bare name such as index.ts says nothing of this file if the project has others of that name.
    edits = mentions.mentioning(catalog, [key_of_edit(event.path)], project.names, _NOTES_LISTED)
    if any(not means(event.path, edit.text) for edit in edits):
        notes = [
            note
            for note in notes
            if any(means(name, event.path) and ("/" in name or "*" in name) for name in files_named(note))
        ]
    wanted = current(catalog, notes) - withheld_ids(catalog, project)
    notes = [note for note in notes if note.id in wanted][:2]
    lines = [hints.note_line(note, event.path, room) for note in notes]
    return lines if sum(len(line.text) + 1 for line in lines) <= room else lines[:1]


def _about_failure(catalog: Catalog, event: CommandFailed, project: Project, context: Context, room: int) -> list[Line]:
    if not (error := specific_lines(event.output)):
        return []
    notes, muted = notes_naming(catalog, error, project.scope), withheld_ids(catalog, project)

    def is_unwanted(item: Item) -> bool:
        return item.id in muted or _is_known(context, item)

    holding = current(catalog, notes) if notes else set()
    if note := next((note for note in notes if note.id in holding and not is_unwanted(note)), None):
        return [hints.note_line(note, " ".join(line.text for line in error), room)]
    cures = cures_for(catalog, error, project.names, is_unwanted) if work_of(event.command) else ()
    for cure in (cure for cure in cures if muted.isdisjoint(message.id for message in cure.messages)):
        # What worked instead is no help to an agent that has just tried it.
        if (
            cure.ran
            or cure.edited
            or not cure.is_another_command
            or steps_of(cure.passed.text) != steps_of(event.command)
        ):
            return [hints.cure_line(cure, room)]
    return []


def _unshown(lines: list[Line], shown: set[str]) -> list[Line]:
    return [line for line in lines if shown.isdisjoint((*line.ids, *line.quoted[:1]))]


def _is_known(context: Context, item: Item) -> bool:
    """It was said in this very context, or the host's own memory holds it. A subagent has not seen its parent's."""
    if isinstance(item, Note) and item.is_built_into(context.host):
        return True
    is_own = (item.host, item.session) == (context.host, context.session) and item.time >= context.since
    return is_own and not context.subagent

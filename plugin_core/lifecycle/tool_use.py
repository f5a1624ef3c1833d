"""What follows a tool's result: the cure for an error that was met before, or what was laid down about a file."""

import time
from collections.abc import Sequence

from plugin_core import envelope
from plugin_core.envelope import Injection, Line, injection_of
from plugin_core.events import CommandFailed, Event, FileRead
from plugin_core.language.commands import steps_of, work_of
from plugin_core.language.error_words import specific_lines
from plugin_core.projects import Project
from plugin_core.recall import hints
from plugin_core.recall.cures import cures_for, notes_naming
from plugin_core.recall.files import rulings_on
from plugin_core.records import Item, Note
from plugin_core.rules.rulebook import evidence_ban
from plugin_core.store import recall_log
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import is_whole, withheld_ids
from plugin_core.store.recall_log import Weighed
from plugin_core.store.standing import current
from plugin_core.store.state import Context
from plugin_core.store.store import Store

MAX_CHARACTERS = 600
_MOST_RULINGS = 2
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
    weighed = [Weighed(id, "injected", 1.0, None, 0.0) for id in envelope.ids_in(given.text)]
    logged = text if log_cue else ""
    recall_log.record(
        store.state, context, project.personal_name, logged, given.text, given.quoted, seconds, weighed, cue
    )


def _lines_for(store: Store, event: ToolEvent, project: Project, context: Context) -> list[Line]:
    """What was shown keeps its place until the end, so that reading a file again does not bring up the next best."""
    room = MAX_CHARACTERS - envelope.OVERHEAD
    if isinstance(event, FileRead):
        lines = _about_file(store, event, project, context, room)
    else:
        lines = _about_failure(store.catalog, event, project, context, room)
    return _unshown(lines, store.state.shown(context)) if lines else []


def _about_file(store: Store, event: FileRead, project: Project, context: Context, room: int) -> list[Line]:
    rulings = [
        ruling
        for ruling in rulings_on(store.catalog, event.path, project.scope)
        # Forgetting a rule keeps the message that it came from, which must not go on giving the same order.
        if not _is_known(context, ruling.item) and evidence_ban(ruling.item.id) not in store.tombstones.ids()
    ]
    if rulings and (muted := withheld_ids(store.catalog, project)):
        rulings = [each for each in rulings if each.item.id not in muted and is_whole(each.item, muted)]
    lines: list[Line] = []
    for ruling in sorted(rulings, key=lambda each: not each.names_the_file)[:_MOST_RULINGS]:
        line = hints.ruling_line(ruling, MAX_CHARACTERS - envelope.OVERHEAD)
        if len(line.text) <= room:
            lines.append(line)
            room -= len(line.text) + 1
    return lines


def _about_failure(catalog: Catalog, event: CommandFailed, project: Project, context: Context, room: int) -> list[Line]:
    if not (error := specific_lines(event.output)):
        return []
    notes, muted = notes_naming(catalog, error, project.scope), withheld_ids(catalog, project)

    def is_unwanted(item: Item) -> bool:
        return item.id in muted or _is_known(context, item)

    holding = current(catalog, notes) if notes else set()
    if note := next((note for note in notes if note.id in holding and not is_unwanted(note)), None):
        return [hints.note_line(note, error, room)]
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

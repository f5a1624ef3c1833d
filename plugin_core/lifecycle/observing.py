"""The first half of a hook: recording what happened, and working out all that needs this machine's files."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from plugin_core.envelope import as_stored, searchable
from plugin_core.events import (
    Act,
    CommandFailed,
    Compacted,
    Compacting,
    ContextLost,
    Edit,
    Event,
    FileRead,
    Fork,
    Idle,
    OwnCommand,
    Prompt,
    Run,
    Said,
    Searched,
    Session,
    Start,
    SubagentStart,
    ToolUse,
)
from plugin_core.language.recap import question_in
from plugin_core.lifecycle import launches
from plugin_core.lifecycle.capture import Capture, capture_entries, capture_transcript, catch_up
from plugin_core.lifecycle.filing import folder_to_file_under, folders_whose_switches_hold
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.lifecycle.places import Places
from plugin_core.projects import Project, branch_at, project_at, top_of
from plugin_core.redaction import redact
from plugin_core.repository import Repository, repository_at
from plugin_core.rules import instruction_files
from plugin_core.settings import Settings
from plugin_core.store.state import Context, State
from plugin_core.store.store import Store
from plugin_core.store.withholding import Withholding
from plugin_core.util.times import now

_MID_TURN = (ToolUse, SubagentStart, Act)
E = TypeVar("E", bound=Event)
RunWrite = Callable[[Callable[[], object]], object]
"""Runs a write to the vault and records its faults. It may stop waiting for a long one."""


@dataclass(frozen=True)
class Hook:
    """One call of a hook, with its project and that project's switches worked out."""

    events: Sequence[Event]
    """Those of a tool are as `as_recorded` leaves them, so they compare with stored messages."""
    project: Project
    recalls: bool
    captures: bool
    query: str = ""
    """The prompt as it may be searched for, sent and logged."""
    branch: str = ""
    threshold: float = Settings.recall_threshold
    thread: str = ""
    """The id of the thread that `holdover resume` opened this session for."""
    reviews: bool = True
    remember_patterns: tuple[str, ...] = Settings.remember_patterns
    checks: bool = True
    folder: str = ""
    """Where the agent is, from the top of the repository."""
    stated: frozenset[str] = frozenset()
    """The ids of the statements in the instruction files that its host has read."""
    repository: Repository = field(default_factory=Repository)
    """Git is asked only for a brief, and for a question about the work."""


def first(kind: type[E], events: Sequence[Event]) -> E | None:
    return next((event for event in events if isinstance(event, kind)), None)


def is_mid_turn(events: Sequence[Event]) -> bool:
    return any(isinstance(event, _MID_TURN) for event in events)


def is_before_a_prompt(hook: Hook) -> bool:
    """Whether the next thing to come from its session is likely to be a prompt that gets a search."""
    return (
        hook.recalls and not first(Prompt, hook.events) and any(isinstance(each, Start | Idle) for each in hook.events)
    )


def only_asks(events: Sequence[Event]) -> bool:
    """Events in the middle of a turn come often, and from subagents too. Nothing is read, stored or moved for them."""
    return all(isinstance(event, _MID_TURN) for event in events)


@contextmanager
def observed(events: Sequence[Event], capture: Capture, run_write: RunWrite) -> Iterator[Hook]:
    """The part that needs this machine's files, and is the same with a server. Answer the hook within the block."""
    store, settings = capture.store, capture.settings
    cwd, prompt = events[0].session.cwd, first(Prompt, events)
    branch = redact(branch_at(Path(cwd))) if os.path.isabs(cwd) else ""
    thread = _launched_for(events, store)
    context = context_after(events, store.state, settings.project_override, branch)
    project = project_at(context.folder, settings)
    tables = project.config_tables
    for other in folders_whose_switches_hold(context.first_folder, context.folder) - {context.folder}:
        tables += project_at(other, settings).config_tables
    hook = Hook(events, project, settings.recalls(tables), settings.captures(tables))
    hook = replace(hook, branch=branch, threshold=settings.recall_threshold, thread=thread)
    hook = replace(hook, reviews=settings.reviews, remember_patterns=settings.remember_patterns)
    hook = replace(hook, checks=settings.checks)
    if first(Act, events):
        hook = _about_to_act(hook, context, capture)
    if first(ToolUse, events):
        hide = Withholding(store.state, context.host, context.session).hide_private
        recorded = [as_recorded(event, context.folder, hide) for event in events]
        hook = replace(hook, events=recorded, recalls=hook.recalls and settings.tool_recall)
    if only_asks(events):
        yield hook
        return
    if hook.recalls and (prompt or first(Start, events) or first(Compacted, events)):
        hook = replace(
            hook, stated=_stated_for(context, capture, bool(first(Start, events) or first(Compacted, events)))
        )
    record_pauses(store.home, store.state)
    if prompt and prompt.text:
        # The turn is captured only when it ends, but the agent may save a note before that, or be killed.
        withholding = Withholding(store.state, context.host, context.session)
        withholding.learn_from_prompt(prompt.text, now(), store.catalog)
        withholding.see_prompt(prompt.text, is_paused=not hook.captures)
        hook = replace(hook, query=withholding.hide_private(searchable(prompt.text)))
    elif first(Idle, events) and settings.origins.get("capture") != "HOLDOVER_CAPTURE":  # That lasts the session.
        Withholding(store.state, context.host, context.session).see_turn_end()
    if hook.recalls and ((first(Start, events) and context.opening is None) or question_in(hook.query)):
        hook = replace(hook, repository=repository_at(context.folder))
    if not prompt:
        run_write(lambda: _capture(hook, context, capture))
    try:
        yield hook
    finally:
        if prompt and first(Said, events):  # Only now, or recall would take the prompt for the session's past.
            run_write(lambda: _capture(hook, context, capture))


def _launched_for(events: Sequence[Event], store: Store) -> str:
    session = events[0].session
    if session.cwd and not only_asks(events) and not store.state.context(session.host, session.id):
        launches.reserve(store.home, session)
    return launches.claim(store.home, session) if first(Start, events) else ""


def _stated_for(context: Context, capture: Capture, opens: bool) -> frozenset[str]:
    """A host reads its instruction files as a context opens, and in the folder where the session began."""
    state, name = capture.store.state, ("opened at", context.host, context.session)
    if opens:
        state.set_mark(time.time(), *name)  # noqa: TID251  It is compared with the times of files.
    began, names = context.first_folder or context.folder, capture.readers[context.host].INSTRUCTION_FILES
    is_there = began == context.folder or top_of(Path(began)) == top_of(Path(context.folder))
    return frozenset(instruction_files.statements(began, names, state.mark(*name) or 0) if is_there else ())


def _about_to_act(hook: Hook, context: Context, capture: Capture) -> Hook:
    """With paths from the top of the repository, and without private words if it is to leave the machine."""
    places, cwd = Places(context.folder), hook.events[0].session.cwd
    hide = Withholding(capture.store.state, context.host, context.session).hide_private if capture.outbox else str

    def located(event: Event) -> Event:
        if isinstance(event, Edit):
            return replace(event, path=hide(places.file(event.path, cwd)), text=hide(event.text))
        return replace(event, command=hide(event.command)) if isinstance(event, Run) else event

    if (edit := first(Edit, hook.events)) and os.path.isabs(edit.path):  # It may lie in another worktree.
        hook = replace(hook, branch=redact(branch_at(Path(edit.path).parent)))
    return replace(hook, events=list(map(located, hook.events)), folder=places.file(".", cwd))


def as_recorded(event: Event, folder: str, hide_private: Callable[[str], str]) -> Event:
    """As capture would store it: no secret or private word, a path from the repository's top, the error's few lines."""
    match event:
        case FileRead():
            return replace(event, path=hide_private(Places(folder).file(as_stored(event.path), event.session.cwd)))
        case Searched():
            return replace(event, pattern=hide_private(as_stored(event.pattern, "command")))
        case CommandFailed():
            command, output = as_stored(event.command, "command"), as_stored(event.output, "error")
            return replace(event, command=hide_private(command), output=hide_private(output))
    return event


def context_of(session: Session, state: State, branch: str) -> Context:
    known = state.context(session.host, session.id) or Context(session.host, session.id, session.cwd)
    return replace(known, branch=branch, subagent=session.subagent)


def context_after(events: Sequence[Event], state: State, project_override: str = "", branch: str = "") -> Context:
    """Bring our record of the session's context window up to date."""
    session = events[0].session
    if only_asks(events):
        return context_of(session, state, branch)
    known = state.context(session.host, session.id)
    context = known or Context(session.host, session.id, session.cwd)
    first_folder = context.first_folder or context.folder
    folder = folder_to_file_under(first_folder, context.folder, session.cwd)
    context = replace(
        context, folder=folder, first_folder=first_folder, project_override=project_override, branch=branch
    )
    if context != known and session.transcript:
        state.watch(session.transcript)
    for event in events:
        match event:
            case Prompt():
                context = replace(context, in_own_command=isinstance(event, OwnCommand), command=event.command)
            case Compacting():
                context = replace(context, owes_checkpoint=True)
            case Fork():
                context = replace(context, opening=context.opening or "")
            case ContextLost():
                context = replace(context, opening=None)
                state.clear_shown(context)
    if context != known:
        state.save_context(context)
    elif first(Prompt, events):
        state.touch(context)
    return context


def _capture(hook: Hook, context: Context, capture: Capture) -> None:
    session, is_prompt = hook.events[0].session, first(Prompt, hook.events)
    if session.transcript and not is_prompt:  # A prompt has no time to read it.
        capture.store.state.watch(session.transcript)
        capture_transcript(capture, session.transcript, context)
    if (event := first(Said, hook.events) or first(Fork, hook.events)) and not context.in_own_command:
        cursor = capture.reading(session.transcript).cursor if session.transcript else {}
        capture_entries(capture, capture.readers[session.host].entries_for(event, cursor), context, session.cwd)
    if first(Start, hook.events) and not is_prompt:
        catch_up(capture, apart_from=session.transcript)  # The brief should know how far the others got.

"""What a hook sets off: `observed` records what happened, and `answer` gives the text for the model."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from plugin_core.checks.firing import PROMPT, Step
from plugin_core.checks.form import EDIT, FINISH, RUN
from plugin_core.envelope import ASK_TO_SAVE, Injection, Section, as_stored, fit
from plugin_core.events import (
    Act,
    Answer,
    CommandFailed,
    Compacted,
    Compacting,
    ContextLost,
    Edit,
    Event,
    FileRead,
    Finish,
    Fork,
    Idle,
    OwnCommand,
    Prompt,
    Resend,
    Run,
    Said,
    Session,
    Start,
    SubagentStart,
    ToolUse,
)
from plugin_core.extract.requests import is_for_the_agent_to_judge
from plugin_core.lifecycle import brief, checkpoint, instruction_files, keeping, launches, notices, threads
from plugin_core.lifecycle.capture import Capture, capture_entries, capture_transcript, catch_up
from plugin_core.lifecycle.filing import folder_to_file_under, folders_whose_switches_hold
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.lifecycle.places import Places
from plugin_core.lifecycle.rules import extra_room, holding, new_rules, subagent_context, with_rules
from plugin_core.lifecycle.tool_use import after_tool
from plugin_core.projects import Project, branch_at, project_at, top_of
from plugin_core.recall.gate import fitted_gate
from plugin_core.recall.pipeline import recall, searchable
from plugin_core.records import derived_id, is_within
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store.faults import report_fault
from plugin_core.store.muted import as_given, muted_ids
from plugin_core.store.rules import folders_with_rules
from plugin_core.store.state import Context, State
from plugin_core.store.store import Store
from plugin_core.store.withholding import Withholding
from plugin_core.util.times import now

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

_BRIEFED = "briefed on"
_MOST_CHARACTERS = 9_000
"""Hosts take 10,000 from a hook."""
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
        case CommandFailed():
            command, output = as_stored(event.command, "command"), as_stored(event.output, "error")
            return replace(event, command=hide_private(command), output=hide_private(output))
    return event


def answer(hook: Hook, store: Store, run_write: RunWrite, engine: "Callable[[], Engine] | None" = None) -> Answer:
    """It is usually empty. `engine` waits for search to load, and without it prompts get no recall."""
    events, context = hook.events, context_of(hook.events[0].session, store.state, hook.branch)
    if first(Act, events):
        return _answer_act(hook, store, context)
    if is_mid_turn(events):
        text = _mid_turn_text(hook, store, context) if hook.recalls else ""
    else:
        text = _turn_text(hook, store, run_write, engine)
    kept = _answer_finish(hook, store, context) if first(Finish, events) else Answer()
    is_repeat = (first(Resend, events) and context.opening is not None) or first(SubagentStart, events)
    lines = [
        notices.learned(store, context) if first(Prompt, events) or first(Idle, events) else "",
        notices.reviewed(store, hook.project) if first(Prompt, events) or first(Start, events) else "",
        "" if is_repeat else notices.given(store.catalog, hook.project, context, text),
        notices.unread(store, hook.project) if first(Start, events) and hook.captures and not hook.reviews else "",
        notices.troubled(store, hook.project, hook.stated) if first(Start, events) and not is_repeat else "",
        kept.notice,
    ]
    text = "\n".join(filter(None, (text, kept.text, _request_to_save(hook))))
    return Answer(text, "; ".join(filter(None, lines)), kept.stops)


def _answer_act(hook: Hook, store: Store, context: Context) -> Answer:
    act, is_current = first(Act, hook.events), store.glance()
    store.publish_cues()
    steps = [Step(RUN, each.command, hook.folder, hook.branch) for each in hook.events if isinstance(each, Run)]
    steps += [Step(EDIT, each.text, each.path, hook.branch) for each in hook.events if isinstance(each, Edit)]
    if not (act and steps and is_current and hook.recalls and hook.checks):
        return Answer()
    binding = holding(store.catalog, hook.project)
    kept = keeping.answer_steps(store, hook.project, context, binding, steps, act.can_stop, act.can_remind)
    if kept.stops or not act.can_remind:
        return kept
    of_folders = keeping.rules_of_folders(store, context, binding, [step.path for step in steps if step.kind == EDIT])
    return Answer("\n".join(filter(None, (kept.text, of_folders.text))))


def _answer_finish(hook: Hook, store: Store, context: Context) -> Answer:
    if not (hook.recalls and hook.checks and keeping.has_flags(store, context) and store.glance()):
        return Answer()
    steps = [Step(FINISH, branch=hook.branch)]
    return keeping.answer_steps(store, hook.project, context, holding(store.catalog, hook.project), steps)


def _request_to_save(hook: Hook) -> str:
    """A pattern cannot tell a rule from a remark. The agent, which has the whole conversation, can."""
    prompt = first(Prompt, hook.events)
    is_typed = prompt and not (prompt.is_scripted or prompt.command) and hook.captures and hook.recalls
    return ASK_TO_SAVE if is_typed and is_for_the_agent_to_judge(hook.query, hook.remember_patterns) else ""


def _mid_turn_text(hook: Hook, store: Store, context: Context) -> str:
    """Inside a subagent, `context` is its own. None of this needs search, so it never waits for a cold worker."""
    if first(ToolUse, hook.events):
        paths = [event.path for event in hook.events if isinstance(event, FileRead)]
        is_ruled = any(is_within(path, folder) for folder in folders_with_rules(store.catalog) for path in paths)
        binding = holding(store.catalog, hook.project) if is_ruled and store.glance() else []
        of_folders = keeping.rules_of_folders(store, context, binding, paths).text
        return of_folders or after_tool(store, hook.events, hook.project, context, log_cue=hook.captures).text
    opening = subagent_context(store, hook.project, context) if store.glance() else Injection()
    store.state.mark_shown(context, opening.ids)
    return opening.text


def _turn_text(hook: Hook, store: Store, run_write: RunWrite, engine: "Callable[[], Engine] | None") -> str:
    events, state, session = hook.events, store.state, hook.events[0].session
    prompt, compacted = first(Prompt, events), first(Compacted, events)
    if not (hook.recalls and (prompt or compacted or first(Start, events)) and store.glance()):
        return ""
    context = state.context(session.host, session.id) or Context(session.host, session.id, session.cwd)
    if (prompt and context.owes_checkpoint) or (
        compacted and (compacted.after is None or compacted.after > context.since)
    ):
        state.clear_shown(context)
        context = replace(context, since=now(), owes_checkpoint=False)
        said = _save_opening(_checkpoint(store, context, hook), context, state)
        _note_briefed(state, context, hook.project)
    elif first(Start, events) and context.opening is None:
        said = _save_opening(_brief(store, context, hook, run_write), context, state)
        _note_briefed(state, context, hook.project)
    else:
        said = Injection(context.opening or "" if first(Resend, events) else "")
        if prompt or not first(Resend, events):
            said = _joined(said, _brief_after_a_move(store, context, hook))
    store.publish_cues()
    if prompt:
        said = _joined(said, _rules_at_prompt(store, context, hook, prompt))
    if prompt and engine:
        try:
            recalled = recall(engine(), hook.query, hook.project, context, fitted_gate(hook.threshold), hook.captures)
        except Exception as error:  # A checkpoint that goes with this prompt must still arrive.
            report_fault(store, f"{session.host} recall", error)
            return said.text
        state.mark_shown(context, recalled.ids)
        said = _joined(said, recalled)
        if first(ContextLost, events):  # The host keeps nothing, so `Resend` must repeat the recall too.
            _save_opening(said, context, state)
    return said.text


def _rules_at_prompt(store: Store, context: Context, hook: Hook, prompt: Prompt) -> Injection:
    """Checks begin a new turn, and a context that has had its rules gets the new ones."""
    binding = holding(store.catalog, hook.project)
    if hook.checks and (hook.query or prompt.command):  # Not at our own reason for sending back.
        keeping.answer_steps(store, hook.project, context, binding, [Step(PROMPT, hook.query)])
    return Injection() if context.opening is None else new_rules(store, binding, context, hook.stated)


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


def _brief(store: Store, context: Context, hook: Hook, run_write: RunWrite) -> Injection:
    if thread := threads.thread_to_open_with(store, context, hook.project, hook.thread):
        run_write(lambda: threads.join(store, thread, context))
        return _with_notes_and_rules(threads.thread_sections(store.catalog, thread, hook.project), store, hook, context)
    return _usual_brief(store, context, hook)


def _usual_brief(store: Store, context: Context, hook: Hook) -> Injection:
    notes = brief.note_sections(store.catalog, hook.project, context.host)
    sections = with_rules(notes, store, hook.project, context, hook.stated)
    return brief.with_recent_work(sections, store.catalog, hook.project, context)


def _brief_after_a_move(store: Store, context: Context, hook: Hook) -> Injection:
    """A session that enters another project is told its rules and its latest work, once for each context window."""
    briefed = store.state.mark(_BRIEFED, context.host, context.session) or []
    if any(derived_id("", name) in briefed for name in hook.project.names):
        return Injection()
    _note_briefed(store.state, context, hook.project, briefed)
    if not briefed:  # It has not moved: a fork, for one, has its parent's brief.
        return Injection()
    said = _usual_brief(store, context, hook)
    store.state.mark_shown(context, said.ids)
    return said


def _note_briefed(state: State, context: Context, project: Project, others: Sequence[str] = ()) -> None:
    state.set_mark([*others, derived_id("", project.name)], _BRIEFED, context.host, context.session)


def _joined(one: Injection, other: Injection) -> Injection:
    return Injection("\n".join(filter(None, (one.text, other.text))), quoted=one.quoted + other.quoted)


def _checkpoint(store: Store, context: Context, hook: Hook) -> Injection:
    catalog, project = store.catalog, hook.project
    if thread := threads.thread_of(catalog, context, project):
        sections = threads.thread_sections(catalog, thread, project)
    else:
        muted = muted_ids(catalog, project.everywhere)
        messages = (
            as_given(each, muted) for each in checkpoint.working_messages(catalog, context.host, context.session)
        )
        sections = checkpoint.checkpoint_sections(catalog, list(filter(None, messages)))
    return _with_notes_and_rules(sections, store, hook, context)


def _with_notes_and_rules(sections: list[Section], store: Store, hook: Hook, context: Context) -> Injection:
    sections = sections + brief.note_sections(store.catalog, hook.project, context.host)
    sections = with_rules(sections, store, hook.project, context, hook.stated)
    return fit(sections, min(checkpoint.MAX_CHARACTERS + extra_room(sections), _MOST_CHARACTERS))


def _save_opening(opening: Injection, context: Context, state: State) -> Injection:
    state.save_context(replace(context, opening=opening.text, quoted=" ".join(opening.quoted)))
    state.mark_shown(context, opening.ids)
    return opening

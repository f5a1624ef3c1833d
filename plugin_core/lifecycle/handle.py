"""The second half of a hook: what the model is told, and whether it is stopped. With a server, this runs there."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from plugin_core.cards.handoff import note_end_of_turn
from plugin_core.envelope import ASK_TO_SAVE, Injection
from plugin_core.events import (
    Act,
    Answer,
    Compacted,
    ContextLost,
    Edit,
    FileRead,
    Finish,
    Idle,
    Prompt,
    Resend,
    Run,
    Searched,
    Start,
    SubagentStart,
    ToolUse,
)
from plugin_core.lifecycle import notices
from plugin_core.lifecycle.observing import Hook, RunWrite, context_of, first, is_mid_turn
from plugin_core.lifecycle.opening import opening_for, save_opening
from plugin_core.lifecycle.requests import is_for_the_agent_to_judge
from plugin_core.recall.after_tool import after_tool
from plugin_core.records import is_within
from plugin_core.rules import keeping
from plugin_core.rules.checks.firing import PROMPT, Step
from plugin_core.rules.checks.form import EDIT, FINISH, RUN
from plugin_core.rules.giving import holding, new_rules, subagent_context
from plugin_core.rules.rulebook import folders_with_rules
from plugin_core.store.faults import report_fault
from plugin_core.store.state import Context
from plugin_core.store.store import Store

if TYPE_CHECKING:
    from plugin_core.recall.pipeline import Recall

GetRecall = Callable[[bool], "Recall | None"]
"""Its argument says whether to wait for the model to load. It gives None if that has not happened yet."""


def answer(hook: Hook, store: Store, run_write: RunWrite, get_recall: GetRecall | None = None) -> Answer:
    """It is usually empty. Without `get_recall`, prompts get none."""
    get_recall = get_recall or (lambda _: None)
    events, context = hook.events, context_of(hook.events[0].session, store.state, hook.branch)
    if first(Act, events):
        return _answer_act(hook, store, context)
    if is_mid_turn(events):
        text = _mid_turn_text(hook, store, context, get_recall) if hook.recalls else ""
    else:
        text = _turn_text(hook, store, run_write, get_recall)
    if first(Idle, events):
        note_end_of_turn(store.state, context)
    kept = _answer_finish(hook, store, context) if first(Finish, events) else Answer()
    is_repeat = (first(Resend, events) and context.opening is not None) or first(SubagentStart, events)
    lines = [
        notices.learned(store, context) if first(Prompt, events) or first(Idle, events) else "",
        notices.reviewed(store, hook.project) if first(Prompt, events) or first(Start, events) else "",
        "" if is_repeat else notices.given(store.catalog, hook.project, context, text),
        notices.unread(store, hook.project) if first(Start, events) and hook.captures and not hook.reviews else "",
        notices.troubled(store, hook.project, hook.stated) if first(Start, events) and not is_repeat else "",
        notices.stopped(store.catalog, hook.project, kept.text, is_the_end=True),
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
    if kept.stops:
        return replace(kept, notice=notices.stopped(store.catalog, hook.project, kept.text, is_the_end=False))
    if not act.can_remind:
        return kept
    of_folders = keeping.rules_of_folders(
        store, hook.project, context, binding, [step.path for step in steps if step.kind == EDIT]
    )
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


def _mid_turn_text(hook: Hook, store: Store, context: Context, get_recall: GetRecall) -> str:
    """Inside a subagent, `context` is its own. It never waits for a cold worker."""
    if first(ToolUse, hook.events):
        paths = [event.path for event in hook.events if isinstance(event, FileRead)]
        is_ruled = any(is_within(path, folder) for folder in folders_with_rules(store.catalog) for path in paths)
        binding = holding(store.catalog, hook.project) if is_ruled and store.glance() else []
        of_folders = keeping.rules_of_folders(store, hook.project, context, binding, paths).text
        text = of_folders or after_tool(store, hook.events, hook.project, context, log_cue=hook.captures).text
        searches = [event.pattern for event in hook.events if isinstance(event, Searched)]
        if not text and (paths or searches) and (recall := get_recall(False)):
            return recall.after_looking(paths, searches, context, hook.threshold, hook.captures).text
        return text
    opening = subagent_context(store, hook.project, context) if store.glance() else Injection()
    store.state.mark_shown(context, opening.ids)
    return opening.text


def _turn_text(hook: Hook, store: Store, run_write: RunWrite, get_recall: GetRecall) -> str:
    events, state, session = hook.events, store.state, hook.events[0].session
    prompt, compacted = first(Prompt, events), first(Compacted, events)
    if prompt and hook.recalls and (recall := get_recall(False)):
        recall.expect(hook.query)
    if not (hook.recalls and (prompt or compacted or first(Start, events)) and store.glance()):
        return ""
    context = state.context(session.host, session.id) or Context(session.host, session.id, session.cwd)
    context, said = opening_for(hook, store, replace(context, repository=hook.repository), run_write)
    store.publish_cues()
    if prompt:
        said = said.and_then(_rules_at_prompt(store, context, hook, prompt))
        try:
            recall = get_recall(True)
            asked = hook.query, hook.project, context, hook.threshold, hook.captures
            recalled = recall.at_prompt(*asked) if recall else Injection()
        except Exception as error:  # A checkpoint that goes with this prompt must still arrive.
            report_fault(store, f"{session.host} recall", error)
            return said.text
        said = said.and_then(recalled)
        if first(ContextLost, events):  # The host keeps nothing, so `Resend` must repeat the recall too.
            save_opening(said, context, state)
    return said.text


def _rules_at_prompt(store: Store, context: Context, hook: Hook, prompt: Prompt) -> Injection:
    """Checks begin a new turn, and a context that has had its rules gets the new ones."""
    binding = holding(store.catalog, hook.project)
    if hook.checks and (hook.query or prompt.command):  # Not at our own reason for sending back.
        keeping.answer_steps(store, hook.project, context, binding, [Step(PROMPT, hook.query)])
    return Injection() if context.opening is None else new_rules(store, hook.project, binding, context, hook.stated)

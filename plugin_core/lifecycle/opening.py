"""What a context opens with: the brief, or after a compaction the checkpoint."""

from collections.abc import Sequence
from dataclasses import replace

from plugin_core.cards import checkpoint
from plugin_core.envelope import Injection, Section, fit
from plugin_core.events import Compacted, Prompt, Resend, Start
from plugin_core.lifecycle import brief, threads
from plugin_core.lifecycle.observing import Hook, RunWrite, first
from plugin_core.projects import Project
from plugin_core.records import derived_id
from plugin_core.rules.giving import extra_room, with_rules
from plugin_core.store.muted import muted_ids
from plugin_core.store.state import Context, State
from plugin_core.store.store import Store
from plugin_core.util.times import now

_BRIEFED = "briefed on"
_MOST_CHARACTERS = 9_000
"""Hosts take 10,000 from a hook."""


def opening_for(hook: Hook, store: Store, context: Context, run_write: RunWrite) -> tuple[Context, Injection]:
    """It is usually empty. After a compaction the context is a new one."""
    events, state = hook.events, store.state
    prompt, compacted = first(Prompt, events), first(Compacted, events)
    if (prompt and context.owes_checkpoint) or (
        compacted and (compacted.after is None or compacted.after > context.since)
    ):
        state.clear_shown(context)
        context = replace(context, since=now(), owes_checkpoint=False)
        said = save_opening(_checkpoint(store, context, hook), context, state)
        _note_briefed(state, context, hook.project)
    elif first(Start, events) and context.opening is None:
        said = save_opening(_brief(store, context, hook, run_write), context, state)
        _note_briefed(state, context, hook.project)
    else:
        said = Injection(context.opening or "" if first(Resend, events) else "")
        if prompt or not first(Resend, events):
            said = said.and_then(_brief_after_a_move(store, context, hook))
    return context, said


def _brief(store: Store, context: Context, hook: Hook, run_write: RunWrite) -> Injection:
    if thread := threads.thread_to_open_with(store, context, hook.project, hook.thread):
        run_write(lambda: threads.join(store, thread, context))
        return _with_notes_and_rules(threads.thread_sections(store.catalog, thread, hook.project), store, hook, context)
    return _usual_brief(store, context, hook)


def _usual_brief(store: Store, context: Context, hook: Hook) -> Injection:
    notes = brief.note_sections(store.catalog, hook.project, context.host)
    sections = with_rules(notes, store, hook.project, context, hook.stated)
    return brief.with_recent_work(sections, store, hook.project, context)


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


def _checkpoint(store: Store, context: Context, hook: Hook) -> Injection:
    catalog, project = store.catalog, hook.project
    if thread := threads.thread_of(catalog, context, project):
        sections = threads.thread_sections(catalog, thread, project)
    else:
        muted = muted_ids(catalog, project.everywhere)
        sections = checkpoint.checkpoint_sections(catalog, [(context.host, context.session)], muted)
    return _with_notes_and_rules(sections, store, hook, context)


def _with_notes_and_rules(sections: list[Section], store: Store, hook: Hook, context: Context) -> Injection:
    sections = sections + brief.note_sections(store.catalog, hook.project, context.host)
    sections = with_rules(sections, store, hook.project, context, hook.stated)
    return fit(sections, min(checkpoint.MAX_CHARACTERS + extra_room(sections), _MOST_CHARACTERS))


def save_opening(opening: Injection, context: Context, state: State) -> Injection:
    state.save_context(replace(context, opening=opening.text, quoted=" ".join(opening.quoted)))
    state.mark_shown(context, opening.ids)
    return opening

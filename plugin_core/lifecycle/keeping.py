"""Holding an agent to the rules: stopping a call, reminding it, or sending it back at the end of its turn."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from plugin_core.checks.firing import IN_TURN, PROMPT, Flags, Step, follow
from plugin_core.checks.form import EDIT, FINISH, REMIND, check_in
from plugin_core.envelope import note_to_the_agent
from plugin_core.events import Answer
from plugin_core.lifecycle import notices
from plugin_core.lifecycle.rules import line_for
from plugin_core.lifecycle.trial import power_of
from plugin_core.projects import Project
from plugin_core.records import Note, derived_id, is_within
from plugin_core.store import rule_log
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import one_line

_SECONDS = 1.0
_MOST_STOPS_IN_A_TURN = 3
"""For one rule. An agent that words its call anew each time must get through too."""
_MOST_AT_ONCE = 3
_DENIED, _LET_THROUGH, _STOPPED, _SENT_BACK = "denied ", f"{IN_TURN}let ", f"{IN_TURN}stopped ", f"{IN_TURN}sent back"
_REASON_TO_STOP = (
    "this call was not made, because of the user's standing rule.\n{}\n"
    "Keep to it. If this call does, or the user asked for it, make the very same call again."
)
_REASON_TO_GO_ON = "the user has had to repeat this rule.\n{}\nMeet it before you finish, or say why it does not apply."
_REMINDER, _BEFORE_FINISHING = "the user's standing rule for what you are doing.\n{}", " (before you end this turn)"


@dataclass
class _Firing:
    flags: dict[Note, Flags]
    """Of each rule with a check, if the steps are taken."""
    now: list[Note] = field(default_factory=list)
    at_the_end: list[Note] = field(default_factory=list)
    """Those that would fire if the turn ended with these steps."""


def answer_steps(
    store: Store,
    project: Project,
    context: Context,
    binding: Sequence[Note],
    steps: Sequence[Step],
    can_stop: bool = True,
    can_remind: bool = True,
) -> Answer:
    """`steps` are one prompt, one call, or the end of a turn. A session and its subagents share their flags."""
    state, name = store.state, ("flags", context.host, context.session)
    checked, is_the_end = [rule for rule in binding if rule.check], steps[0].kind == FINISH
    may_stop = cache(lambda rule: can_stop and power_of(store, rule, project.names).action != REMIND)
    if not checked:
        return Answer()
    with state.db.transaction():  # Hosts run tools side by side.
        saved = state.mark(*name) or {}
        before = {rule: frozenset(saved.get(_key(rule), ())) for rule in checked}
        firing, call = _fired(store, before, steps), _call_id(context, steps)
        stopping = [rule for rule in firing.now if _is_to_be_stopped(before, rule, call) and may_stop(rule)]
        overridden = [rule for rule in firing.now if can_stop and _DENIED + call in before[rule] and not stopping]
        after = dict(before if stopping else firing.flags)
        for rule in stopping:
            after[rule] |= {_SENT_BACK} if is_the_end else {_DENIED + call, _STOPPED + call}
        for rule in (rule for rule in checked if can_stop and not stopping and _DENIED + call in before[rule]):
            after[rule] = (after[rule] - {_DENIED + call}) | {_LET_THROUGH + call}
        if after != before:
            state.set_mark({_key(rule): sorted(flags) for rule, flags in after.items() if flags}, *name)
        rule_log.record(state, context, rule_log.OVERRIDDEN, [rule.id for rule in overridden])
        if stopping:
            reason = _raise(store, context, stopping, rule_log.STOPPED)
            text = note_to_the_agent((_REASON_TO_GO_ON if is_the_end else _REASON_TO_STOP).format(reason))
            return Answer(text, notices.stopped(stopping, is_the_end), stops=True)
        if can_remind and not is_the_end and (due := [*firing.now, *firing.at_the_end]):
            shown = state.shown(context)
            return _reminder(store, context, [rule for rule in due if _raised(rule) not in shown][:_MOST_AT_ONCE])
    return Answer()


def has_flags(store: Store, context: Context) -> bool:
    return bool(store.state.mark("flags", context.host, context.session))


def rules_of_folders(store: Store, context: Context, binding: Sequence[Note], paths: Sequence[str]) -> Answer:
    """A rule for a folder, if the context has not been given it, comes when a file in there is read or edited."""
    if not (due := [rule for rule in binding if rule.folder and any(is_within(path, rule.folder) for path in paths)]):
        return Answer()
    with store.state.db.transaction():
        shown = store.state.shown(context)
        return _reminder(store, context, [rule for rule in due if shown.isdisjoint((rule.id, _raised(rule)))])


def _fired(store: Store, before: dict[Note, Flags], steps: Sequence[Step]) -> _Firing:
    firing, deadline = _Firing(dict(before)), time.monotonic() + _SECONDS
    for rule, flags in before.items():
        check, fires = check_in(rule.check), False
        try:
            for step in steps:
                flags, fires_here = follow(check, rule.folder, flags, step, deadline)
                fires |= fires_here
            if (
                steps[-1].kind == EDIT
                and follow(check, rule.folder, flags, steps[-1]._replace(kind=FINISH), deadline)[1]
            ):
                firing.at_the_end.append(rule)
        except TimeoutError:
            fix = f"Simplify its pattern with `holdover revise {rule.id} --check JSON`."
            store.state.record_fault("checks", f"The check of {rule.id} took too long, and was passed over. {fix}")
            continue
        firing.flags[rule] = flags
        firing.now += [rule] if fires else []
    return firing


def _is_to_be_stopped(before: dict[Note, Flags], rule: Note, call: str) -> bool:
    if check_in(rule.check).before == FINISH:
        return not any(_SENT_BACK in flags for flags in before.values())
    has_passed = any(not flags.isdisjoint((_DENIED + call, _LET_THROUGH + call)) for flags in before.values())
    return not has_passed and sum(flag.startswith(_STOPPED) for flag in before[rule]) < _MOST_STOPS_IN_A_TURN


def _call_id(context: Context, steps: Sequence[Step]) -> str:
    """An edit is known by its files, since a model seldom writes the same text twice."""
    parts = [step.path if step.kind == EDIT else one_line(step.text) for step in steps if step.kind != PROMPT]
    return derived_id("", context.session, parts)


def _reminder(store: Store, context: Context, due: list[Note]) -> Answer:
    return Answer(note_to_the_agent(_REMINDER.format(_raise(store, context, due, rule_log.REMINDED))) if due else "")


def _raise(store: Store, context: Context, due: list[Note], what: str) -> str:
    """Their lines."""
    store.state.mark_shown(context, map(_raised, due))
    for logged in (what, rule_log.GIVEN):
        rule_log.record(store.state, context, logged, [rule.id for rule in due])
    later = [rule for rule in due if what == rule_log.REMINDED and rule.check and check_in(rule.check).before == FINISH]
    return "\n".join(line_for(store.catalog, rule).text + _BEFORE_FINISHING * (rule in later) for rule in due)


def _raised(rule: Note) -> str:
    return f"raised {rule.id}"


def _key(rule: Note) -> str:
    return derived_id("", rule.id, rule.check)

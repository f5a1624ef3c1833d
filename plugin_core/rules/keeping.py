"""Holding an agent to the rules: stopping a call, reminding it, or sending it back at the end of its turn."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

from plugin_core.envelope import note_to_the_agent
from plugin_core.events import Answer
from plugin_core.projects import Project
from plugin_core.records import Note, derived_id, is_within
from plugin_core.rules import rule_log
from plugin_core.rules.checks.firing import IN_TURN, PROMPT, Flags, Step, follow
from plugin_core.rules.checks.form import EDIT, FINISH, REMIND, RUN, check_in
from plugin_core.rules.giving import line_for
from plugin_core.rules.trial import power_of
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import one_line

_SECONDS = 1.0
_MOST_STOPS_IN_A_TURN = 3
"""For one rule. An agent that words its call anew each time must get through too."""
_MOST_AT_ONCE = 3
_STOPPED, _STOPPED_BEFORE, _LET_THROUGH = (f"{IN_TURN}{what} " for what in ("stopped", "was stopped", "let"))
"""Each is followed by a call's id. An agent may ask the person first, so a stop's leave lasts through the next turn."""
_SENT_BACK = f"{IN_TURN}sent back"
_REASON_TO_STOP = (
    "this call was not made, because of the user's standing rule.\n{}\n"
    "Keep to it. If this call does, or the user asked for it, make the very same call again."
)
_REASON_TO_GO_ON = "the user has had to repeat this rule.\n{}\nMeet it before you finish, or say why it does not apply."
_REMINDER, _BEFORE_FINISHING = "the user's standing rule for what you are doing.\n{}", " (before you end this turn)"


@dataclass
class _Outcome:
    flags: dict[Note, Flags]
    """Of each rule with a check, afterwards."""
    firing: list[Note] = field(default_factory=list)
    at_the_end: list[Note] = field(default_factory=list)
    """Those that would fire if the turn ended with these steps."""
    stopping: list[Note] = field(default_factory=list)
    overridden: list[Note] = field(default_factory=list)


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
    state, name, is_the_end = store.state, ("flags", context.host, context.session), steps[0].kind == FINISH
    may_stop = cache(lambda rule: power_of(store, rule, project.names).action != REMIND)

    def saved() -> dict[Note, Flags]:
        flags = state.mark(*name) or {}
        return {rule: frozenset(flags.get(_key(rule), ())) for rule in binding if rule.check}

    def outcome_after(before: dict[Note, Flags]) -> _Outcome:
        followed = _followed(store, before, steps)
        return _with_stops(followed, before, _call_id(context, steps), may_stop) if can_stop else followed

    outcome = outcome_after(before := saved())
    if outcome.flags != before:
        with state.db.transaction():  # Hosts run tools side by side.
            outcome = outcome if (latest := saved()) == before else outcome_after(latest)
            state.set_mark({_key(rule): sorted(flags) for rule, flags in outcome.flags.items() if flags}, *name)
            rule_log.record(state, context, rule_log.OVERRIDDEN, [rule.id for rule in outcome.overridden])
    if outcome.stopping:
        reason = _raise(store, project, context, outcome.stopping, rule_log.STOPPED)
        text = note_to_the_agent((_REASON_TO_GO_ON if is_the_end else _REASON_TO_STOP).format(reason))
        return Answer(text, stops=True)
    return _reminder(
        store, project, context, [*outcome.firing, *outcome.at_the_end] if can_remind and not is_the_end else []
    )


def has_flags(store: Store, context: Context) -> bool:
    return bool(store.state.mark("flags", context.host, context.session))


def rules_of_folders(
    store: Store, project: Project, context: Context, binding: Sequence[Note], paths: Sequence[str]
) -> Answer:
    """A rule for a folder, if the context has not been given it, comes when a file in there is read or edited."""
    due = [rule for rule in binding if rule.folder and any(is_within(path, rule.folder) for path in paths)]
    shown = store.state.shown(context) if due else ()
    return _reminder(store, project, context, [rule for rule in due if rule.id not in shown])


def _followed(store: Store, before: dict[Note, Flags], steps: Sequence[Step]) -> _Outcome:
    """If the steps are taken."""
    outcome, deadline, last = _Outcome(dict(before)), time.monotonic() + _SECONDS, steps[-1]
    for rule, flags in before.items():
        check, fires = check_in(rule.check), False
        try:
            for step in steps:
                flags, fires_here = follow(check, rule.folder, flags, step, deadline)
                fires |= fires_here
            if last.kind == EDIT and follow(check, rule.folder, flags, last._replace(kind=FINISH), deadline)[1]:
                outcome.at_the_end.append(rule)
        except TimeoutError:
            fix = f"Simplify its pattern with `holdover revise {rule.id} --check JSON`."
            store.state.record_fault("checks", f"The check of {rule.id} took too long, and was passed over. {fix}")
            continue
        if last.kind == PROMPT:
            calls = (flag.removeprefix(_STOPPED) for flag in before[rule] if flag.startswith(_STOPPED))
            flags |= {_STOPPED_BEFORE + call for call in calls if _LET_THROUGH + call not in before[rule]}
        outcome.flags[rule] = flags
        outcome.firing += [rule] if fires else []
    return outcome


def _with_stops(followed: _Outcome, before: dict[Note, Flags], call: str, may_stop: Callable[[Note], bool]) -> _Outcome:
    """`call` is empty for the end of a turn."""
    marks = {_STOPPED + call, _STOPPED_BEFORE + call} if call else {_SENT_BACK}
    if earlier := [rule for rule, flags in before.items() if flags & marks]:
        first_pass = [rule for rule in earlier if call and _LET_THROUGH + call not in before[rule]]
        flags = followed.flags | {rule: followed.flags[rule] | {_LET_THROUGH + call} for rule in first_pass}
        return replace(followed, flags=flags, overridden=[rule for rule in first_pass if rule in followed.firing])
    stops = {rule: sum(flag.startswith(_STOPPED) for flag in before[rule]) for rule in followed.firing}
    stopping = list(
        islice((rule for rule in stops if stops[rule] < _MOST_STOPS_IN_A_TURN and may_stop(rule)), _MOST_AT_ONCE)
    )
    stopped = {rule: before[rule] | {_STOPPED + call if call else _SENT_BACK} for rule in stopping}
    return _Outcome(before | stopped, stopping=stopping) if stopping else followed


def _call_id(context: Context, steps: Sequence[Step]) -> str:
    """An edit is known by its files, since a model seldom writes the same text twice."""
    parts = [step.path if step.kind == EDIT else one_line(step.text) for step in steps if step.kind in (RUN, EDIT)]
    return derived_id("", context.window, parts) if parts else ""


def _reminder(store: Store, project: Project, context: Context, due: list[Note]) -> Answer:
    """Of those that this context has not been reminded of."""

    def unraised() -> list[Note]:
        shown = store.state.shown(context)
        return [rule for rule in due if _raised(rule) not in shown][:_MOST_AT_ONCE]

    if not (due and unraised()):
        return Answer()
    with store.state.db.transaction():  # Of several calls side by side, only one may say it.
        lines = _raise(store, project, context, unraised(), rule_log.REMINDED)
    return Answer(note_to_the_agent(_REMINDER.format(lines)) if lines else "")


def _raise(store: Store, project: Project, context: Context, due: list[Note], what: str) -> str:
    """Their lines."""
    store.state.mark_shown(context, map(_raised, due))
    for logged in (what, rule_log.GIVEN):
        rule_log.record(store.state, context, logged, [rule.id for rule in due])
    later = [rule for rule in due if what == rule_log.REMINDED and rule.check and check_in(rule.check).before == FINISH]
    return "\n".join(line_for(store.catalog, project, rule).text + _BEFORE_FINISHING * (rule in later) for rule in due)


def _raised(rule: Note) -> str:
    return f"raised {rule.id}"


def _key(rule: Note) -> str:
    return derived_id("", rule.id, rule.check)

"""What a rule's check may do, going by who wrote it and by how it would have fared in the person's own history."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plugin_core.records import Message, Note
from plugin_core.rules import rule_log, rulebook
from plugin_core.rules.checks.firing import PROMPT, Flags, Step, follow
from plugin_core.rules.checks.form import EDIT, FINISH, REMIND, RUN, STOP, check_in
from plugin_core.store import sessions
from plugin_core.store.store import Store

SEND_BACK = "send back"
_TURNS_TRIED, _FEWEST_TURNS = 200, 20
_MOST_OF_TURNS = 0.1
"""A check that fires in a greater share of turns would be a toll, and no longer a warning."""
_TRIAL_SECONDS = 1.0
_KINDS = {"user": PROMPT, "command": RUN, "edit": EDIT}


class Power(NamedTuple):
    action: str
    """`STOP`, `SEND_BACK` or `REMIND`."""
    why: str = ""
    """Why it only reminds, where it asks for more."""


def power_of(store: Store, rule: Note, projects: Sequence[str]) -> Power:
    check = check_in(rule.check)
    if check.action == REMIND or (check.before == EDIT and check.action != STOP):
        return Power(REMIND)
    if rulebook.has_an_agents_check(rule):
        return Power(REMIND, "an agent wrote it, and neither you nor a review has confirmed it")
    if check.before == FINISH and not rule_log.said_again(store, rule):
        return Power(REMIND)
    # Once a prohibition has stopped a call, what agents go on to do cannot talk it down.
    until = (rule_log.first_stop(store, rule) if check.is_a_prohibition else None) or math.inf
    try:
        fired, turns = tried_on(sessions.latest_doings(store.catalog, projects, until, _TURNS_TRIED), rule)
    except TimeoutError:
        return Power(REMIND, "its pattern is too slow to be tried on your history")
    if turns >= _FEWEST_TURNS and fired > turns * _MOST_OF_TURNS:
        return Power(REMIND, f"it would have fired in {fired} of {turns} of your turns")
    return Power(SEND_BACK if check.before == FINISH else STOP)


def tried_on(history: list[list[Message]], rule: Note) -> tuple[int, int]:
    """In how many turns its check fires, and of how many. History lacks the text of edits."""
    check, deadline = check_in(rule.check), time.monotonic() + _TRIAL_SECONDS
    fired, turns = set(), 0
    for messages in history:
        flags: Flags = frozenset()
        for step in _steps(messages):
            turns += step.kind == PROMPT
            flags, fires = follow(check, rule.folder, flags, step, deadline)
            if fires:
                fired.add(turns)
    return len(fired), turns


def _steps(messages: list[Message]) -> Iterator[Step]:
    for message, following in zip(messages, [*messages[1:], None], strict=False):
        if message.role == "edit":
            yield Step(EDIT, "", message.text, message.branch)
        else:
            yield Step(_KINDS[message.role], message.text, message.folder, message.branch)
        if not following or following.role == "user":
            yield Step(FINISH, branch=message.branch)

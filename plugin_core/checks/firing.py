"""When a check fires. All that it knows of a session is a few flags, so no command or edit has to be kept for it."""

import re
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from plugin_core.checks.form import EDIT, FINISH, RUN, Check
from plugin_core.records import is_within

PROMPT = "prompt"
IN_TURN = "in turn: "
"""A flag that starts so ends with its turn."""
_RAN, _ASKED = "ran", f"{IN_TURN}asked"
_SECONDS_A_PATTERN = 0.1

Flags = frozenset[str]


class Step(NamedTuple):
    """One thing that happens in a session."""

    kind: str
    """`PROMPT`, or what a check's `before` may be."""
    text: str = ""
    """The prompt, the command, or what an edit adds."""
    path: str = ""
    """From the top of the repository: the file of an edit, else the folder that the agent is in."""
    branch: str = ""


def follow(check: Check, folder: str, flags: Flags, step: Step, deadline: float) -> tuple[Flags, bool]:
    """The flags after this step, and whether the check fires at it. `folder` is the one that its rule is limited to.

    Raises TimeoutError if a pattern takes too long, or at the monotonic `deadline`.
    """

    def found(pattern: str, text: str) -> tuple[int, int] | None:
        return _span(pattern, text, deadline) if pattern else None

    scope = IN_TURN if check.before == FINISH else ""
    edited, excused = f"{scope}edited", f"{scope}edited the other"
    after, fires = set(flags), False
    if step.kind == PROMPT:
        after = {flag for flag in flags if not flag.startswith(IN_TURN)}
        after |= {_ASKED} if found(check.unless_asked and f"(?i){check.unless_asked}", step.text) else set()
    elif step.kind == EDIT:
        after |= {excused} if _is_among(step.path, check.unless_edited) else set()
        if _is_among(step.path, check.path or ["*"]) and is_within(step.path, folder):
            fires = check.before == EDIT and (not check.match or bool(found(check.match, step.text)))
            after = after if check.before == EDIT else (after - {_RAN}) | {edited}
    elif step.kind == RUN:
        command = step.text.replace("\\\n", "")
        ran = found(check.unless_ran, command)
        is_here = is_within(step.path, folder) or re.search(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])", command)
        if check.before == RUN and (edited in flags if check.path else is_here):
            matched = found(check.match, command)
            # A pattern may start with `.*`, so it is also tried on what follows the step.
            fires = bool(matched and not (ran and (ran[0] <= matched[0] or found(check.match, command[ran[1] :]))))
        after |= {_RAN} if ran else set()
    else:
        fires = check.before == FINISH and edited in flags
    is_excused = _RAN in flags or not after.isdisjoint((excused, _ASKED))
    return frozenset(after), fires and not is_excused and (not check.branch or bool(found(check.branch, step.branch)))


def _is_among(path: str, globs: Sequence[str]) -> bool:
    """`**/` may stand for no folder at all, and a folder for all that is in it. Only the repository counts."""
    if path.startswith(("/", "../")) or path[1:3] in (":/", ":\\"):
        return False
    spellings = (each for glob in globs for each in (glob, glob.replace("**/", ""), f"{glob.rstrip('/')}/*"))
    # Some frameworks name folders `[id]`.
    return any(fnmatchcase(path, glob) or fnmatchcase(path, glob.replace("[", "[[]")) for glob in spellings)


def _span(pattern: str, text: str, deadline: float) -> tuple[int, int] | None:
    import regex  # Unlike `re`, it can be given a time limit. Few hooks get as far as needing it.

    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    match = regex.search(pattern, text, timeout=min(left, _SECONDS_A_PATTERN))
    return match.span() if match else None

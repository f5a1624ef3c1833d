"""When a check fires. All that it knows of a session is a few flags, so no command or edit has to be kept for it."""

import re
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from plugin_core.records import is_within
from plugin_core.rules.checks.form import EDIT, FINISH, RUN, Check

PROMPT = "prompt"
IN_TURN = "in turn: "
"""A flag that starts so ends with its turn."""
_RAN, _ASKED = "ran", f"{IN_TURN}asked"
_SECONDS_A_PATTERN = 0.1
_HERE_DOCUMENT = re.compile(r"""\bcat\b[^\n|;&<]{0,200}+<<[ ]?['"]?(\w{1,40}+)[^\n|]{0,200}+\n""")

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
        return _span(pattern, text, _texts_in(text) if step.kind == RUN else [], deadline) if pattern else None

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


def _texts_in(command: str) -> list[range]:
    """What it hands to `cat` as a here-document, such as a commit's message. Nothing that it names is run."""
    texts: list[range] = []
    while opening := _HERE_DOCUMENT.search(command, texts[-1].stop if texts else 0):
        end = command.find(f"\n{opening[1]}", opening.end() - 1)
        texts.append(range(opening.end(), len(command) if end < 0 else end))
    return texts


def _span(pattern: str, text: str, passed_over: list[range], deadline: float) -> tuple[int, int] | None:
    """That of the first match which begins outside those stretches."""
    import regex  # Unlike `re`, it can be given a time limit. Few hooks get as far as needing it.

    position = 0
    while (left := deadline - time.monotonic()) > 0:
        if not (match := regex.search(pattern, text, pos=position, timeout=min(left, _SECONDS_A_PATTERN))):
            return None
        if not (around := next((each for each in passed_over if match.start() in each), None)):
            return match.span()
        position = around.stop
    raise TimeoutError

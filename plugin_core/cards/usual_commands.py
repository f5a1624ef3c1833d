"""The commands that a project really tests and lints with, learned from those that its sessions ran."""

import ntpath
import posixpath
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from plugin_core.envelope import Line
from plugin_core.language.checks import Check, checks_in, without_filters
from plugin_core.language.commands import hides_failure
from plugin_core.records import Message
from plugin_core.store import sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.sessions import Whereabouts
from plugin_core.store.standing import current
from plugin_core.util.text import one_line

_SESSIONS_READ, _COMMANDS_READ = 25, 40
_FADING = 0.9
"""Each session counts for this much of the one after it, so that a new way of testing soon replaces the old."""
_LEAST_SHARE = 0.35
"""Of the use of the commonest command of its kind."""
_MOST_OF_A_KIND = (3, 2, 1)
_LONGEST = 100


def usual_checks(catalog: Catalog, recent: Sequence[Whereabouts]) -> list[Line]:
    """Tests, then linters, then formatters, each in its plain form. `recent` is latest first."""
    use: dict[tuple[int, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    proof: dict[str, Message] = {}
    sessions_with: Counter[tuple[int, str]] = Counter()
    proven, checks_of = set(), cache(checks_in)
    for age, where in enumerate(recent[:_SESSIONS_READ]):
        passed = [
            each for each in sessions.last_commands(catalog, where.session, _COMMANDS_READ) if each.exit_code == 0
        ]
        runs = [(check, message) for message in passed for check in checks_of(without_filters(message.text))]
        holding = current(catalog, [message for _, message in runs])
        forms = {}
        for check, message in runs:
            if message.id in holding and (prefix := _way_there(check, message, where.checkout)) is not None:
                task, form = (check.kind, prefix + check.task), one_line(prefix + check.command)
                if len(form) <= _LONGEST and "[redacted" not in form:
                    forms[form] = task
                    proof.setdefault(form, message)
                    proven |= set() if hides_failure(message.text) else {task}
        sessions_with.update(set(forms.values()))
        for form, task in forms.items():
            use[task][form] += _FADING**age

    # After `| tail` even a command that does not exist has succeeded, but nobody runs such a one in a second session.
    best = {
        task: max(forms.items(), key=lambda each: (each[1], -len(each[0])))
        for task, forms in use.items()
        if task in proven or sessions_with[task] > 1
    }
    chosen = []
    for kind, most in enumerate(_MOST_OF_A_KIND):
        ranked = sorted((each for task, each in best.items() if task[0] == kind), key=lambda each: -each[1])
        chosen += [form for form, weight in ranked[:most] if weight >= ranked[0][1] * _LEAST_SHARE]
    return [Line(f"- {form} ({proof[form].id})", quoted=(proof[form].id,)) for form in chosen]


def _way_there(check: Check, message: Message, checkout: str) -> str | None:
    """What must go before it at the top of the checkout. None if it ran somewhere else."""
    folder = check.folder.replace("\\", "/")
    if folder == checkout or folder.startswith(f"{checkout}/"):
        folder = f".{folder.removeprefix(checkout)}"
    elif ntpath.isabs(folder) or folder.startswith(("/", "~", "$", "-")):
        return None
    elif folder != message.folder:  # The turn's folder may already be the one that this command moved to.
        folder = posixpath.join(message.folder, folder)
    folder = posixpath.normpath(folder)
    return None if folder.startswith("..") else "" if folder == "." else f"cd {shlex.quote(folder)} && "

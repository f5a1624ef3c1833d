"""The commands that a project really tests and lints with, learned from those that its sessions ran."""

import ntpath
import posixpath
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set

from plugin_core.envelope import Line
from plugin_core.language.checks import Check, checks_in, without_filters
from plugin_core.language.commands import hides_failure
from plugin_core.records import Message
from plugin_core.store import sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.sessions import Whereabouts
from plugin_core.store.standing import current
from plugin_core.util.text import one_line

_SESSIONS_READ, _COMMANDS_READ = 10, 30
_MOST_OF_A_KIND = (2, 1, 1)
_LONGEST = 100


def usual_checks(catalog: Catalog, recent: Sequence[Whereabouts], muted: Set[str]) -> list[Line]:
    """Tests, then linters, then formatters, each in its plain form and only if its latest run passed."""
    runs: dict[tuple[int, str], list[tuple[str, Message]]] = defaultdict(list)
    for task, form, run in sorted(_runs(catalog, recent[:_SESSIONS_READ], muted), key=lambda each: -each[2].time):
        runs[task].append((form, run))
    lines: list[list[Line]] = [[] for _ in _MOST_OF_A_KIND]
    for (kind, _), ran in sorted(runs.items(), key=lambda each: -len(each[1])):
        passed = [(form, run) for form, run in ran if run.exit_code == 0]
        # After `| tail` even a command that does not exist has succeeded, but nobody runs such a one in two sessions.
        is_real = len({run.session for _, run in passed}) > 1 or not all(hides_failure(run.text) for _, run in passed)
        if is_real and ran[0][1].exit_code == 0:
            [(usual, _)] = Counter(form for form, _ in passed).most_common(1)
            if (proof := next(run for form, run in ran if form == usual)).exit_code == 0:
                lines[kind].append(Line(f"- {usual} ({proof.id})", quoted=(proof.id,)))
    return [line for of_kind, most in zip(lines, _MOST_OF_A_KIND, strict=True) for line in of_kind[:most]]


def _runs(
    catalog: Catalog, recent: Sequence[Whereabouts], muted: Set[str]
) -> Iterator[tuple[tuple[int, str], str, Message]]:
    """Each with its kind and task, such as `npm run lint`, and its form, which has the arguments too."""
    for where in recent:
        ran = [run for run in sessions.last_commands(catalog, where.session, _COMMANDS_READ) if run.id not in muted]
        checks = [(check, run) for run in ran for check in checks_in(without_filters(run.text))]
        holding = current(catalog, [run for _, run in checks if run.exit_code is not None])
        for check, run in checks:
            if run.id in holding and (prefix := _way_there(check, run, where.checkout)) is not None:
                form = one_line(prefix + check.command)
                if len(form) <= _LONGEST and "[redacted" not in form:
                    yield (check.kind, prefix + check.task), form, run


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

"""What `install` and `uninstall` did to each host, and how that is told."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import typer

from holdover.cli.output import print_json, say
from plugin_core.errors import HoldoverError


@dataclass
class Outcome:
    """What happened to one host, or would in a dry run."""

    host: str
    title: str
    changes: list[dict[str, str]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    backups: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    error: str | None = None


def show(outcomes: list[Outcome], changed: str, unchanged: str, *, diffs: bool) -> None:
    for outcome in outcomes:
        if outcome.error:
            continue
        say(f"{outcome.title}: {changed if outcome.changes else unchanged}", "bold")
        if diffs:
            typer.echo("".join(change["diff"] for change in outcome.changes), nl=False)
        else:
            _list_changes(outcome.changes)
        for backup in outcome.backups:
            say(f"  backup {backup}", "dim")
        for reason in outcome.skipped:
            say(f"  {reason}", "yellow")


def _list_changes(changes: list[dict[str, str]]) -> None:
    """Skills share a line, so that they do not hide the edits to the person's own files."""
    paths = defaultdict(list)
    for change in changes:
        path = Path(change["path"])
        paths[change["action"], path.parents[1] if path.name == "SKILL.md" else path].append(change["path"])
    for (action, folder), alike in paths.items():
        say(f"  {action:6} {f'{len(alike)} skills in {folder}' if alike[1:] else alike[0]}")


def finish(outcomes: list[Outcome], notes: list[str], writing: bool, as_json: bool, *failures: str) -> None:
    if as_json:
        print_json({"dry_run": not writing, "hosts": [asdict(outcome) for outcome in outcomes], "notes": notes})
    else:
        for line in [step for outcome in outcomes for step in outcome.next_steps] + notes:
            say(line)
    refused = [f"{outcome.title} was left as it was. {outcome.error}" for outcome in outcomes if outcome.error]
    if refused or failures:
        raise HoldoverError("\n".join([*refused, *failures]))

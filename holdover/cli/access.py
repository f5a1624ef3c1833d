"""How commands reach the memory, and the options that several of them share."""

import os
from contextlib import suppress
from typing import Annotated, Any

import typer

from holdover.cli.bring import mention_local_notes
from holdover.cli.output import progress_bars, warn
from holdover.worker import client
from hosts.shells import host_of_shell
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.network.keys import missing_keys
from plugin_core.settings import Settings, load_settings

Id = Annotated[str, typer.Argument(help="An id that holdover showed, its start, or a note's title.")]
Limit = Annotated[int, typer.Option(metavar="N", help="The most to show, up to 100.")]
Offset = Annotated[int, typer.Option(metavar="N", help="Skip this many first.")]
ProjectName = Annotated[
    str | None, typer.Option("--project", metavar="P", help="A project's name or folder. Default: this folder's.")
]
AllProjects = Annotated[bool, typer.Option("--all-projects", help="Every project, not just this one.")]
Hosts = Annotated[list[str] | None, typer.Option("--host", metavar="H", help="Only what came from this host.")]
Kinds = Annotated[
    list[str] | None,
    typer.Option("--kind", metavar="K", help='"message", "command", "edit", "note", or a kind of note.'),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="T", help="A tag. Repeat it for several.")]
Session = Annotated[str | None, typer.Option(metavar="S", help="Only this session.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help='From this date: 2026-03-01, "last week".')]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Up to the end of this date.")]


def ask(operation: str, /, **arguments: Any) -> dict[str, Any]:
    """Options that were not given are left to the operation's defaults."""
    if operation in ("recall", "browse", "rules"):
        mention_local_notes(Home.locate())
    given = {name: value for name, value in arguments.items() if value is not None}
    return client.ask(Home.locate(), operation, shell_of=host_of_shell(os.environ), **given)


def wake_index(home: Home, settings: Settings) -> None:
    """Have the worker index while we still write. What stands in the way, `await_index` reports."""
    if not (settings.server or missing_keys(settings, os.environ)):
        with suppress(HoldoverError):
            if not client.start(home):  # A new one looks for work by itself.
                client.ask(home, "settle", refresh=True)


def await_index(home: Home) -> dict[str, Any]:
    is_short_of_keys = not client.is_running(home) and missing_keys(load_settings(home, os.environ), os.environ)
    with progress_bars() as bars:
        task = bars.add_task("Indexing", total=None)
        status = client.ask(home, "settle", refresh=True)
        most, ours = 0, status.get("newest")
        while not status["settled"]:
            most = max(most, status["waiting"])
            bars.update(task, total=most or None, completed=most - status["waiting"])
            status = client.ask(home, "settle", seconds=0.5, through=ours)
    if is_short_of_keys:
        client.stop(home)  # As in a scheduled job, whose every run would keep a worker alive that cannot do its work.
    if status["index_problem"]:
        raise HoldoverError(f"Everything is stored, but indexing is held up: {status['index_problem']}")
    if status["model_problem"]:
        warn(f"Search is by keyword only. {status['model_problem']}")
    return status

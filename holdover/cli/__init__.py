"""The `holdover` command."""

import sqlite3
import sys
from collections.abc import Callable

import typer

from holdover import __version__
from holdover.cli import (
    config,
    doctor,
    documents,
    filling,
    finding,
    install,
    keeping,
    remote,
    scheduling,
    serving,
    syncing,
    threads,
    view,
    watching,
)
from holdover.cli.output import warn
from holdover.cli.topics import ByTopic
from plugin_core.errors import HoldoverError
from plugin_core.faults import explain_database_error
from plugin_core.home import Home

_TOPICS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Set up": [install.install, install.uninstall, doctor.doctor, config.config, config.pause, config.unpause],
    "Find": [finding.recall, finding.show, finding.list_, finding.sessions, finding.explore],
    "See what agents are told": [watching.why, watching.stats, view.view],
    "Keep and correct": [keeping.remember, keeping.revise, keeping.attach, keeping.forget, keeping.tend],
    "Carry on in another agent": [threads.resume, threads.thread],
    "Bring in and take out": [
        *(filling.sweep, filling.import_, filling.export),
        *(documents.ingest, documents.refresh, documents.skill),
    ],
    "With a language model": [finding.find, finding.ask, keeping.distil],
    "Several machines": [syncing.sync, scheduling.schedule, remote.serve, remote.token],
    "Upkeep": [filling.reindex, filling.rescan, serving.mcp, serving.worker],
}

app = typer.Typer(cls=ByTopic, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for topic, commands in _TOPICS.items():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, cls=ByTopic, rich_help_panel=topic)
        else:
            app.command(command.__name__.rstrip("_"), rich_help_panel=topic)(command)


@app.callback(invoke_without_command=True)
def _holdover(version: bool = typer.Option(False, "--version", help="Show the version and exit.")) -> None:
    """One local memory for all of your coding agents.

    \b
    holdover install claude-code
    holdover recall "why did we drop redis?"
    """
    if version:
        print(f"holdover {__version__}")
        raise typer.Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="holdover")
    except (HoldoverError, OSError) as error:
        warn(f"holdover: {error}")
        sys.exit(1)
    except sqlite3.Error as error:
        warn(f"holdover: {explain_database_error(Home.locate(), error)}")
        sys.exit(1)

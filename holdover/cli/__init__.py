"""The `holdover` command."""

import sqlite3
import sys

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
from plugin_core.errors import HoldoverError
from plugin_core.faults import explain_database_error
from plugin_core.home import Home

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    install.install,
    install.uninstall,
    finding.recall,
    finding.show,
    finding.list_,
    finding.sessions,
    finding.explore,
    finding.find,
    finding.ask,
    keeping.remember,
    keeping.revise,
    keeping.attach,
    keeping.forget,
    keeping.tend,
    keeping.distil,
    documents.ingest,
    documents.refresh,
    threads.resume,
    watching.why,
    watching.stats,
    view.view,
    filling.sweep,
    filling.import_,
    filling.export,
    filling.reindex,
    syncing.sync,
    filling.rescan,
    doctor.doctor,
    config.config,
    config.pause,
    config.unpause,
    serving.mcp,
    remote.serve,
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(threads.thread, name="thread")
app.add_typer(documents.skill, name="skill")
app.add_typer(scheduling.schedule, name="schedule")
app.add_typer(remote.token, name="token")
app.add_typer(serving.worker, name="worker")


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

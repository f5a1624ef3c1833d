"""The `holdover` command."""

import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperGroup

from holdover import __version__
from holdover.cli import (
    blame,
    bring,
    carry_on,
    config,
    explain,
    find,
    install,
    keep,
    machines,
    review,
    rules,
    schedule,
    set_up,
    transfer,
    upkeep,
)
from holdover.cli.output import warn
from holdover.cli.upkeep import reindex, rescan
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.store.faults import explain_database_error
from plugin_core.util.text import one_line
from plugin_core.util.times import clock_from

_TOPICS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Set up": [install.install, install.uninstall, set_up.doctor, config.config, set_up.pause, set_up.unpause],
    "Find": [find.recall, find.show, find.list_, find.sessions, find.explore, blame.blame],
    "See what agents are told": [explain.why, explain.mute, explain.stats, explain.view],
    "Keep and correct": [keep.remember, keep.revise, keep.attach, keep.forget, keep.tend],
    "Rules and lessons": [rules.rules, review.distil, review.learn],
    "Carry on in another agent": [carry_on.resume, carry_on.thread],
    "Bring in and take out": [
        *(transfer.sweep, transfer.import_, transfer.export),
        *(transfer.ingest, transfer.refresh, transfer.skill),
    ],
    "With a language model": [find.find, find.ask],
    "Several machines": [machines.sync, schedule.schedule, machines.serve, machines.token, bring.bring],
    "Upkeep": [reindex, rescan, upkeep.mcp, upkeep.worker],
}


class ByTopic(TyperGroup):
    """`holdover --help` lists the commands under topics, each with its whole first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = defaultdict(list)
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            sentence = one_line((command.help or "").partition("\n\n")[0]).partition(". ")[0].removesuffix(".")
            rows[getattr(command, "rich_help_panel", None) or "Commands"].append((name.ljust(width), sentence))
        for topic, commands in rows.items():
            with formatter.section(topic):
                formatter.write_dl(commands)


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
        with clock_from(os.environ):
            app(prog_name="holdover")
    except (HoldoverError, OSError) as error:
        warn(f"holdover: {error}")
        sys.exit(1)
    except sqlite3.Error as error:
        warn(f"holdover: {explain_database_error(Home.locate(), error)}")
        sys.exit(1)

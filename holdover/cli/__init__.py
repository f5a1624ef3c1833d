"""The `holdover` command."""

import os
import sqlite3
import sys
from collections import defaultdict
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from holdover import __version__
from holdover.cli.output import Json, warn
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.util.text import one_line
from plugin_core.util.times import clock_from

_EVERYDAY = "Everyday"
_TOPICS = {
    _EVERYDAY: (
        "find.recall find.show keep.remember keep.forget rules.rules "
        "carry_on.resume explain.why explain.view set_up.doctor"
    ),
    "Set up": "install.install install.uninstall config.config set_up.pause set_up.unpause",
    "Look around": "find.sessions find.list_ find.blame find.explore find.ask_ explain.stats",
    "Keep in order": "review.learn keep.revise explain.mute keep.attach keep.tend carry_on.thread",
    "In and out": "transfer.sweep transfer.import_ transfer.export transfer.ingest transfer.skill",
    "Other machines": "machines.sync schedule.schedule machines.serve machines.token bring.bring",
    "Upkeep": "upkeep.reindex upkeep.rescan upkeep.worker upkeep.mcp",
}
"""Each command as its module and its function. Only the module of the one that is run gets imported."""


class ByTopic(TyperGroup):
    """`holdover --help` explains the everyday commands, and only names the rest, so that it fits one screen."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        topics: dict[str, list[str]] = defaultdict(list)
        for name, (topic, _, _) in _commands().items():
            topics[topic].append(name)
        with formatter.section("Everyday commands"):
            formatter.write_dl(
                [(name, _first_sentence(self.commands[name].help or "")) for name in topics.pop(_EVERYDAY)]
            )
        topics["Options"] = ["--json", "--version", "--install-completion"]
        with formatter.section("More (`holdover COMMAND --help` explains each)"):
            formatter.write_dl([(topic, ", ".join(names)) for topic, names in topics.items()])


class InWholeSentences(TyperGroup):
    """A group's help cuts no command's description short."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _first_sentence(each.help or "")) for name, each in self.commands.items()])


def build_app(only: str = "") -> typer.Typer:
    """With `only`, if there is such a command, no other."""
    app = typer.Typer(cls=ByTopic, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_holdover)
    commands = _commands()
    for name, (_, module, function) in ({only: commands[only]} if only in commands else commands).items():
        command = getattr(import_module(f"{__name__}.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, cls=InWholeSentences)
        else:
            app.command(name)(command)
    return app


def _commands() -> dict[str, tuple[str, str, str]]:
    """The topic, module and function of each."""
    places = ((topic, *each.split(".")) for topic, listed in _TOPICS.items() for each in listed.split())
    return {function.rstrip("_"): (topic, module, function) for topic, module, function in places}


def _first_sentence(help: str) -> str:
    return one_line(help.partition("\n\n")[0]).partition(". ")[0].removesuffix(".")


def _holdover(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Show the version and exit."),
    as_json: Json = False,
) -> None:
    """One memory for your coding agents. Alone, it shows this project at a glance."""
    if version:
        print(f"holdover {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from holdover.cli.glance import glance

        glance(as_json)
    elif as_json:
        raise typer.BadParameter("Put it after the command.", param_hint="--json")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with clock_from(os.environ):
            build_app(only="".join(sys.argv[1:2]))(prog_name="holdover")
    except (HoldoverError, OSError) as error:
        warn(f"holdover: {error}")
        sys.exit(1)
    except sqlite3.Error as error:
        from plugin_core.store.faults import explain_database_error

        warn(f"holdover: {explain_database_error(Home.locate(), error)}")
        sys.exit(1)

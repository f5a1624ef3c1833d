"""How commands reach the memory, and how they take their options from its operations."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Any, TypeVar, get_origin

import typer

from holdover.cli.bring import mention_local_notes
from holdover.cli.output import progress_bars, warn
from holdover.worker import client
from hosts.shells import host_of_shell
from plugin_core.calls.arguments import REQUIRED, Argument, Proxy, arguments_of, borrow
from plugin_core.calls.call import Data
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.network.keys import missing_keys
from plugin_core.settings import Settings, load_settings

Command = TypeVar("Command", bound=Callable[..., None])


@Proxy
def ask(operation: str, /, **arguments: Any) -> Data:
    if operation in ("recall", "browse", "rules"):
        mention_local_notes(Home.locate())
    return client.ask(Home.locate(), operation, shell_of=host_of_shell(os.environ), **arguments)


def options_of(
    *operations: Callable[..., object], without: str = "", **defaults: object
) -> Callable[[Command], Command]:
    """The command gets the operations' arguments as `**given`. Its own parameters may use their annotations too."""

    def decorate(command: Command) -> Command:
        described = (each for operation in operations for each in arguments_of(operation).values() if each.about)
        borrow(command, (each for each in described if each.name not in without.split()), _for_typer, defaults)
        return command

    return decorate


def _for_typer(argument: Argument) -> tuple[Any, Any]:
    type, default, about = argument.type, argument.default, argument.about
    if not about:
        return type, default
    if is_list := get_origin(type) is Sequence:
        type, default = list[str] | None, None
    if about.is_positional or default is REQUIRED:
        return Annotated[type, typer.Argument(help=about.help, metavar=about.metavar)], default
    flag, help = about.flag or f"--{argument.name.replace('_', '-')}", about.help + " May be repeated." * is_list
    return Annotated[type, typer.Option(flag, help=help, metavar=about.metavar, show_default=bool(default))], default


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

"""mcp and worker."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from holdover import __version__
from holdover.cli.display import ago
from holdover.cli.output import Json, print_json, say
from holdover.worker import client
from plugin_core.home import Home
from plugin_core.settings import load_settings

worker = typer.Typer(
    name="worker", no_args_is_help=True, help="The background process that searches. It starts and exits by itself."
)


def mcp(
    host: Annotated[str, typer.Option(help="The host that starts this server.")] = "",
    home: Annotated[str | None, typer.Option(metavar="DIR", help="Instead of HOLDOVER_HOME or ~/.holdover.")] = None,
    folder: Annotated[str, typer.Option(metavar="DIR", help="The project's folder, if not the working one.")] = "",
) -> None:
    """Serve the MCP tools on standard input and output. Hosts start this.

    \b
    holdover install --print
    """
    from plugin_core.documents.ingesting import Reach
    from plugin_core.tools import build_server

    # A host that has no folder open may leave its placeholder for one as it is.
    started_in = os.path.abspath(folder) if os.path.isdir(folder) else None
    ask = partial(client.ask, Home.locate(home), folder=started_in, host=host)

    def reach() -> Reach:
        where = Path(os.path.realpath(ask("where")["folder"] or os.getcwd()))
        return Reach(where, confined=True, private=load_settings(Home.locate(home), os.environ).fetch_private)

    build_server(ask, __version__, reach).run()


@worker.command()
def status(as_json: Json = False) -> None:
    """Say whether the worker is running.

    \b
    holdover worker status --json
    """
    found = client.status(Home.locate())
    if as_json:
        print_json(found)
    elif found["stuck"]:
        say(f"Stuck, as process {found['pid']}. Run `holdover worker stop`.")
    elif found["running"]:
        say(f"{'Busy' if found['busy'] else 'Idle'}, as process {found['pid']}, started {ago(found['started'])}.")
    else:
        say("Not running. It starts when it is needed.")


@worker.command()
def stop(as_json: Json = False) -> None:
    """Stop the worker. Nothing is lost, and the next call starts another.

    \b
    holdover worker stop
    """
    stopped = client.stop(Home.locate())
    if as_json:
        print_json({"running": False, "pid": None, "stopped": stopped})
    else:
        say("Stopped." if stopped else "It was not running.")

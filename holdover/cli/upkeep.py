"""reindex, rescan, mcp and worker."""

import os
import shutil
import sqlite3
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover import __version__
from holdover.cli.access import await_index
from holdover.cli.output import Json, ago, print_json, say
from holdover.worker import client
from holdover.worker.open_sessions import session_open
from hosts.registry import HOSTS
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import load_settings
from plugin_core.store import rescan as rescanning
from plugin_core.store.store import Store
from plugin_core.util.text import counted

worker = typer.Typer(
    name="worker", no_args_is_help=True, help="The background process that searches. It starts and exits by itself."
)


def reindex(
    rebuild_vault: Annotated[
        bool, typer.Option("--rebuild-vault", help="The vault is lost for good: first write it again from the index.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Throw the index away and build it again from the vault.

    \b
    holdover reindex
    """
    home = Home.locate()
    settings = load_settings(home, os.environ)
    client.stop(home)
    with suppress(sqlite3.Error):  # A damaged catalog is a reason to reindex.
        _rescue_from_index(Store(home, settings), rebuild_vault)
    # Renamed first: a hook may start a worker at any moment, and it must find all of the old index or none.
    doomed = home.root / f"index.old-{os.getpid()}"
    if home.index.exists():
        home.index.rename(doomed)
    for folder in home.root.glob("index.old-*"):
        shutil.rmtree(folder, ignore_errors=True)
    status = await_index(home)
    if as_json:
        print_json({"chunks": status["chunks"]})
    else:
        said = f"Indexed {counted(status['chunks'], 'chunk')}."
        say("The server keeps the index, and only its owner can rebuild it." if settings.server else said)


def rescan(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would change, and write nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Take the secrets that today's rules are sure of out of all that is stored, your own notes too. It is final.

    \b
    holdover rescan --dry-run
    """
    home = Home.locate()
    done = rescanning.rescan(Store(home, load_settings(home, os.environ)), dry_run)
    if as_json:
        print_json(asdict(done))
    else:
        for change in done.changes:
            say(f"{change.file}{f':{change.line}' if change.line else ''}: {change.kind}")
        changed = f"{counted(done.messages, 'message')}, {counted(done.notes, 'note')}"
        say(f"{'Would redact' if dry_run else 'Redacted'} {changed} and {counted(done.attachments, 'attachment')}.")
    if not dry_run:
        await_index(home)
    if done.problems:
        raise HoldoverError("\n".join(done.problems))


def _rescue_from_index(store: Store, rebuild_vault: bool) -> None:
    """The index may hold the only copy of what the vault has lost."""
    if rebuild_vault:
        store.rebuild_vault()
    store.vault.check_present()
    if store.mirror.is_complete:
        store.refresh()
    if store.mirror.has_unrestored_losses():
        raise HoldoverError("Only the index has some of the history, so it was kept. `holdover doctor` says why.")
    store.catalog.db.close()


def mcp(
    host: Annotated[str, typer.Option(help="The host that starts this server.")] = "",
    home: Annotated[str | None, typer.Option(metavar="DIR", help="Instead of HOLDOVER_HOME or ~/.holdover.")] = None,
    folder: Annotated[str, typer.Option(metavar="DIR", help="The project's folder, if not the working one.")] = "",
) -> None:
    """Serve the MCP tools on standard input and output. Hosts start this.

    \b
    holdover install --print
    """
    from plugin_core.mcp.tools import build_server
    from plugin_core.transfer.documents import Reach

    # A host that has no folder open may leave its placeholder for one as it is.
    started_in = os.path.abspath(folder) if os.path.isdir(folder) else None

    def ask(operation: str, /, **arguments: Any) -> dict[str, Any]:
        # A call with no host counts as the person's own, and any preference of theirs is a rule.
        may_make_a_rule = operation == "revise" or arguments.get("kind") == "preference" or "supersedes" in arguments
        caller = host or ("mcp" if may_make_a_rule else "")
        return client.ask(Home.locate(home), operation, folder=started_in, host=caller, **arguments)

    def reach() -> Reach:
        where = Path(os.path.realpath(ask("where")["folder"] or os.getcwd()))
        return Reach(where, confined=True, private=load_settings(Home.locate(home), os.environ).fetch_private)

    # An app that has only the tools stays open for days, and has no prompts to keep a worker warm for.
    with session_open(Home.locate(home)) if host in HOSTS else nullcontext():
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

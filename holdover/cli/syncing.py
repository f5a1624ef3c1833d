"""sync."""

import os
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from holdover.cli.filling import await_index
from holdover.cli.output import Json, print_json, say, warn
from plugin_core.errors import HoldoverError
from plugin_core.faults import report_fault
from plugin_core.home import Home
from plugin_core.settings import load_settings
from plugin_core.store import Store
from plugin_core.sync import exchange
from plugin_core.sync.accidents import SuspectLosses
from plugin_core.sync.remotes import Remote, parse_remote
from plugin_core.sync.repository import Repository
from plugin_core.text import counted


def sync(
    remote: Annotated[str | None, typer.Argument(help="A git URL or path. Default: the last one used.")] = None,
    if_set_up: Annotated[bool, typer.Option("--if-set-up", help="Do nothing if there is no remote yet.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Get back the notes lost since the last sync.")] = False,
    accept: Annotated[bool, typer.Option("--accept-losses", help="Delete them on the other machines too.")] = False,
    as_json: Json = False,
) -> None:
    """Keep the vault in step with your other machines, through a private git repository.

    \b
    holdover sync git@example.com:me/memory.git
    holdover sync
    """
    if restore and accept:
        raise HoldoverError("Choose either --restore or --accept-losses.")
    home = Home.locate()
    store = Store(home, load_settings(home, os.environ))
    given = Repository(store.vault).remembered_remote() if remote is None else remote
    if not given and if_set_up:
        return
    if not given:
        store.vault.check_present()
        raise HoldoverError("There is no remote yet. Make an empty private repository and run `holdover sync REMOTE`.")
    chosen = parse_remote(given)
    try:
        synced = _sync(store, chosen, "restore" if restore else "accept" if accept else "ask")
    except (HoldoverError, OSError) as error:
        report_fault(store, "sync", error)  # Nobody watches a scheduled run.
        raise
    store.state.clear_faults("sync")
    if chosen.secret:
        warn("holdover does not keep the credentials in that address. Later runs need a git credential helper.")
    if synced.received:
        await_index(home)
    if as_json:
        print_json(asdict(synced) | {"conflicts": store.mirror.conflicts()})
        return
    say(f"In step with {synced.remote}: received {counted(synced.received, 'file')} and sent {synced.sent:,}.")
    if conflicts := store.mirror.conflicts():
        warn(f"Edits on two machines left {counted(len(conflicts), 'conflict')}. `holdover doctor` lists them.")


def _sync(store: Store, remote: Remote, on_losses: exchange.OnLosses) -> exchange.Synced:
    try:
        return exchange.sync(store, remote, on_losses)
    except SuspectLosses as losses:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise
        warn(losses.finding)
    if typer.confirm("Get them back?", default=True):
        return exchange.sync(store, remote, "restore")
    typer.confirm("Make your other machines lose them too?", abort=True)
    return exchange.sync(store, remote, "accept")

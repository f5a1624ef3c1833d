"""sync, serve and token."""

import os
import socket
import sys
import warnings
from dataclasses import asdict
from typing import Annotated

import typer

from holdover.cli.access import await_index
from holdover.cli.output import Json, emit, print_json, say, warn
from holdover.remote.server import tokens
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import load_settings
from plugin_core.store.faults import report_fault
from plugin_core.store.store import Store
from plugin_core.sync import exchange
from plugin_core.sync.accidents import SuspectLosses
from plugin_core.sync.remotes import Remote, parse_remote
from plugin_core.sync.repository import Repository
from plugin_core.util.text import counted
from plugin_core.util.times import day, iso, parse_time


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


token = typer.Typer(name="token", no_args_is_help=True, help="Who may use `holdover serve`.")


def serve(
    bind: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 7341,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients reach it by. Repeat it for several.")
    ] = None,
) -> None:
    """Serve memory over HTTP to those who hold a token. This machine's own memory is not served.

    \b
    holdover token add alice
    holdover serve
    """
    home = Home.locate()
    if not tokens.grants(home):
        raise HoldoverError("Nobody has a token yet. Run `holdover token add NAME` first.")
    os.umask(0o077)
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):  # Or idle threads would spin between requests.
        os.environ.setdefault(name, "1")
    warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0")  # Readers move on to the latest version.
    listener = socket.create_server((bind, port), family=socket.AF_INET6 if ":" in bind else socket.AF_INET)
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    import uvicorn

    from holdover.remote.server.app import build_app
    from holdover.remote.server.guard import LOOPBACK_NAMES
    from holdover.remote.server.served import Served

    app = build_app(home, Served(home), [bind, *(allow_host or ())])
    if bind not in LOOPBACK_NAMES:
        warn("This is plain HTTP. Beyond a network that you trust, put a proxy with TLS in front of it.")
    print(f"Serving on http://{f'[{bind}]' if ':' in bind else bind}:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_keep_alive=60, timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])


@token.command()
def add(
    person: Annotated[str, typer.Argument(help="Tokens of one name share one memory.")], as_json: Json = False
) -> None:
    """Make a token. It is shown this once, and only its hash is kept.

    \b
    holdover token add alice
    """
    secret, grant = tokens.add(Home.locate(), person)
    emit({"id": grant.id, "person": person, "token": secret}, as_json, lambda _: print(secret))


@token.command("list")
def list_(as_json: Json = False) -> None:
    """Show each token's id, person and date.

    \b
    holdover token list
    """
    rows = [
        {"id": each.id, "person": each.person, "created": iso(each.created)} for each in tokens.grants(Home.locate())
    ]
    if as_json:
        print_json({"tokens": rows})
    else:
        lines = (f"{row['id']}  {day(parse_time(row['created']))}  {row['person']}" for row in rows)
        say("\n".join(lines) or "There are no tokens.")


@token.command()
def revoke(
    which: Annotated[str, typer.Argument(help="A token's id, or a person for all of theirs.")], as_json: Json = False
) -> None:
    """End a token at once. What its person stored is kept.

    \b
    holdover token revoke 03f9a1c2
    holdover token revoke alice
    """
    ids = [each.id for each in tokens.revoke(Home.locate(), which)]
    emit({"revoked": ids}, as_json, lambda _: say(f"Revoked {counted(len(ids), 'token')}."))

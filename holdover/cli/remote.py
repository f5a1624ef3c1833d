"""serve and token."""

import os
import socket
import warnings
from typing import Annotated

import typer

from holdover.cli.output import Json, emit, print_json, say, warn
from holdover.remote import tokens
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.text import counted
from plugin_core.times import iso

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

    from holdover.remote.app import build_app
    from holdover.remote.guard import LOOPBACK_NAMES
    from holdover.remote.served import Served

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
        say("\n".join(f"{row['id']}  {row['created'][:10]}  {row['person']}" for row in rows) or "There are no tokens.")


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

"""view."""

import os
import threading
from contextlib import suppress
from typing import Annotated

import typer

from holdover.cli.output import say
from plugin_core.errors import HoldoverError
from plugin_core.home import Home


def view(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65_535, help="0 takes any free port.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the link without opening a browser.")] = False,
) -> None:
    """Search, read and correct the memory in a browser, on this machine only.

    \b
    holdover view
    holdover view --port 7410 --no-open
    """
    import webbrowser

    from holdover.viewer.server import Viewer

    try:
        viewer = Viewer(Home.locate(), os.getcwd(), port)
    except OSError as error:
        raise HoldoverError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from error
    with viewer, suppress(KeyboardInterrupt):
        say(viewer.link, "bold")
        say("The link holds a key to your memory, so keep it to yourself. Ctrl-C stops the viewer.", "dim")
        if not no_open:  # In a thread, because some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(viewer.single_use_link(),), daemon=True).start()
        viewer.serve_forever()

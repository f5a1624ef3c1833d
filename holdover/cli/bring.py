"""bring, and its offer when a server is set."""

import os
import sys
from typing import Annotated

import typer

from holdover.cli.output import Json, emit, say, warn
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import load_settings


def bring(
    none: Annotated[bool, typer.Option("--none", help="Leave them here, and stop saying so.")] = False,
    as_json: Json = False,
) -> None:
    """Copy this machine's notes and rules to the server. They stay private to you there.

    \b
    holdover bring
    """
    from holdover.remote.client import local_notes  # It imports httpx, which would slow every other command.

    home = Home.locate()
    if not (settings := load_settings(home, os.environ)).server:
        raise HoldoverError("No server is set. Set `server` and `token` first.")
    outbox = local_notes.open_outbox(home, settings)
    notes = local_notes.worth_bringing(outbox)
    if none:
        local_notes.settle(outbox, notes)
    else:
        local_notes.bring(outbox, settings, notes)
    done = f"Left {local_notes.tally(notes)} here." if none else f"The server has your {local_notes.tally(notes)}."
    result = {"left" if none else "brought": [note.id for note in notes]}
    emit(result, as_json, lambda _: say(f"{done} `holdover sweep` sends your past sessions."))


def mention_local_notes(home: Home, may_ask: bool = False) -> None:
    if not (settings := load_settings(home, os.environ)).server:
        return
    from holdover.remote.client import local_notes

    outbox = local_notes.open_outbox(home, settings)
    if may_ask and settings.token and sys.stdin.isatty() and (notes := local_notes.left_behind(outbox)):
        question = f"Copy this machine's {local_notes.tally(notes)} to the server? Agents get only what is there."
        bring(none=not typer.confirm(question, default=True))
    elif reminder := local_notes.reminder(outbox):
        warn(reminder)

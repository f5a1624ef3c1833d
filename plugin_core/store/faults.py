"""Recording what went wrong where nobody was watching, for `doctor` to show."""

import os
import sqlite3
import traceback
from contextlib import suppress

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.store.catalog import Catalog
from plugin_core.store.database import is_damage
from plugin_core.store.state import State
from plugin_core.store.store import Store
from plugin_core.store.vectors import VectorFile
from plugin_core.util.times import clock_from


def report_fault(store: Store, place: str, error: BaseException) -> None:
    """A damaged database is thrown away here, and the next call builds a new one."""
    with (
        clock_from({}),
        suppress(sqlite3.Error, OSError),
    ):  # On a full disk there is nowhere to record that the disk is full.
        if is_damage(error):
            for database in (store.catalog.db, store.state.db):
                database.discard_if_damaged()
            VectorFile(store.home.vectors, store.catalog).db.discard_if_damaged()
        store.state.record_fault(place, describe(error))


def explain_database_error(home: Home, error: sqlite3.Error) -> str:
    """For a command that it ended. A damaged database is thrown away here too."""
    if not is_damage(error):
        return f"A database in {home.root} cannot be used: {error}. Check that its disk has room and can be written."
    with suppress(sqlite3.Error, OSError):
        Catalog(home.catalog).db.discard_if_damaged()
        State(home.state).db.discard_if_damaged()
    return f"A database in {home.root} was damaged, and will be rebuilt from the vault. Run the command again."


def describe(error: BaseException) -> str:
    if isinstance(error, HoldoverError | OSError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" in {os.path.basename(frame.filename)}, line {frame.lineno}" for frame in frames)
    return f"{type(error).__name__}{where}: {error}"

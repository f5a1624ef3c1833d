"""Enough history for LanceDB to be used."""

from plugin_core.records import Message, derived_id
from plugin_core.search.index.tables import WORTH_INDEXING

FILLER = "Nothing new."


def add_filler(store, count=WORTH_INDEXING + 10):
    """It is one passage over and over, so embedding it takes no time."""
    start = store.catalog.revision()[0]
    ids = (derived_id("m", "filler", str(start + number)) for number in range(count))
    store.add_messages([Message(id, "filler", "codex", f"filler {start}", "user", FILLER, 1e9) for id in ids])

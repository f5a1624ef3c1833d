"""One index for several server processes that share a catalog. The one that holds a lock writes, and embeds."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from plugin_core.search.index.index import Storage
from plugin_core.search.index.lance import Lance
from plugin_core.store.store import Store

_POLL_SECONDS = 0.05


def shared_storage(store: Store, url: str) -> Storage:
    """A server is always in use, so LanceDB runs in its own process. Raises if the object store cannot be reached."""
    election = FileLock(store.home.run / "writer.lock", mode=0o600, thread_local=False)

    def is_elected() -> bool:
        with suppress(Timeout):
            if not election.is_locked:
                election.acquire(timeout=0)
        return election.is_locked

    lance = Lance()
    if url:
        lance.check(url)
    with store.locked():
        if store.catalog.mark("shelf") != url:  # Tables that were left there earlier have missed some chunks.
            store.catalog.set_mark("generation", secrets.token_hex(4))
            store.catalog.set_mark("shelf", url)
    is_elected()
    return Storage(lance, lance, url.rstrip("/"), is_elected)


def keep_in_step(store: Store, storage: Storage, wake: Callable[[], None]) -> None:
    """Runs for as long as the process does. Nothing else tells it of what the other processes have stored."""
    seen = None
    while True:
        with suppress(Exception):  # The threads that it wakes meet the same fault, and report it.
            catalog = store.catalog
            news = catalog.revision(), catalog.mark("purge"), catalog.mark("damaged")
            if storage.may_write() and news != seen:
                seen = news
                wake()
        time.sleep(_POLL_SECONDS)

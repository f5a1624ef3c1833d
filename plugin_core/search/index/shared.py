"""One index for several processes that share a catalog. The one that holds a lock writes, and the others follow."""

import json
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from plugin_core.search.index.index import Index
from plugin_core.search.index.tables import Storage, Table
from plugin_core.search.index.upkeep import Upkeep
from plugin_core.search.models.embedder import Embedder
from plugin_core.store import chunks
from plugin_core.store.store import Store

_POLL_SECONDS = 0.05
_RETRY_SECONDS = 2.0


class SharedIndex(Index):
    """The writer publishes its tables' versions in the catalog, so followers ask the store only when there is news."""

    def __init__(self, store: Store, url: str) -> None:
        self._election = FileLock(store.home.run / "writer.lock", mode=0o600, thread_local=False)
        self._following = threading.Lock()
        self._followed: dict[str, int] = {}
        with store.locked():
            if store.catalog.mark("shelf") != url:  # Tables that were left there earlier have missed some chunks.
                store.catalog.set_mark("generation", secrets.token_hex(4))
                store.catalog.set_mark("shelf", url)
        super().__init__(store.catalog, Storage(url, writes=self._is_elected()))

    def keep_in_step(self, upkeep: Upkeep, report: Callable[[str, BaseException], None]) -> None:
        """Runs for as long as the process does. Nothing else tells it of what the other processes have stored."""
        failures = 0
        while True:
            try:
                if self.storage.writes:
                    self._lead(upkeep)
                elif self._is_elected():
                    self._take_over()
                else:
                    self._follow()
                failures = 0
            except Exception as error:
                if (failures := failures + 1) > 1:  # A single one may be a version that was dropped under us.
                    report("index", error)
            time.sleep(_RETRY_SECONDS if failures > 1 else _POLL_SECONDS)

    @property
    def tables(self) -> list[Table]:
        return super().tables if self.storage.writes else []

    def use_model(self, name: str) -> None:
        with self._following:
            super().use_model(name)
            self._followed = {}

    def refill(self, table: Table) -> None:
        if self.storage.writes:
            super().refill(table)
        else:
            self._followed = {}

    def last_text(self) -> int:
        return super().last_text() if self.storage.writes else self._followed.get("last_text", 0)

    def add_texts(self, patience: float = -1) -> bool:
        if self.storage.writes:
            return super().add_texts(patience)
        deadline = time.monotonic() + max(patience, _POLL_SECONDS)
        while self.texts_waiting() and time.monotonic() < deadline:
            time.sleep(0.01)
        return False

    def add_vectors(self, embedder: Embedder, interrupted: Callable[[], bool]) -> bool:
        return self.storage.writes and super().add_vectors(embedder, interrupted)

    def remove_dead(self) -> bool:
        return self.storage.writes and super().remove_dead()

    def purge(self) -> bool:
        return self.storage.writes and super().purge()

    def _is_elected(self) -> bool:
        with suppress(Timeout):
            if not self._election.is_locked:
                self._election.acquire(timeout=0)
        return self._election.is_locked

    def _lead(self, upkeep: Upkeep) -> None:
        # The mark is read first, so the versions hold at least the texts that it promises.
        news = {"last_text": self.last_text()} | {table.column: table.version for table in self.tables}
        if news != self._published():
            self.catalog.set_mark("published", json.dumps(news))
        chores = self.catalog.mark("purge") or chunks.removed(self.catalog, 1)
        unembedded = upkeep.embedder and chunks.unembedded(self.catalog, 1)
        if not upkeep.failure and (self.texts_waiting() or (not upkeep.busy and (chores or unembedded))):
            upkeep.wake()

    def _follow(self) -> None:
        with self._following:
            news = self._published()
            for table in super().tables:
                published = news.get(table.column)
                if published != self._followed.get(table.column) or (published and not table.version):
                    self._move_to_latest(table)
            self._followed = news

    def _take_over(self) -> None:
        with self._following:
            for table in super().tables:
                self._move_to_latest(table)
            self.storage.writes = True
            for table in self.tables:
                if not len(table):
                    self.refill(table)

    def _move_to_latest(self, table: Table) -> None:
        table.open()
        if table is self.vectors and self.vectors is not None:
            self._set_note_vectors(self.vectors.of_notes())

    def _published(self) -> dict[str, int]:
        return dict(json.loads(self.catalog.mark("published") or "{}"))

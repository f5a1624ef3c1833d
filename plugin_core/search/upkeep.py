"""The background thread that works through the index's queues, and sleeps when they are empty."""

import errno
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from plugin_core.errors import HoldoverError
from plugin_core.search.embedder import Embedder
from plugin_core.search.index import Index
from plugin_core.search.tables import Table, is_outage

_GRACE_SECONDS = 3.0
"""How long a replaced version of a table is kept for the searches that are still reading it."""
_IMPATIENT_SECONDS = 2.0
"""When searches never let up, embedding goes on beside them for this long before it gives way again."""
_FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 600.0


class Upkeep:
    def __init__(self, index: Index, report: Callable[[str, BaseException], None]) -> None:
        self.embedder: Embedder | None = None
        self.failure = ""
        """Why the work is held up, until it next gets through."""
        self._index = index
        self._report = report
        self._woken = threading.Event()
        self._resting = threading.Event()
        self._changing = threading.Lock()
        self._untidy: set[Table] = set()
        self._suspect: set[Table] = set()
        self._searches = 0
        self._impatient_until = 0.0
        self._no_searches = threading.Condition()
        threading.Thread(target=self._run, name="upkeep", daemon=True).start()

    @property
    def busy(self) -> bool:
        return not self._resting.is_set()

    def wake(self) -> None:
        with self._changing:
            self._resting.clear()
            self._woken.set()

    def wait(self, seconds: float) -> bool:
        """True once there is nothing left to do, or nothing that can be done."""
        return self._resting.wait(seconds)

    def replace(self, table: Table, error: BaseException) -> None:
        if _may_be_damage(error):
            self._suspect.add(table)
            self.wake()

    @contextmanager
    def standing_by(self) -> Iterator[None]:
        """Embedding pauses while a search runs, which on two cores halves the search's time."""
        with self._no_searches:
            self._searches += 1
        try:
            yield
        finally:
            with self._no_searches:
                self._searches -= 1
                self._no_searches.notify_all()

    def _run(self) -> None:
        if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 5)
        failures = 0
        while True:
            self._woken.clear()
            try:
                while self._step():
                    pass
                failures, self.failure = 0, ""
                if not self._rest(_GRACE_SECONDS + 0.1 if self._untidy else None):
                    self._tidy()
            except Exception as error:
                failures += 1
                self._report("index", error)
                if failures == 2 and _may_be_damage(error):
                    self._suspect.update(self._index.tables)
                if failures > 2 or not _may_be_damage(error):
                    self.failure = str(error)
                    self._rest(min(_FIRST_RETRY_SECONDS * 2**failures, _LONGEST_RETRY_SECONDS))

    def _step(self) -> bool:
        """Do the most urgent piece of work, if there is any."""
        index = self._index
        if self._suspect:
            index.refill(self._suspect.pop())
            return True
        for table in index.tables:
            if table.needs_upkeep:
                table.upkeep(_GRACE_SECONDS)
                self._untidy.add(table)
        if index.add_texts() or index.remove_dead() or index.purge():
            return True
        self._woken.clear()
        return self.embedder is not None and index.add_vectors(self.embedder, self._interrupted)

    def _interrupted(self) -> bool:
        with self._no_searches:
            polite = time.monotonic() > self._impatient_until
            if polite and not self._no_searches.wait_for(lambda: not self._searches, timeout=0.2):
                self._impatient_until = time.monotonic() + _IMPATIENT_SECONDS
        return self._woken.is_set()

    def _rest(self, seconds: float | None) -> bool:
        if self._index.texts_waiting() and not self.failure:
            return True
        with self._changing:
            if not self._woken.is_set():
                self._resting.set()
        return self._woken.wait(seconds)

    def _tidy(self) -> None:
        """Drop the versions that the last upkeep had to leave for readers."""
        while self._untidy:
            self._untidy.pop().upkeep(grace=0)


def _may_be_damage(error: BaseException) -> bool:
    """A full disk, a busy database or an unreachable service is no reason to throw an index away."""
    no_room = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "space" in str(error).lower()
    return not (no_room or is_outage(error) or isinstance(error, HoldoverError) or hasattr(error, "sqlite_errorcode"))

"""The background thread that works through the index's queues, and sleeps when they are empty."""

import threading
from collections.abc import Callable

from plugin_core.search.index.damage import is_damage
from plugin_core.search.index.index import Index
from plugin_core.search.index.tables import Table
from plugin_core.search.models.embedder import Embedder
from plugin_core.util.right_of_way import RightOfWay, lower_thread_priority

_GRACE_SECONDS = 3.0
"""How long a replaced version of a table is kept for the searches that are still reading it."""
_TRICKLE = 1_000
_FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 600.0


class Upkeep:
    def __init__(self, index: Index, right_of_way: RightOfWay, report: Callable[[str, BaseException], None]) -> None:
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
        self._right_of_way = right_of_way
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
        if is_damage(error):
            self._suspect.add(table)
            self.wake()

    def _run(self) -> None:
        lower_thread_priority()
        failures = 0
        while True:
            self._woken.clear()
            try:
                while self._step():
                    pass
                self._index.warm()
                failures, self.failure = 0, ""
                if not self._rest(_GRACE_SECONDS + 0.1 if self._untidy else None):
                    self._tidy()
            except Exception as error:
                failures += 1
                self._report("index", error)
                if failures == 2 and is_damage(error):
                    self._suspect.update(self._index.tables)
                if failures > 2 or not is_damage(error):
                    self.failure = str(error)
                    self._rest(min(_FIRST_RETRY_SECONDS * 2**failures, _LONGEST_RETRY_SECONDS))

    def _step(self) -> bool:
        """Do the most urgent piece of work, if there is any."""
        index = self._index
        self._right_of_way.give()
        if self._suspect:
            index.refill(self._suspect.pop())
            return True
        for table in index.tables:
            if table.needs_upkeep:
                table.upkeep(_GRACE_SECONDS)
                self._untidy.add(table)
        # Only a backlog of texts goes first. The trickle of an import that is still reading would starve the vectors.
        added = index.add_texts()
        if (added and index.texts_waiting() > _TRICKLE) or index.remove_dead() or index.purge():
            return True
        self._woken.clear()
        return (self.embedder is not None and index.add_vectors(self.embedder, self._interrupted)) or added

    def _interrupted(self) -> bool:
        self._right_of_way.give()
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

"""Background work waits while a hook or a search is answered. They share one interpreter, and often two cores."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_PATIENCE_SECONDS = 0.5


class RightOfWay:
    def __init__(self) -> None:
        self._holders = 0
        self._out_of_patience = False
        self._released = threading.Condition()

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._released:
            self._holders += 1
        try:
            yield
        finally:
            with self._released:
                self._holders -= 1
                if not self._holders:
                    self._out_of_patience = False
                    self._released.notify_all()

    def give(self) -> None:
        """Call this between steps. When requests never let up, the work goes on beside them until they do."""
        with self._released:
            if self._holders and not self._out_of_patience:
                self._out_of_patience = not self._released.wait(_PATIENCE_SECONDS)


def lower_thread_priority() -> None:
    if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 5)

"""The worker's thread that has finished sessions reviewed. It sleeps until something is due."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.settings import Settings

_LONGEST_SLEEP_SECONDS = 60.0
"""A sleeping laptop's timers stand still, so the wall clock is looked at now and then."""
_AFTER_A_FAULT_SECONDS = 1_800.0
_AFTER_CAPTURE_SECONDS = 3.0
"""`install` starts a worker, and then has it sweep."""


class Reviewer:
    def __init__(
        self,
        operate: Callable[[Settings, str], dict[str, Any]],
        settings: Callable[[], Settings],
        report: Callable[[str, BaseException], None],
    ) -> None:
        self._operate, self._settings, self._report = operate, settings, report
        self._changed = threading.Condition()
        self._next_at = math.inf
        self._holds = 0
        self._is_owed = False
        threading.Thread(target=self._run, name="review", daemon=True).start()

    def has_work_ahead(self) -> bool:
        """The worker stays for it, or the day's last sessions would be unread when the next day's first begins."""
        try:
            return self._is_owed and self._settings().reviews
        except HoldoverError:
            return False

    def wake(self, seconds: float) -> None:
        """Look for work within that time."""
        self._plan(time.time() + seconds, is_owed=True)

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._changed:
            self._holds += 1
        try:
            yield
        finally:
            with self._changed:
                self._holds -= 1
            self.wake(_AFTER_CAPTURE_SECONDS)

    def _plan(self, moment: float, is_owed: bool) -> None:
        with self._changed:
            self._is_owed |= is_owed
            self._next_at = min(moment, self._next_at)
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                while self._holds or self._next_at > time.time():
                    left = math.inf if self._holds else self._next_at - time.time()
                    self._changed.wait(None if left == math.inf else min(left, _LONGEST_SLEEP_SECONDS))
                self._next_at = math.inf
            next_at, is_owed = self._step()
            with self._changed:
                self._is_owed = self._next_at < math.inf  # It was woken meanwhile.
                self._plan(next_at, is_owed)

    def _step(self) -> tuple[float, bool]:
        try:
            if (settings := self._settings()).reviews and (step := self._operate(settings, "distil"))["next_at"]:
                return step["next_at"], not step["is_held_back"]
        except Exception as error:
            self._report("review", error)
            return time.time() + _AFTER_A_FAULT_SECONDS, False
        return math.inf, False

"""A thread that works through a queue, gives way to hooks, and sleeps when there is nothing to do."""

import threading
from collections.abc import Callable

from plugin_core.util.right_of_way import RightOfWay, lower_thread_priority

Report = Callable[[str, BaseException], None]

_FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 600.0


class Background:
    """`step` does one piece of the work, and says whether there was any."""

    def __init__(self, name: str, step: Callable[[], bool], right_of_way: RightOfWay, report: Report) -> None:
        self.failure = ""
        """Why the work is held up, until it next gets through."""
        self.woken = threading.Event()
        """Set when there may be work that the present step does not know of."""
        self._step, self._right_of_way, self._report = step, right_of_way, report
        self._resting = threading.Event()
        self._resting.set()
        self._changing = threading.Lock()
        threading.Thread(target=self._run, name=name, daemon=True).start()

    @property
    def busy(self) -> bool:
        return not self._resting.is_set()

    def wake(self) -> None:
        with self._changing:
            self._resting.clear()
            self.woken.set()

    def wait(self, seconds: float) -> bool:
        """True once there is nothing left to do, or nothing that can be done."""
        return self._resting.wait(seconds)

    def _run(self) -> None:
        lower_thread_priority()
        self.woken.wait()
        pause = _FIRST_RETRY_SECONDS
        while True:
            try:
                self._right_of_way.give()
                self.woken.clear()
                has_worked = self._step()
                pause, self.failure = _FIRST_RETRY_SECONDS, ""
                if not has_worked:
                    self._rest(None)
            except Exception as error:
                self._report("index", error)
                self.failure = str(error)
                self._rest(pause := min(2 * pause, _LONGEST_RETRY_SECONDS))

    def _rest(self, seconds: float | None) -> None:
        with self._changing:
            if not self.woken.is_set():
                self._resting.set()
        self.woken.wait(seconds)

"""How long hooks leave a failing server alone. It is kept in a file, so that it holds for every process."""

import time
from contextlib import suppress
from pathlib import Path

from plugin_core.util.files import replace_file

FIRST_SECONDS = 20.0
LONGEST_SECONDS = 300.0


class BackOff:
    def __init__(self, path: Path) -> None:
        self._path = path

    def seconds_left(self) -> float:
        until, length = self._read()
        left = until - time.time()
        return left if 0 < left <= length else 0.0  # More than its length is left if the clock was set back.

    def begin(self) -> None:
        """Twice as long as the last, unless the server has answered since. Hooks that fail together count as one."""
        if not self.seconds_left():
            length = min(max(2 * self._read()[1], FIRST_SECONDS), LONGEST_SECONDS)
            self._write(time.time() + length, length)

    def extend(self) -> None:
        if length := self._read()[1]:
            self._write(time.time() + FIRST_SECONDS, length)

    def end(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _read(self) -> tuple[float, float]:
        try:
            until, length = map(float, self._path.read_bytes().split())
        except (OSError, ValueError):
            return 0.0, 0.0
        return until, length

    def _write(self, until: float, length: float) -> None:
        with suppress(OSError):  # On a full disk, hooks go on asking.
            replace_file(self._path, f"{until} {length}".encode())

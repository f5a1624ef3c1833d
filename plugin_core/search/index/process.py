"""LanceDB in a child process, which is started by a call and ended after a rest.

The worker then neither waits for its import nor holds its memory, and outlives its crashes.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn

from plugin_core.errors import HoldoverError

_PACKAGES = Path(__file__).parents[3]
_PROGRAM = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve()"
_SECONDS_BETWEEN_FAILED_STARTS = 60.0


class CannotStart(HoldoverError):
    pass


class LanceProcess:
    """It has the methods of `lance.Lance`, and runs one at a time. One that takes over `longest_seconds` is ended."""

    def __init__(self, idle_seconds: float, longest_seconds: float) -> None:
        self._idle_seconds, self._longest_seconds = idle_seconds, longest_seconds
        self._turns = ThreadPoolExecutor(1, "lance")
        self._child: subprocess.Popen[bytes] | None = None
        self._timer: threading.Timer | None = None
        self._last_failure = (0.0, "")

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._turns.submit(self._call, method, arguments).result()

    def start(self, patience: float) -> None:
        """Raises if it is not ready in that time. It goes on starting then."""
        try:
            self._turns.submit(self._call, "", ()).result(patience)
        except TimeoutError:
            raise HoldoverError("Search is still starting. Try again in a moment.") from None

    def _call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        if not (child := self._child) or child.poll() is not None:
            child = self._spawn()
        return self._exchange(child, (method, arguments))

    def _spawn(self) -> subprocess.Popen[bytes]:
        until, reason = self._last_failure
        if time.monotonic() >= until:
            self._child = child = subprocess.Popen(
                [sys.executable, "-I", "-c", _PROGRAM, str(_PACKAGES)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            try:
                self._exchange(child, ("", ()))
                return child
            except RuntimeError as error:
                _end(child)
                reason = f"{error}. Installing holdover again may mend it."
            if child.returncode == -getattr(signal, "SIGILL", 4):
                reason = "it needs a processor with AVX2."
            self._last_failure = time.monotonic() + _SECONDS_BETWEEN_FAILED_STARTS, reason
        raise CannotStart(f"LanceDB, which searches a long history, cannot start: {reason}")

    def _exchange(self, child: subprocess.Popen[bytes], request: tuple[str, tuple[Any, ...]]) -> Any:
        assert child.stdin and child.stdout
        self._in(self._longest_seconds, child.kill)
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
            _end(child)
            result, error = None, f"LanceDB's process ended with status {child.returncode}"
        self._in(self._idle_seconds, lambda: self._turns.submit(_end, child))  # In its turn, so never within a call.
        if error:
            raise RuntimeError(error)
        return result

    def _in(self, seconds: float, act: Callable[[], object]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, act)
        self._timer.daemon = True
        self._timer.start()


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:  # Which closes its pipes, and waits for it.
        child.kill()


def serve() -> NoReturn:
    """The child's side. A request with no method only loads LanceDB."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Or whatever a library prints would be taken for an answer.
    requests: SimpleQueue[tuple[str, tuple[Any, ...]]] = SimpleQueue()
    threading.Thread(target=_read_until_orphaned, args=(requests,), daemon=True).start()
    lance = None
    while True:
        method, arguments = requests.get()
        try:
            if lance is None:
                from plugin_core.search.index.lance import Lance

                lance = Lance()
            answer = getattr(lance, method)(*arguments) if method else None, ""
        except Exception as error:
            answer = None, str(error) or type(error).__name__
        pickle.dump(answer, answers)
        answers.flush()


def _read_until_orphaned(requests: SimpleQueue[Any]) -> NoReturn:
    """The pipe closes when the worker ends, however it ends."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)

"""The worker's life: take requests, make way for a successor when outdated, and exit when idle with no session open."""

import hmac
import json
import os
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import NoReturn

from holdover import __version__, wire
from holdover.worker import lean
from holdover.worker.listener import Request, listen, read_request, remove_temporary_socket, withdraw
from holdover.worker.open_sessions import any_session_open
from holdover.worker.service import Service
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.network.keys import missing_keys
from plugin_core.settings import Settings, load_settings

_THREADS = 32
_TRANSFER_SECONDS = 5.0
_LOOK_AROUND_SECONDS = 2.0
"""How soon an idle worker notices that its home was moved, deleted or restored."""


class Server:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._listener, self._token = listen(home)
        self._started = time.time()
        self._last_work = time.monotonic()
        self._trimmed_at = self._last_work
        self._requests: set[socket.socket] = set()
        self._lock_file = (home.run / "worker.lock").stat()
        self._socket_file = _file_id(self._listener)
        self._service = Service(home, load_settings(home, os.environ))
        self._overrides = {name: value for name, value in os.environ.items() if name.startswith("HOLDOVER_")}
        self._idle_seconds = self._service.runtime.settings.idle_seconds

    def run(self) -> NoReturn:
        threading.Thread(target=self._load, name="load", daemon=True).start()
        pool = ThreadPoolExecutor(_THREADS, "request")
        while True:
            self._listener.settimeout(self._time_to_live())
            with suppress(TimeoutError):
                connection, _ = self._listener.accept()
                self._requests.add(connection)
                pool.submit(self._serve, connection)

    def close(self) -> NoReturn:
        """Every write is atomic or can be made again, so there is nothing to finish first."""
        with suppress(OSError):
            remove_temporary_socket(str(self._listener.getsockname()))
            if self._holds_lock():  # Else these are a successor's.
                (self._home.run / "starts").unlink(missing_ok=True)
                withdraw(self._home)
        os._exit(0)

    def _holds_lock(self) -> bool:
        return os.path.samestat((self._home.run / "worker.lock").stat(), self._lock_file)

    def _is_displaced(self) -> bool:
        """Its home's path leads elsewhere now, or its address or socket was overwritten, so no client can find it."""
        try:
            is_published = wire.read_address(str(self._home.root))[1] == self._token
            return not (is_published and self._holds_lock() and _file_id(self._listener) == self._socket_file)
        except (OSError, wire.Absent):
            return True

    def _load(self) -> None:
        (self._home.run / "starts").unlink(missing_ok=True)
        self._service.load()
        self._last_work = time.monotonic()

    def _time_to_live(self) -> float:
        if self._requests or self._service.busy:
            self._last_work = time.monotonic()
        with suppress(HoldoverError):  # While config.toml is broken, the last good value holds.
            self._idle_seconds = self._service.current_settings(self._overrides).idle_seconds
        rested = time.monotonic() - self._last_work
        left = max(self._idle_seconds, 0.5) - rested
        is_needed = left > 0 or any_session_open(self._home) or self._service.reviewer.has_work_ahead()
        if self._is_displaced() or not is_needed:
            self.close()
        if rested > _LOOK_AROUND_SECONDS / 2 and self._trimmed_at < self._last_work:
            self._trimmed_at = time.monotonic()
            lean.give_back_memory()
        return min(left, _LOOK_AROUND_SECONDS) if left > 0 else _LOOK_AROUND_SECONDS

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError, ValueError):
                request = read_request(connection, _TRANSFER_SECONDS)
                connection.settimeout(_TRANSFER_SECONDS)
                if hmac.compare_digest(request.token.encode(), self._token.encode()):
                    connection.sendall(wire.ALIVE)
                    self._answer(request, connection)
        finally:
            self._requests.discard(connection)

    def _answer(self, request: Request, connection: socket.socket) -> None:
        if request.verb == "status":
            status = {"pid": os.getpid(), "version": __version__, "started": self._started, "busy": self._service.busy}
            connection.sendall(wire.DONE + json.dumps(status).encode())
            return
        if request.verb == "stop" or self._is_outdated(request):
            with suppress(OSError):
                connection.sendall(wire.DONE if request.verb == "stop" else wire.RESTARTING)
            self.close()
        right_of_way = self._service.runtime.store.right_of_way
        with right_of_way.taken() if request.verb == "hook" else nullcontext():
            reply = self._service.answer(request)
            self._last_work = time.monotonic()
            connection.sendall(wire.DONE + reply)
            connection.close()
        (self._home.run / "stuck").unlink(missing_ok=True)

    def _is_outdated(self, request: Request) -> bool:
        """The client starts the successor, so a newer release is never replaced by a copy of the older one."""
        if _release(request.version) > _release(__version__) or self._is_displaced():
            return True
        if self._service.runtime.has_lost_a_database():
            return True
        try:
            wanted = self._service.settings_for(request)
        except HoldoverError:
            return False
        # A worker that cron started has no API keys. It makes way for a client that has all of its own and more.
        if missing_keys(wanted, request.environment) < missing_keys(wanted, os.environ):
            return True
        return _fixed_at_start(wanted) != _fixed_at_start(self._service.runtime.settings)


def _file_id(listener: socket.socket) -> int | None:
    """The inode that a Unix socket's path leads to. Restoring a backup puts a dead socket there."""
    address = listener.getsockname()
    return os.stat(address).st_ino if isinstance(address, str) else None


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _fixed_at_start(settings: Settings) -> tuple[str, ...]:
    models = (settings.model, settings.model_url, settings.model_key_variable, settings.reranker)
    return settings.vault, settings.server, *models

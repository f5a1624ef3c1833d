"""Reaching the worker, and starting or stopping it. A held lock, never a pid, shows that one is alive."""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any

from filelock import FileLock

from holdover import wire
from holdover.wire import log_fault
from holdover.worker.launch import Process, launch, private
from holdover.worker.listener import withdraw
from holdover.worker.ownership import drop_foreign_files, has_foreign_files, lock_is_held
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import load_settings
from plugin_core.util.files import make_private_folder, replace_file

_CALL_SECONDS = 900.0
_COMMAND_ALIVE_SECONDS = 10.0
_TIME_TO_TAKE_LOCK = 2.0
_FREE_STARTS = 3
_LONGEST_BACK_OFF = 900.0


def ask(
    home: Home, operation: str, /, *, folder: str | None = None, host: str = "", shell_of: str = "", **arguments: Any
) -> dict[str, Any]:
    """Carry out one of the core's operations. `shell_of` is the host whose agent ran the command, if one did."""
    load_settings(home, os.environ)  # Or a broken config.toml would show only as a worker that will not start.
    caller = {"folder": folder or os.getcwd(), "host": host, "shell_of": shell_of}
    body = json.dumps(caller | {"arguments": arguments}).encode()
    if len(body) > wire.MAX_REQUEST_BYTES:
        raise HoldoverError(f"The request is over {wire.MAX_REQUEST_BYTES // 2**20} MB. Send less at once.")
    try:
        reply = json.loads(request(home, "call", operation, body, _CALL_SECONDS))
    except wire.Stuck as error:
        raise HoldoverError("The worker is stuck. Run `holdover worker stop`, then try again.") from error
    if "error" in reply:
        raise HoldoverError(reply["error"])
    return dict(reply["result"])


def request(
    home: Home,
    verb: str,
    subject: str,
    body: bytes,
    seconds: float,
    for_hook: bool = False,
    starting: Process | None = None,
) -> bytes:
    """Send one request, starting a worker if there is none. One that is `starting` already is watched for its death."""
    deadline = time.monotonic() + seconds
    started = [starting] if starting else []
    while (left := deadline - time.monotonic()) > 0:
        with suppress(wire.Absent):
            return wire.exchange(
                str(home.root), verb, subject, body, left, left if for_hook else _COMMAND_ALIVE_SECONDS
            )
        failures = [code for process in started if (code := process.poll())]
        if len(failures) >= (1 if for_hook else 2) or len(started) > 5:
            command = f'{sys.executable} -I -m holdover.worker "{home.root}"'
            raise HoldoverError(f"The worker died at start. To see why, run: {command}")
        if (not started or started[-1].poll() is not None) and (process := start(home, for_hook)):
            started.append(process)
        if seconds - left > 30:
            break
        time.sleep(0.01)
    raise wire.Stuck(0)


def start(home: Home, for_hook: bool = False) -> Process | None:
    """Start a worker unless one is running or on its way. Hooks back off from one that keeps dying at start."""
    make_private_folder(home.run)
    drop_foreign_files(home)
    with FileLock(home.run / "start.lock", mode=0o600).acquire(poll_interval=0.005):
        starts = unfinished_starts(home)
        # An age below zero means that the clock was set back.
        age = time.time() - (home.run / "starts").stat().st_mtime if starts else -1.0
        if 0 <= age < _TIME_TO_TAKE_LOCK or is_running(home):
            return None
        if for_hook and starts >= _FREE_STARTS and 0 <= age < min(2.0**starts * 4, _LONGEST_BACK_OFF):
            raise HoldoverError("The worker keeps dying at start, so hooks have stopped starting it for a while.")
        if (home.run / "address").exists():
            log_fault(str(home.root), "worker", "The worker had died without closing down, and was started again.")
        with open(home.run / "starts", "ab", opener=private) as record:
            record.write(b".")
        return launch(str(home.root))


def unfinished_starts(home: Home) -> int:
    """How many workers in a row were started and did not get as far as listening."""
    try:
        return (home.run / "starts").stat().st_size
    except FileNotFoundError:
        return 0


def is_running(home: Home) -> bool:
    return not has_foreign_files(home) and lock_is_held(home)


def status(home: Home) -> dict[str, Any]:
    """Never starts one."""
    _await_address(home)
    try:
        return {"running": True, "stuck": False, **json.loads(_tell(home, "status", 5.0))}
    except wire.Stuck as error:
        return {"running": True, "stuck": True, "pid": error.args[0]}
    except wire.Absent:
        return {"running": False, "stuck": False, "pid": None}


def stop(home: Home) -> bool:
    """Returns once the worker is gone. False if there was none."""
    _await_address(home)
    if not is_running(home):
        return False
    if not _end(home, 3.0):
        raise HoldoverError(f"The worker that holds {home.run / 'worker.lock'} will not stop. End it by hand.")
    return True


def replace_if_stuck_again(home: Home, pid: int, asked_at: float) -> None:
    """One missed deadline may be a busy machine. After a second, every prompt would go on waiting, so it is ended."""
    marker = home.run / "stuck"
    if not marker.exists() or marker.read_text() != str(pid):
        replace_file(marker, str(pid).encode())
    elif marker.stat().st_mtime < asked_at:  # Sessions that waited through the same pause count as one.
        _kill(home)
        _await_exit(home, 0.5)
        start(home, for_hook=True)


def _tell(home: Home, verb: str, seconds: float) -> bytes:
    return wire.exchange(str(home.root), verb, "", b"", seconds, seconds)


def _end(home: Home, patience: float) -> bool:
    """Ask the worker to stop, and kill it if it does not. False if it is there even then."""
    with suppress(wire.Absent, wire.Stuck):
        _tell(home, "stop", patience)
    if not _await_exit(home, patience):
        _kill(home)
    return _await_exit(home, 2 * patience)


def _kill(home: Home) -> None:
    # The holder of the lock writes its pid first of all, so while the lock is held, that pid is the worker's.
    with suppress(OSError, ValueError):
        if is_running(home):
            os.kill(int((home.run / "pid").read_text()), getattr(signal, "SIGKILL", signal.SIGTERM))
            withdraw(home)
            (home.run / "starts").unlink(missing_ok=True)


def _await_address(home: Home) -> None:
    """A worker that was started a moment ago is not listening yet."""
    with suppress(FileNotFoundError):
        while not (home.run / "address").exists() and 0 <= time.time() - (home.run / "starts").stat().st_mtime < 3:
            time.sleep(0.02)


def _await_exit(home: Home, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while (running := lock_is_held(home)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not running

"""Telling a home's own worker from one whose files came along when the home was copied, moved or restored."""

from contextlib import suppress

from filelock import FileLock, Timeout

from holdover import wire
from plugin_core.home import Home

LONGEST_PROBE_SECONDS = 0.2
"""A client that tests the worker's lock holds it for an instant. Whoever holds it for this long is a worker."""
_WORKER_FILES = ("worker.lock", "pid", "socket", "starts", "stuck", "address")


def lock_is_held(home: Home) -> bool:
    if not (home.run / "worker.lock").exists():
        return False
    try:
        with FileLock(home.run / "worker.lock", mode=0o600).acquire(timeout=0):
            return False
    except Timeout:
        return True


def has_foreign_files(home: Home) -> bool:
    """Whether the address, the pid and the lock in `run/` may be those of another home's worker."""
    if not (home.run / "address").exists():
        return _shares_lock(home)
    with suppress(wire.Absent):
        wire.read_address(str(home.root))
        return False
    return (home.run / "address").exists()  # A worker may have just closed down.


def drop_foreign_files(home: Home) -> None:
    """Only this home's names for them go. A move or a hard link brings even the lock, with its holder."""
    if has_foreign_files(home):
        with FileLock(home.run / "start.lock", mode=0o600).acquire(poll_interval=0.005):
            # Another process may have done it meanwhile, and started this home's own worker.
            for name in _WORKER_FILES if has_foreign_files(home) else ():
                with suppress(OSError):
                    (home.run / name).unlink()


def _shares_lock(home: Home) -> bool:
    try:
        return (home.run / "worker.lock").stat().st_nlink > 1
    except OSError:
        return False

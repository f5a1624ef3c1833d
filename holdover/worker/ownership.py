"""Telling a home's own worker from one whose files came along when the home was copied, moved or restored."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from holdover import wire
from plugin_core.home import Home

LONGEST_PROBE_SECONDS = 0.2
"""A client that tests the worker's lock holds it for an instant. Whoever holds it for this long is a worker."""
_WORKER_FILES = ("worker.lock", "pid", "socket", "starts", "stuck", "address")


def lock_is_held(home: Home, seconds: float = 0.0) -> bool:
    if not (home.run / "worker.lock").exists():
        return False
    try:
        with FileLock(home.run / "worker.lock", mode=0o600).acquire(timeout=seconds, poll_interval=0.01):
            return False
    except Timeout:
        return True


def own_address(home: Home) -> wire.Address | None:
    """Like `wire.read_address`, but it also knows a worker of release 0.1, whose token names no home."""
    try:
        _, token, socket = address = wire.published_address(str(home.root))
        if wire.names_a_home(token):
            is_own = wire.names_this_home(token, str(home.root))
        elif Path(socket).parent.name == home.run.name:
            is_own = home.run.samefile(Path(socket).parent)
        else:
            is_own = not _shares_lock(home) and lock_is_held(home, LONGEST_PROBE_SECONDS)
    except (wire.Absent, OSError):
        return None
    return address if is_own else None


def has_foreign_files(home: Home) -> bool:
    """Whether the address, the pid and the lock in `run/` may be those of another home's worker."""
    if (home.run / "address").exists():
        return not own_address(home) and (home.run / "address").exists()  # A worker may have just closed down.
    return _shares_lock(home)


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

"""Telling the session that `holdover resume` opens from every other.

A variable in the host's environment would not do. Codex and OpenCode 2 run hooks from a background server, which has
the environment of whichever terminal started it. So `resume` leaves word for the first new session of that host in that
folder, which holds for as long as the host that it opened is running.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plugin_core.events import Session
from plugin_core.home import Home
from plugin_core.records import derived_id
from plugin_core.util.files import replace_file
from plugin_core.util.times import now

WAITING_SECONDS = 12 * 3600
"""How long a thread waits for the session that is to continue it."""


@contextmanager
def launching(home: Home, host: str, folder: str, thread_id: str) -> Iterator[None]:
    """Inside this, the process becomes the host or waits for it."""
    for earlier in home.run.glob("launch-*"):
        if not _waiting_thread(earlier):
            earlier.unlink(missing_ok=True)
    path = _file_for(home, host, folder)
    replace_file(path, f"{thread_id} {os.getpid()} {now():.0f}".encode())
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def reserve(home: Home, session: Session) -> None:
    """At a session's first hook, which in some hosts comes before the one that can give a brief."""
    with suppress(OSError, ValueError):
        _file_for(home, session.host, session.cwd).rename(_reserved_file(home, session))


def claim(home: Home, session: Session) -> str:
    """The id of the thread that the session was opened for, once. Usually there is none."""
    if thread_id := _waiting_thread(path := _reserved_file(home, session)):
        path.unlink(missing_ok=True)
    return thread_id


def _waiting_thread(path: Path) -> str:
    try:
        thread_id, pid, time = path.read_text().split()
        if sys.platform != "win32":  # There a signal would end the process, and `resume` stays to remove the file.
            os.kill(int(pid), 0)
        return thread_id if now() - float(time) < WAITING_SECONDS else ""
    except (OSError, ValueError):
        return ""


def _file_for(home: Home, host: str, folder: str) -> Path:
    return home.run / derived_id("launch-", host, os.path.normcase(os.path.realpath(folder)))


def _reserved_file(home: Home, session: Session) -> Path:
    return home.run / derived_id("launch-for-", session.host, session.id)

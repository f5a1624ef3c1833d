"""Starting the worker's process. A prompt waits for this, so it imports next to nothing."""

import os
import subprocess
import sys
from contextlib import suppress

Process = subprocess.Popen[bytes]


def launch(home: str) -> Process:
    root = os.path.splitdrive(home)[0] + os.sep  # Or the worker would keep the project's folder in use.
    return start_detached([sys.executable, "-I", "-m", "holdover.worker", home], root)


def launch_early(home: str) -> Process | None:
    """For a hook, before its own imports, and only if the last worker closed down in good order.

    `client.start` deals with all else, and the hook calls that later.
    """
    run = os.path.join(home, "run")
    with suppress(OSError):
        if not os.path.exists(os.path.join(run, "address")):
            with open(os.path.join(run, "starts"), "xb", opener=private) as record:  # Only one hook can make it.
                record.write(b".")
            return launch(home)
    return None


def private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def start_detached(command: list[str], folder: str, platform: str = sys.platform) -> Process:
    """With no window, out of reach of signals meant for the host, and able to outlive it."""
    null = subprocess.DEVNULL  # Some hosts wait for as long as any child holds the hook's pipes.

    def start(is_leader: bool = False, flags: int = 0) -> Process:
        return subprocess.Popen(
            command, stdin=null, stdout=null, stderr=null, cwd=folder, start_new_session=is_leader, creationflags=flags
        )

    if platform != "win32":
        return start(is_leader=True)
    no_window, new_process_group, break_away_from_job = 0x08000000, 0x00000200, 0x01000000
    try:
        return start(flags=no_window | new_process_group | break_away_from_job)
    except PermissionError:  # The host's job lets nothing leave it, so the worker will end with the host.
        return start(flags=no_window | new_process_group)

"""The command line of the host that ran a hook. Its flags can choose a provider, and no hook's input shows them."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

_MOST_SHELLS_BETWEEN = 3


def arguments_of(name: str, descendant: int) -> list[str] | None:
    """Those of that process or its nearest ancestor whose name begins so. None if they cannot be had, as on Windows."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        for _ in range(_MOST_SHELLS_BETWEEN + 1):
            descendant, its_name, arguments = _described(descendant)
            if its_name.startswith(name):
                return arguments
    return None


def _described(pid: int) -> tuple[int, str, list[str]]:
    """Its parent, name and arguments."""
    if os.path.exists("/proc/self/stat"):
        name, _, rest = os.fsdecode(Path(f"/proc/{pid}/stat").read_bytes()).partition("(")[2].rpartition(")")
        _, parent, *_ = rest.split()
        return int(parent), name, os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[1:-1]
    command = ["/bin/ps", "-ww", "-o", "ppid=", "-o", "ucomm=", "-o", "args=", "-p", str(pid)]
    parent, name, _, *arguments = os.fsdecode(subprocess.run(command, capture_output=True, timeout=1).stdout).split()
    return int(parent), name, arguments

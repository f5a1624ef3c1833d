"""Watching the processes of one test's home, through Linux's /proc."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc or uses Linux's resource limits")


def processes_naming(path):
    """The ids of those with this path among their arguments. A worker has holdover's home there."""
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if bytes(path) in entry.read_bytes().split(b"\0"):
                found.append(int(entry.parent.name))
    return found


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def eventually(condition, seconds=120):
    """Its first true result. The test fails if none comes."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result

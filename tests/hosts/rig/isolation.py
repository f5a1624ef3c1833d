"""The one way to keep real hosts offline: a network namespace that has only loopback (Linux).

`python -m tests.hosts.rig.isolation COMMAND...` runs COMMAND in a new one.
"""

import contextlib
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS = 0x8914
UP_AND_RUNNING = 0x41
INSIDE = "--inside"


def has_only_loopback():
    return sys.platform == "linux" and [name for _, name in socket.if_nameindex()] == ["lo"]


def require_only_loopback():
    if not has_only_loopback():
        raise RuntimeError("refusing to start a real host with a network: use `python3 scripts/test.py --hosts`")


def end_processes_of(home):
    """Kill what hosts and hooks detached: the processes in our namespace that were started with this HOME."""
    require_only_loopback()
    namespace = os.readlink("/proc/self/ns/net")
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(process.name) == os.getpid() or os.readlink(process / "ns/net") != namespace:
                continue
            if b"HOME=" + bytes(home) in (process / "environ").read_bytes().split(b"\0"):
                os.kill(int(process.name), signal.SIGKILL)


def enter_namespace(command):
    unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        sys.exit("Real hosts need a network namespace: Linux with `unshare`, and root or unprivileged user namespaces.")
    os.execvp("unshare", [*unshare, sys.executable, "-m", __spec__.name, INSIDE, *command])


def bring_loopback_up():
    import fcntl  # Not on Windows, where this module must still import.

    require_only_loopback()
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))


if __name__ == "__main__":
    if sys.argv[1] == INSIDE:
        bring_loopback_up()
        os.execvp(sys.argv[2], sys.argv[2:])
    enter_namespace(sys.argv[1:])

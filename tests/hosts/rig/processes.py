"""Starting a host's program offline and in a process group of its own, and ending that group."""

import contextlib
import os
import signal
import socket
import subprocess
import time

from tests.hosts.rig.isolation import require_only_loopback

PATIENCE_SECONDS = 120


@contextlib.contextmanager
def running(command, folder, env, **streams):
    require_only_loopback()
    with subprocess.Popen(command, cwd=folder, env=env, text=True, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(command, folder, env):
    """Run to the end and insist on success. Stdin is closed, since hosts wait for piped input."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(command, folder, env, **streams) as process:
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == 0, f"{command} exited with {process.returncode}:\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(command, 0, stdout, stderr)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]

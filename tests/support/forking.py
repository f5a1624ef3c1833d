"""Commands, servers and workers, forked from a process that has done their imports: most of a short run's cost.

Each is still a process of its own, with its own arguments, environment, folder and streams. A hook is forked only if
it will find no worker. Nothing is forked in a test marked `fresh_processes`, or on a system other than Linux.
"""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock

from holdover.worker import client, launch

_IMPORTED_AHEAD = (
    "holdover.worker.server",
    "holdover.doctor",
    "holdover.fallback",
    "holdover.sweep",
    "plugin_core.mcp.tools",
    "plugin_core.operations.registry",
    "plugin_core.recall.pipeline",
    "plugin_core.search.engine",
    "plugin_core.search.models.local",
    "onnxruntime",
    "tokenizers",
)

address = None
"""The fork server's socket, or None where processes start afresh."""


class Forked:
    """`python -m MODULE ARGUMENTS`, with as much of `Popen` as its callers use."""

    def __init__(self, command, cwd, env, streams):
        self.returncode = None
        self._connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._connection.connect(address)
        request = json.dumps([command, os.fspath(cwd), {name: os.fspath(value) for name, value in env.items()}])
        socket.send_fds(self._connection, [request.encode()], [stream.fileno() for stream in streams])
        self.pid = int(self._connection.recv(32))

    def poll(self, seconds=0):
        if self.returncode is None:
            self._connection.settimeout(seconds)
            with suppress(TimeoutError, BlockingIOError):
                self.returncode = int(self._connection.recv(32))
        return self.returncode

    def wait(self):
        return self.poll(None)

    def kill(self):
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)

    def __del__(self):
        self._connection.close()


def run(command, cwd, env, input, timeout, encoding=None):
    """As `subprocess.run` with `capture_output`."""
    mode = "w+" if encoding else "w+b"
    with ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile(mode, encoding=encoding)) for _ in range(3)]
        streams[0].write(input)
        streams[0].seek(0)
        process = Forked(command, cwd, env, streams)
        if process.poll(timeout) is None:
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        for stream in streams:
            stream.seek(0)
        return subprocess.CompletedProcess(command, process.returncode, streams[1].read(), streams[2].read())


def stand_in_for(command):
    """Python's arguments, for a library that starts the process itself. It lends the fork its streams and waits."""
    return ["-I", __file__, "stand-in", address, *command]


def _launch_worker(home, afresh=client.launch):
    if not address:
        return afresh(home)
    with open(os.devnull, "r+b") as null:
        return Forked(["holdover.worker", home], os.sep, os.environ, [null] * 3)


@contextmanager
def serving():
    """The socket listens at once, so that only the first test to start a process waits for the imports."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(os.path.join(folder, "socket"))
        listener.listen()
        command = [sys.executable, "-I", __file__, "serve", str(listener.fileno())]
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]) as server,
            mock.patch(f"{__name__}.address", listener.getsockname()),
            mock.patch.object(client, "launch", _launch_worker),
        ):
            yield
            server.kill()


def _serve(listener):
    """Until standard input closes, as it does if the tests are killed."""
    from holdover.cli import build_app

    select.select([listener, sys.stdin], [], [])
    os.environ.update(OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")  # As the worker does before these imports.
    build_app()
    for module in _IMPORTED_AHEAD:
        importlib.import_module(module)
    gc.freeze()
    running = {}
    signal.signal(signal.SIGCHLD, lambda *_: _report_exits(running))
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        request, streams, _, _ = socket.recv_fds(connection, 2**20, 3)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        if not (pid := os.fork()):
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            for inherited in (listener, connection, *running.values()):
                inherited.close()
            _become(*json.loads(request), streams)
        running[pid] = connection
        with suppress(OSError):
            connection.send(b"%d" % pid)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for stream in streams:
            os.close(stream)


def _report_exits(running):
    for pid in list(running):
        with suppress(OSError):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                with running.pop(pid) as connection:
                    connection.send(b"%d" % os.waitstatus_to_exitcode(status))


def _become(command, cwd, env, streams):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout, sys.stderr = (open(n, mode, encoding="utf-8", closefd=False) for n, mode in enumerate("rww"))  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv, code = command, 0
    try:
        runpy.run_module(command[0], run_name="__main__")
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        traceback.print_exc()
        code = 1
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and not thread.daemon:
            thread.join()
    gc.collect()  # Closes the databases, as the interpreter's end would.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    if sys.argv[1] == "stand-in":
        address = sys.argv[2]
        sys.exit(Forked(sys.argv[3:], os.getcwd(), os.environ, [sys.stdin, sys.stdout, sys.stderr]).wait())
    inherited_listener = socket.socket(fileno=int(sys.argv[2]))
    address = inherited_listener.getsockname()
    client.launch = launch.launch = _launch_worker
    _serve(inherited_listener)

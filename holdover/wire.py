"""How a client talks to the worker. Every hook imports this, so it uses only what the interpreter has built in.

The worker publishes `run/address`: its pid, a token and its socket, one a line. A request is a header of fields that
NUL separates, two NULs, and a body. The worker sends one byte at once to show that it is alive, then a status byte
and the reply.

A copy of a home holds the original's address, so the token names the home that it was made for.
"""

import _socket
import os
import time

from holdover import __version__

ALIVE, DONE, RESTARTING = b".", b"+", b"-"
MAX_REQUEST_BYTES = 32 * 2**20
_ALIVE_SECONDS = 2.0
PARENT = "parent pid"
"""It follows the client's variables in the header. Together they tell which account a host's session runs under."""

Address = tuple[int, str, str]
"""A worker's pid, its token, and its socket's path or its port."""

ANSWER_SECONDS = 5.0
FAULT_LOG = "hook-faults.log"
_MAX_LOG_BYTES = 64_000


class Absent(Exception):
    """No worker took the request."""


class Stuck(Exception):
    """A worker took the request and did not answer in time. `args[0]` is its pid."""


def exchange(
    home: str, verb: str, subject: str, body: bytes, seconds: float, alive_seconds: float = _ALIVE_SECONDS
) -> bytes:
    """`seconds` covers all of it, and `alive_seconds` all up to the worker's first byte."""
    deadline, alive_by = time.monotonic() + seconds, time.monotonic() + min(seconds, alive_seconds)
    pid, token, socket = read_address(home)
    variables = [f"{name}={value}" for name, value in (*os.environ.items(), (PARENT, os.getppid()))]
    header = "\0".join([token, __version__, verb, subject or "-", f"{seconds:.2f}", *variables])
    reply = b""
    connection = _socket.socket(_socket.AF_INET if socket.isdecimal() else _socket.AF_UNIX)
    try:
        # A socket in the temporary folder may have been cleaned away, and its name taken by another user.
        if not socket.isdecimal() and os.stat(socket).st_uid != os.geteuid():
            raise Absent
        wait_until(alive_by, connection)
        connection.connect(("127.0.0.1", int(socket)) if socket.isdecimal() else socket)
        wait_until(alive_by, connection)
        connection.sendall(header.encode(errors="replace") + b"\0\0" + body)
        connection.shutdown(_socket.SHUT_WR)
        wait_until(alive_by, connection)
        while part := connection.recv(2**18):
            reply += part
            wait_until(deadline, connection)
    except (TimeoutError, BlockingIOError):
        raise Stuck(pid) from None
    except OSError:
        raise Absent from None
    finally:
        connection.close()
    if not reply.startswith(ALIVE + DONE):
        raise Absent
    return reply[2:]


def wait_until(deadline: float, connection: _socket.socket) -> None:
    """Limit the next call, since a socket's own timeout starts anew with each. What has arrived can still be read."""
    connection.settimeout(max(deadline - time.monotonic(), 0))


def read_address(home: str) -> Address:
    """That of this home's own worker."""
    try:
        with open(os.path.join(home, "run", "address"), "rb") as file:
            pid, token, socket = os.fsdecode(file.read()).split("\n", 2)
        _, folder_id, path = token.split(" ")
        # The worker's path must lead here, by whatever links, and to the very folder that it started in.
        if folder_id == _run_folder_id(home) and os.path.samefile(os.fsdecode(bytes.fromhex(path)), home):
            return int(pid), token, socket
    except (OSError, ValueError):
        pass
    raise Absent


def new_token(home: str) -> str:
    return f"{os.urandom(16).hex()} {_run_folder_id(home)} {os.fsencode(home).hex()}"


def _run_folder_id(home: str) -> str:
    status = os.stat(os.path.join(home, "run"))
    return f"{status.st_dev}:{status.st_ino}"


def log_fault(home: str, host: str, cause: str) -> None:
    """For faults that come before, or prevent, the opening of state.db. `doctor` reads both."""
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        descriptor = os.open(os.path.join(home, FAULT_LOG), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        if os.fstat(descriptor).st_size > _MAX_LOG_BYTES:
            os.ftruncate(descriptor, 0)
        os.write(descriptor, f"{time.time():.0f}\t{host[:30]} hook\t{cause.strip()}\n".encode(errors="replace"))
        os.close(descriptor)
    except OSError:
        pass

"""How a client talks to the worker. Every hook imports this, so it uses only what the interpreter has built in.

The worker publishes `run/address`: its pid, a token and its socket, one a line. A request is a header of fields that
NUL separates, two NULs, and a body. The worker sends one byte at once to show that it is alive, then a status byte
and the reply.
"""

import _socket
import os
import time

from holdover import __version__

ALIVE, DONE, RESTARTING = b".", b"+", b"-"
MAX_REQUEST_BYTES = 32 * 2**20
_ALIVE_SECONDS = 2.0


class Absent(Exception):
    """No worker took the request."""


class Stuck(Exception):
    """A worker took the request and did not answer in time. `args[0]` is its pid."""


def exchange(
    home: str, verb: str, subject: str, body: bytes, seconds: float, alive_seconds: float = _ALIVE_SECONDS
) -> bytes:
    deadline = time.monotonic() + seconds
    pid, token, address = read_address(home)
    overrides = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("HOLDOVER_")]
    header = "\0".join([token, __version__, verb, subject or "-", f"{seconds:.2f}", *overrides])
    reply = b""
    connection = _socket.socket(_socket.AF_INET if address.isdecimal() else _socket.AF_UNIX)
    try:
        connection.settimeout(max(min(seconds, alive_seconds), 0.01))
        connection.connect(("127.0.0.1", int(address)) if address.isdecimal() else address)
        connection.sendall(header.encode(errors="replace") + b"\0\0" + body)
        connection.shutdown(_socket.SHUT_WR)
        while part := connection.recv(2**18):
            reply += part
            connection.settimeout(max(deadline - time.monotonic(), 0.01))
    except (TimeoutError, BlockingIOError):
        raise Stuck(pid) from None
    except OSError:
        raise Absent from None
    finally:
        connection.close()
    if not reply.startswith(ALIVE + DONE):
        raise Absent
    return reply[2:]


def read_address(home: str) -> tuple[int, str, str]:
    try:
        with open(os.path.join(home, "run", "address"), "rb") as file:
            pid, token, address = os.fsdecode(file.read()).split("\n", 2)
        # A socket in the temporary folder may have been cleaned away, and its name taken by another user.
        if not address.isdecimal() and os.stat(address).st_uid != os.geteuid():
            raise Absent
        return int(pid), token, address
    except (OSError, ValueError):
        raise Absent from None

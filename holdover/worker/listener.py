"""The worker's socket: an owner-only Unix socket, or on Windows a loopback port. Both need the token."""

import os
import socket
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from holdover import wire
from plugin_core.home import Home
from plugin_core.util.files import replace_file

_LONGEST_SOCKET_PATH = 100
_TEMPORARY_PREFIX = "holdover-"


@dataclass(frozen=True)
class Request:
    token: str
    version: str
    verb: str
    subject: str
    seconds: float
    environment: dict[str, str] = field(repr=False)
    """The client's variables. They hold its keys, so they are never logged or stored as they are."""
    parent: int
    """The process that started the client."""
    body: bytes

    @property
    def overrides(self) -> dict[str, str]:
        return {name: value for name, value in self.environment.items() if name.startswith("HOLDOVER_")}


def listen(home: Home, use_tcp: bool = sys.platform == "win32") -> tuple[socket.socket, str]:
    """The socket and its token, published for clients."""
    withdraw(home)
    if use_tcp:
        listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        address = str(listener.getsockname()[1])
    else:
        address = str(home.run / "socket")
        if len(os.fsencode(address)) > _LONGEST_SOCKET_PATH:
            roomy = tempfile.gettempdir() if len(tempfile.gettempdir()) < 70 else "/tmp"
            address = os.path.join(tempfile.mkdtemp(prefix=_TEMPORARY_PREFIX, dir=roomy), "socket")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(address)
        os.chmod(address, 0o600)
        listener.listen(128)
    token = wire.new_token(str(home.root.absolute()))
    replace_file(home.run / "address", os.fsencode(f"{os.getpid()}\n{token}\n{address}"))
    return listener, token


def withdraw(home: Home) -> None:
    """Remove our address and socket, or those that a killed worker left."""
    with suppress(wire.Absent):
        remove_temporary_socket(wire.read_address(str(home.root))[2])
    for name in ("address", "socket", "stuck"):
        (home.run / name).unlink(missing_ok=True)


def remove_temporary_socket(address: str) -> None:
    path = Path(address)
    if path.name == "socket" and path.parent.name.startswith(_TEMPORARY_PREFIX):
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()


def read_request(connection: socket.socket, seconds: float) -> Request:
    data, deadline = bytearray(), time.monotonic() + seconds
    wire.wait_until(deadline, connection)
    while part := connection.recv(2**18):
        data += part
        if len(data) > wire.MAX_REQUEST_BYTES + 2**16:
            raise ValueError("the request is too large")
        wire.wait_until(deadline, connection)
    header, _, body = bytes(data).partition(b"\0\0")
    token, version, verb, subject, limit, *variables = header.decode(errors="replace").split("\0")
    environment = dict(each.split("=", 1) for each in variables)
    parent = int(environment.pop(wire.PARENT, 0))
    return Request(token, version, verb, subject, float(limit), environment, parent, body)

"""A server on loopback that never finishes an answer, yet is never silent for long enough to time out a read."""

import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

WAYS = {
    "status line": (b"HTTP/1.1 200 ", b"O"),
    "headers": (b"HTTP/1.1 200 OK\r\n", b"X-More: soon\r\n"),
    "interim answers": (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    "body": (b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n", b" "),
    "chunks": (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", b"1\r\n \r\n"),
}
"""How each answer starts, and what is then repeated."""
_DRIPS = 300


@dataclass
class Drip:
    url: str = ""
    paths: list = field(default_factory=list)
    hung_up: threading.Event = field(default_factory=threading.Event)
    """Set when a client closes its connection while the answer is still coming."""


@contextmanager
def dripping(way="body"):
    drip, closing = Drip(), threading.Event()
    start, repeated = WAYS[way]

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(IndexError):
                drip.paths.append(self.request.recv(2**16).split()[1].decode())
            try:
                self.request.sendall(start)
                for _ in range(_DRIPS):
                    if not closing.wait(0.1):
                        self.request.sendall(repeated)
            except OSError:
                drip.hung_up.set()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        drip.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield drip
        finally:
            closing.set()
            server.shutdown()

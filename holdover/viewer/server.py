"""The viewer's server. The page's files hold no data and are open to this machine; every operation needs the token."""

import json
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from holdover.viewer.allowed import ARGUMENTS
from holdover.worker import client
from plugin_core.errors import HoldoverError
from plugin_core.home import Home

MAX_REQUEST_BYTES = 2**20
_PAGE = Path(__file__).parent / "page"
# Not `mimetypes`: on Windows it asks the registry, which often calls a module plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Viewer(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let another program share the port.
    request_queue_size = 64

    def __init__(self, home: Home, folder: str, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.home, self.folder = home, folder
        self.port: int = self.server_address[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.token = secrets.token_urlsafe(32)
        self.tickets: list[str] = []
        self.files = {f"/{each.relative_to(_PAGE).as_posix()}": each for each in _PAGE.rglob("*.*")}
        self.files["/"] = _PAGE / "index.html"

    @property
    def link(self) -> str:
        """Browsers never send a fragment, so the token reaches no log and no referrer."""
        return f"{self.origin}/#token={self.token}"

    def single_use_link(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self.tickets.append(secrets.token_urlsafe(32))
        return f"{self.origin}/#ticket={self.tickets[-1]}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A tab was closed before its answer came.
            super().handle_error(request, client_address)


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 30

    def do_GET(self) -> None:
        try:
            self._check_sender()
            file = self.server.files.get(self.path.partition("?")[0])
            if not file or file.suffix not in _TYPES:
                raise _Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        except _Refusal as refusal:
            self._send_json(refusal.status, {"error": str(refusal)})

    def do_POST(self) -> None:
        try:
            body = self._body()  # First, because closing on unread bytes can lose the refusal.
            self._check_sender()
            self._send_json(HTTPStatus.OK, self._redeem_ticket() if self.path == "/token" else self._operate(body))
        except _Refusal as refusal:
            self._send_json(refusal.status, {"error": str(refusal)})
        except (HoldoverError, OSError) as error:
            self._send_json(HTTPStatus.BAD_REQUEST, {"error": str(error)})

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged."""

    def _check_sender(self) -> None:
        """Host stops a site that points its own name at this machine; Origin stops one that calls us directly."""
        host = self.headers.get("Host")
        if host not in (f"127.0.0.1:{self.server.port}", f"localhost:{self.server.port}"):
            raise _Refusal(HTTPStatus.FORBIDDEN, "The viewer answers only at its own address.")
        if self.headers.get("Origin") not in (None, f"http://{host}"):
            raise _Refusal(HTTPStatus.FORBIDDEN, "The viewer answers only its own page.")

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 20):
            raise _Refusal(HTTPStatus.LENGTH_REQUIRED, "The request needs a Content-Length.")
        if int(length) > MAX_REQUEST_BYTES:
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The request is over {MAX_REQUEST_BYTES // 2**20} MB.")
        return self.rfile.read(int(length))

    def _bears(self, secret: str) -> bool:
        return secrets.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {secret}".encode())

    def _redeem_ticket(self) -> dict[str, Any]:
        try:
            self.server.tickets.remove(next(filter(self._bears, self.server.tickets), ""))
        except ValueError as error:
            raise _Refusal(HTTPStatus.UNAUTHORIZED, "This link was used already.") from error
        return {"token": self.server.token}

    def _operate(self, body: bytes) -> dict[str, Any]:
        if not self._bears(self.server.token):
            raise _Refusal(HTTPStatus.UNAUTHORIZED, "Open the link that holdover view printed in your terminal.")
        operation = self.path.removeprefix("/api/")
        if operation not in ARGUMENTS:
            raise _Refusal(HTTPStatus.NOT_FOUND, "The viewer has no such operation.")
        try:
            arguments = json.loads(body)
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict) or arguments.keys() - ARGUMENTS[operation]:
            raise _Refusal(HTTPStatus.BAD_REQUEST, f"Send a JSON object of the arguments that {operation} takes.")
        return client.ask(self.server.home, operation, folder=self.server.folder, **arguments)

    def _send_json(self, status: HTTPStatus, data: dict[str, Any]) -> None:
        self._send(status, "application/json", json.dumps(data).encode())

    def _send(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self.send_response(status)
        about_body = {"Content-Type": f"{content_type}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | about_body).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

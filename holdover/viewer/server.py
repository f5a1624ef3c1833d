"""The viewer's server. The page's files hold no data and are open to this machine; every operation needs the token."""

import asyncio
import json
import secrets
import socket
from pathlib import Path
from typing import Any

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import request_response

from holdover.viewer.markdown import tree_as_typed, tree_of
from holdover.worker import client
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.operations.registry import VIEWER_ARGUMENTS

MAX_REQUEST_BYTES = 2**20
_BODY_SECONDS = 30
_ROLES_IN_MARKDOWN = ("assistant", "summary", "report")
_PAGE = Path(__file__).parent / "page"
_FILES = {f"/{file.relative_to(_PAGE).as_posix()}": file for file in _PAGE.rglob("*.*")} | {"/": _PAGE / "index.html"}
# Not `mimetypes`: on Windows it asks the registry, which often calls a module plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Connection": "close",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Viewer(uvicorn.Server):
    def __init__(self, home: Home, folder: str, port: int = 0) -> None:
        app = request_response(self._respond)
        super().__init__(uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=1))
        self.home, self.folder = home, folder
        self.listener = socket.create_server(("127.0.0.1", port))
        self.port: int = self.listener.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.token = secrets.token_urlsafe(32)
        # Browsers never send a fragment, so the token reaches no log and no referrer.
        self.link = f"{self.origin}/#token={self.token}"
        self.tickets: list[str] = []

    def single_use_link(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self.tickets.append(secrets.token_urlsafe(32))
        return f"{self.origin}/#ticket={self.tickets[-1]}"

    async def _respond(self, request: Request) -> Response:
        try:
            # The body comes first, because closing on unread bytes can lose a refusal.
            body = await _body_of(request) if request.method == "POST" else b""
            _check_sender(request, self.port)
            if request.method == "GET":
                return _page_file(request["path"])
            if request.method != "POST":
                raise HTTPException(501, "The viewer answers only GET and POST.")
            if request["path"] == "/token":
                return _json(self._redeem_ticket(request))
            return _json(await run_in_threadpool(self._operate, request, body))
        except HTTPException as refusal:
            return _json({"error": refusal.detail}, refusal.status_code)
        except (HoldoverError, OSError, ClientDisconnect) as error:
            return _json({"error": str(error)}, 400)

    def _redeem_ticket(self, request: Request) -> dict[str, Any]:
        """The token is its own ticket, so the page can try a link before it gives up the key that it has."""
        if _bears(request, self.token):
            return {"token": self.token}
        if not (ticket := next((ticket for ticket in self.tickets if _bears(request, ticket)), None)):
            raise HTTPException(401, "This link was used already.")
        self.tickets.remove(ticket)
        return {"token": self.token}

    def _operate(self, request: Request, body: bytes) -> dict[str, Any]:
        if not _bears(request, self.token):
            raise HTTPException(401, "Open the link that holdover view printed in your terminal.")
        if (operation := request["path"].removeprefix("/api/")) not in VIEWER_ARGUMENTS:
            raise HTTPException(404, "The viewer has no such operation.")
        try:
            arguments = json.loads(body)
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict) or arguments.keys() - VIEWER_ARGUMENTS[operation]:
            raise HTTPException(400, f"Send a JSON object of the arguments that {operation} takes.")
        return _with_trees(operation, client.ask(self.home, operation, folder=self.folder, **arguments))


def _with_trees(operation: str, result: dict[str, Any]) -> dict[str, Any]:
    """Each text that the page shows as Markdown gets a `tree` beside it."""
    if operation == "read" and result["kind"] != "message":
        result["tree"] = tree_of(result["text"])
    if operation == "conversation":
        for message in (message for exchange in result["exchanges"] for message in exchange["messages"]):
            if message["role"] in _ROLES_IN_MARKDOWN:
                message["tree"] = tree_of(message["text"])
            elif message["role"] == "user":
                message["tree"] = tree_as_typed(message["text"])
    return result


def _check_sender(request: Request, port: int) -> None:
    """Host stops a site that points its own name at this machine; Origin stops one that calls us directly."""
    if (host := request.headers.get("Host")) not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        raise HTTPException(403, "The viewer answers only at its own address.")
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        raise HTTPException(403, "The viewer answers only its own page.")


async def _body_of(request: Request) -> bytes:
    if "Content-Length" not in request.headers or "Transfer-Encoding" in request.headers:
        raise HTTPException(411, "The request needs a Content-Length.")
    if int(request.headers["Content-Length"]) > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"The request is over {MAX_REQUEST_BYTES // 2**20} MB.")
    return await asyncio.wait_for(request.body(), _BODY_SECONDS)


def _bears(request: Request, secret: str) -> bool:
    return secrets.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {secret}".encode())


def _page_file(path: str) -> Response:
    if not (file := _FILES.get(path)) or file.suffix not in _TYPES:
        raise HTTPException(404, "There is no such page.")
    return Response(file.read_bytes(), 200, _HEADERS, f"{_TYPES[file.suffix]}; charset=utf-8")


def _json(data: dict[str, Any], status: int = 200) -> Response:
    return Response(json.dumps(data), status, _HEADERS, "application/json; charset=utf-8")

"""What every request passes first: its Host and Origin, its token or signature, its rate and its size."""

import time
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, QueryParams
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from holdover.remote.protocol import MAX_BODY_BYTES
from holdover.remote.server import signed_links, tokens
from plugin_core.home import Home
from plugin_core.vault import attachments

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Refusal(Exception):
    """Its arguments are a status and the reason."""


class Allowance:
    """A token bucket for each person, which holds a minute's worth."""

    def __init__(self, per_minute: float) -> None:
        self._per_minute = per_minute
        self._left: dict[str, tuple[float, float]] = {}

    def take(self, person: str) -> bool:
        now = time.monotonic()
        left, then = self._left.get(person, (self._per_minute, now))
        left = min(left + (now - then) * self._per_minute / 60, self._per_minute)
        self._left[person] = (left - 1 if left >= 1 else left, now)
        return left >= 1 or not self._per_minute


class Guard:
    """Puts the person's name in the request's scope, under "person"."""

    def __init__(self, app: ASGIApp, home: Home, names: Collection[str], per_minute: float) -> None:
        self._app = app
        self._home = home
        self._names = {name.lower() for name in (*LOOPBACK_NAMES, *names)}
        self._allowance = Allowance(per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        try:
            person = self._admitted(scope)
            unread = [await _whole_body(receive)]
        except Refusal as refusal:
            status, reason = refusal.args
            advice = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}.get(status)
            await JSONResponse({"error": reason}, status, advice)(scope, receive, send)
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app({**scope, "person": person}, replay, send)

    def _admitted(self, scope: Scope) -> str:
        headers = Headers(scope=scope)
        # A web page can point a name of its own at this address, so only names that we were given are served.
        if _name_in(f"//{headers.get('host', '')}") not in self._names:
            raise Refusal(421, "The server does not go by that name. Its owner can add it with --allow-host.")
        if "origin" in headers and _name_in(headers["origin"]) not in self._names:
            raise Refusal(403, "Requests from that origin are not allowed.")
        if attachments.is_name(name := scope["path"].removeprefix("/")):
            query = QueryParams(scope["query_string"])
            person = signed_links.person_with(self._home, name, query.get("expires", ""), query.get("signature", ""))
            if not person:
                raise Refusal(403, "The link is wrong or has expired. Read the attachment again for a new one.")
        elif not (token := token_in(headers)) or not (person := tokens.person_with(self._home, token)):
            raise Refusal(401, "The token is missing, wrong or revoked.")
        if not self._allowance.take(person):
            raise Refusal(429, "Too many requests. Try again in a moment.")
        return person


def token_in(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def _whole_body(receive: Receive) -> Message:
    """Counted as it arrives, since a request need not declare its length."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(413, f"The request is over {MAX_BODY_BYTES // 2**20} MB.")
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    raise Refusal(400, "The request was cut short.")


def _name_in(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None

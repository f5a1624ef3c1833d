"""The server's routes: /mcp, /moments, /captures, /operations/NAME, /attachments/NOTE/NAME and /health."""

from collections.abc import Callable, Collection
from contextvars import ContextVar
from typing import Any, TypeVar

from mcp.server.transport_security import TransportSecuritySettings
from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from holdover import __version__
from holdover.remote.protocol import MAX_BODY_BYTES, Asked, Captured, Happened
from holdover.remote.server import signed_links
from holdover.remote.server.guard import Guard, token_in
from holdover.remote.server.served import Served
from plugin_core.calls.call import Data
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.mcp.tools import build_server

T = TypeVar("T")

_mcp_request: ContextVar[Request] = ContextVar("mcp_request")


class Failure(HoldoverError):
    """The server's own fault, so the same request may get through later."""


def build_app(home: Home, served: Served, names: Collection[str]) -> ASGIApp:
    def route(path: str, shape: type[T], work: Callable[[Request, T], Data]) -> Route:
        parser = TypeAdapter(shape)

        async def endpoint(request: Request) -> Response:
            try:
                given = parser.validate_json(await request.body())
                return JSONResponse(await run_in_threadpool(_carefully, served, lambda: work(request, given)))
            except ValidationError as error:
                problem = error.errors()[0]
                return JSONResponse({"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."}, 400)
            except HoldoverError as error:
                return JSONResponse({"error": str(error)}, 500 if isinstance(error, Failure) else 422)

        return Route(path, endpoint, methods=["POST"])

    def operate(request: Request, asked: Asked) -> Data:
        return _operate(served, request, request.path_params["name"], asked)

    def download(request: Request) -> Response:
        """Never as a page, which could run its scripts under the server's name."""
        try:
            path = _carefully(served, lambda: served.attachment(request["person"], request.scope["path"][1:]))
        except HoldoverError as error:
            return JSONResponse({"error": str(error)}, 500 if isinstance(error, Failure) else 404)
        headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        return FileResponse(path, headers=headers, media_type="application/octet-stream", filename=path.name)

    tools = _tools(served)
    routes = [
        Route("/health", lambda request: JSONResponse(served.health(request["person"]))),
        route("/moments", Happened, lambda request, happened: served.answer(request["person"], happened)),
        route("/captures", Captured, lambda request, captured: served.take_in(request["person"], captured)),
        route("/operations/{name}", Asked, operate),
        Route("/attachments/{note}/{name}", download),
        Route("/mcp", _NotingTheRequest(tools), methods=["POST"]),
    ]
    app = Starlette(routes=routes, lifespan=tools.router.lifespan_context)
    return Guard(app, home, names, served.settings().requests_per_minute)


def _operate(served: Served, request: Request, operation: str, asked: Asked) -> Data:
    """An attachment that does not fit in the answer comes with a link."""
    result = served.operate(request["person"], operation, asked)
    if operation != "read_attachment" or result["base64"] or (result["text"] is not None and not result["has_more"]):
        return result
    link = str(request.base_url).rstrip("/") + signed_links.signed(result["id"], token_in(request.headers))
    return result | {"link": link, "link_seconds": signed_links.LIFE_SECONDS}


def _tools(served: Served) -> Starlette:
    def ask(operation: str, /, **arguments: Any) -> Data:
        request = _mcp_request.get()
        project, host = request.query_params.get("project"), request.query_params.get("host", "mcp")
        asked = Asked((project,) if project else (), host, arguments)
        return _carefully(served, lambda: _operate(served, request, operation, asked))

    # With no sessions, each request is judged by its own token, and any of several processes can answer it.
    return build_server(ask, __version__).streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_BODY_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # The guard does that.
    )


class _NotingTheRequest:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _mcp_request.set(Request(scope))
        await self._app(scope, receive, send)


def _carefully(served: Served, work: Callable[[], T]) -> T:
    """An unexpected error could quote anything in the store, so its text is for the server's owner alone."""
    if served.runtime.has_lost_a_database():  # By another release, or after damage. Our answers would be stale.
        raise Failure("The server's index was replaced while it ran. Its owner must restart it.")
    try:
        return work()
    except HoldoverError as error:
        raise HoldoverError(str(error).replace(str(served.store.home.root.parent), "…")) from error
    except Exception as error:
        served.runtime.report("server", error)
        raise Failure("The server could not do that. Its owner can see why with `holdover doctor`.") from error

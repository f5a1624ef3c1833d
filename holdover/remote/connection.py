"""The client's requests to the server."""

from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import httpx

from plugin_core.errors import HoldoverError
from plugin_core.settings import Settings

_CONNECT_SECONDS = 1.0


class Unanswered(HoldoverError):
    """The server took too long, so the next request would probably have to wait as well."""


class Unacceptable(HoldoverError):
    """The request itself is at fault, so sending it again cannot help."""


def send(settings: Settings, path: str, body: bytes | None, seconds: float) -> dict[str, Any]:
    """A GET if there is no body."""
    token = settings.token
    if not (token and token.isascii() and token.isprintable()):
        raise HoldoverError("The server needs a token. Set `token` in config.toml, or HOLDOVER_TOKEN.")
    try:
        response = _client(settings.server).request(
            "GET" if body is None else "POST",
            path,
            content=body,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
        )
    except httpx.TimeoutException as error:
        raise Unanswered("The server did not answer in time.") from error
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise HoldoverError(f"The server could not be reached ({error or type(error).__name__}).") from error
    try:
        answer = dict(response.json())
    except (ValueError, TypeError):
        answer = {"error": f"The server answered {response.status_code}, and not as holdover does."}
    if response.is_success and "error" not in answer:
        return answer
    kind = Unacceptable if response.status_code in (400, 413) else HoldoverError
    raise kind(str(answer.get("error", f"The server answered {response.status_code}.")))


def is_on_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


@lru_cache(maxsize=2)
def _client(url: str) -> httpx.Client:
    """Kept, so that a prompt does not pay for a new connection. No proxy could reach this machine's loopback."""
    return httpx.Client(base_url=url, trust_env=not is_on_loopback(url))

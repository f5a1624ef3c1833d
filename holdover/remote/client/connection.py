"""The client's requests to the server."""

import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

import httpx
from tenacity import Retrying, retry_if_result, stop_before_delay, wait_fixed

from plugin_core.errors import HoldoverError
from plugin_core.network.http import client_for, within
from plugin_core.settings import Settings

_CONNECT_SECONDS = 1.0
_THROTTLED_SECONDS = 5.0


class ServerFailed(HoldoverError):
    """The server took too long, broke off or is out of order, so the next request would probably fare no better."""


class Unacceptable(HoldoverError):
    """The request itself is at fault, so sending it again cannot help."""


def send(settings: Settings, path: str, body: bytes | None, seconds: float) -> dict[str, Any]:
    """A GET if there is no body. Over the rate limit, as a first sweep may be, it waits if `seconds` allows."""
    deadline = time.monotonic() + seconds
    while_throttled = Retrying(
        retry=retry_if_result(lambda response: response.status_code == 429),
        wait=wait_fixed(_THROTTLED_SECONDS),
        stop=stop_before_delay(seconds - _CONNECT_SECONDS),
        retry_error_callback=lambda tries: tries.outcome and tries.outcome.result(),
    )
    return _answer_in(while_throttled(lambda: _request(settings, path, body, deadline - time.monotonic())))


def _answer_in(response: httpx.Response) -> dict[str, Any]:
    """A proxy's 400 may be about the address or its own set-up, so it is no verdict on the request. Its 413 is."""
    status, answer = response.status_code, None
    with suppress(ValueError):
        answer = response.json()
    if isinstance(answer, dict) and "error" in answer:
        kind = Unacceptable if status in (400, 413) else ServerFailed if response.is_server_error else HoldoverError
        raise kind(str(answer["error"]))
    if isinstance(answer, dict) and response.is_success:
        return answer
    raise (Unacceptable if status == 413 else ServerFailed)(f"The server answered {status}, and not as holdover does.")


def _request(settings: Settings, path: str, body: bytes | None, seconds: float) -> httpx.Response:
    token = settings.token
    if not (token and token.isascii() and token.isprintable()):
        raise HoldoverError("The server needs a token. Set `token` in config.toml, or HOLDOVER_TOKEN.")
    try:
        exchange = _client(settings.server).request(
            "GET" if body is None else "POST",
            path,
            content=body,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        )
        return within(seconds, exchange)
    except (TimeoutError, httpx.TimeoutException) as error:
        raise ServerFailed("The server did not answer in time.") from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        kind = HoldoverError if isinstance(error, httpx.ConnectError) else ServerFailed
        raise kind(f"The server could not be reached ({str(error) or type(error).__name__}).") from error


@lru_cache(maxsize=2)
def _client(url: str) -> httpx.AsyncClient:
    """Kept, so that a prompt does not pay for a new connection."""
    return client_for(url, base_url=url)

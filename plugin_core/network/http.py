"""HTTP exchanges: one time limit for the whole of each, and the retries that JSON services ask for."""

import asyncio
import threading
from collections.abc import Awaitable, Mapping
from functools import cache
from typing import Any, TypeVar

import anyio
import httpx

from plugin_core.errors import HoldoverError
from plugin_core.redaction import redact
from plugin_core.util.text import clip, one_line

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60.0

Result = TypeVar("Result")

_starting = threading.Lock()


def api_key(environment: Mapping[str, str], chosen_variable: str, usual_variable: str, chosen_url: str) -> str:
    """The provider's usual key goes to the provider alone, never to an address that merely speaks its protocol."""
    variable = chosen_variable or ("" if chosen_url else usual_variable)
    if variable and not environment.get(variable):
        raise HoldoverError(f"There is no API key in {variable}. Set it, then run `holdover worker stop`.")
    return environment.get(variable, "").strip()


def json_client(key_headers: Mapping[str, str], keep_connections: bool) -> httpx.AsyncClient:
    """For `post_json`, which sets the time limit. One that keeps no connection needs no closing."""
    limits = httpx.Limits(max_keepalive_connections=None if keep_connections else 0)
    return httpx.AsyncClient(headers=key_headers, timeout=None, limits=limits)


def post_json(client: httpx.AsyncClient, url: str, request: Any, seconds: float, attempts: int) -> Any:
    """`seconds` covers every attempt, and the pauses between them."""
    try:
        return within(seconds, _post_with_retries(client, url, request, attempts))
    except TimeoutError as error:
        raise HoldoverError(redact(f"{url} did not answer in time ({seconds:g} s)")) from error


async def _post_with_retries(client: httpx.AsyncClient, url: str, request: Any, attempts: int) -> Any:
    """Lost connections, rate limits and server errors are tried again. Any other refusal would only be repeated."""
    for attempt in range(attempts):
        pause = _FIRST_PAUSE_SECONDS * 2**attempt
        try:
            response = await client.post(url, json=request)
            if response.is_success:
                return response.json()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = f"could not be reached ({str(error) or type(error).__name__})"
        except ValueError:
            problem = "did not answer in JSON"
            break
        else:
            problem = f"answered {response.status_code}: {clip(one_line(redact(response.text)), 200)}"
            if response.status_code not in (408, 409, 429) and not response.is_server_error:
                break
            if (asked := response.headers.get("Retry-After", "")).isdecimal():
                pause = min(float(asked), _LONGEST_PAUSE_SECONDS)
        if attempt + 1 == attempts or anyio.current_time() + pause >= anyio.current_effective_deadline():
            break
        await anyio.sleep(pause)
    raise HoldoverError(redact(f"{url} {problem}"))


def within(seconds: float, exchange: Awaitable[Result]) -> Result:
    """Wait for `exchange`. After `seconds`, its connection is closed and TimeoutError is raised."""

    async def limited() -> Result:
        with anyio.fail_after(seconds):
            return await exchange

    with _starting:
        loop = _network_loop()
    running = asyncio.run_coroutine_threadsafe(limited(), loop)
    try:
        return running.result()
    finally:
        running.cancel()  # For a caller that was interrupted.


@cache
def _network_loop() -> asyncio.AbstractEventLoop:
    """One for the process, because a connection that is kept open belongs to the loop that made it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="network", daemon=True).start()
    return loop

"""HTTP exchanges: one time limit for the whole of each, and the retries that JSON services ask for."""

import asyncio
import ipaddress
import threading
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx

from plugin_core.errors import HoldoverError, RateLimited
from plugin_core.network.keys import key_variable
from plugin_core.redaction import redact
from plugin_core.util.text import clip, one_line

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60.0
_LONGEST_OWN_PAUSE_SECONDS = 20.0

Result = TypeVar("Result")

_starting = threading.Lock()


class TooSlow(HoldoverError):
    """The service did not answer in time, and we hung up."""


def api_key(environment: Mapping[str, str], chosen_variable: str, usual_variable: str, chosen_url: str) -> str:
    variable = key_variable(chosen_variable, usual_variable, chosen_url)
    if variable and not environment.get(variable):
        raise HoldoverError(f"There is no API key in {variable}. Set it for your shell and your hosts.")
    return environment.get(variable, "").strip()


def is_on_loopback(url: str) -> bool:
    host = ""
    try:
        host = (urlsplit(url).hostname or "").removesuffix(".")
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified  # People copy 0.0.0.0 from where their server listens.


def client_for(url: str, keep_connections: bool = True, **options: Any) -> httpx.AsyncClient:
    """It has no time limit of its own. What is meant for this machine goes to no proxy, whatever NO_PROXY says."""
    limits = httpx.Limits(max_keepalive_connections=None if keep_connections else 0)
    direct = httpx.AsyncHTTPTransport(limits=limits) if is_on_loopback(url) else None
    try:
        return httpx.AsyncClient(transport=direct, timeout=None, limits=limits, **options)
    except (ValueError, httpx.InvalidURL) as error:
        fix = "A proxy's address, as in ALL_PROXY, begins with http://, https:// or socks5://"
        raise HoldoverError(redact(f"{error}. {fix}")) from error


def json_client(url: str, key_headers: Mapping[str, str], keep_connections: bool) -> httpx.AsyncClient:
    """For `post_json`, which sets the time limit. One that keeps no connection needs no closing."""
    return client_for(url, keep_connections, headers=key_headers)


def post_json(
    client: httpx.AsyncClient, url: str, request: Any, seconds: float, attempts: int, outwaits_limits: bool = False
) -> Any:
    """`seconds` covers every attempt, and the pauses between them. With `outwaits_limits`, a 429 uses up no attempt."""
    try:
        return within(seconds, _post_with_retries(client, url, request, attempts, outwaits_limits))
    except TimeoutError as error:
        raise TooSlow(redact(f"{url} did not answer in time ({seconds:g} s)")) from error


async def _post_with_retries(
    client: httpx.AsyncClient, url: str, request: Any, attempts: int, outwaits_limits: bool
) -> Any:
    """Lost connections, rate limits and server errors are tried again. Any other refusal would only be repeated."""
    backoff = _FIRST_PAUSE_SECONDS
    while True:
        pause, is_limited, wait = backoff, False, None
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
            is_limited = response.status_code == 429
            if (asked := response.headers.get("Retry-After", "")).isdecimal():
                wait = float(asked)
                pause = min(max(wait, pause), _LONGEST_PAUSE_SECONDS)
        attempts -= not (is_limited and outwaits_limits)
        if wait and wait > _LONGEST_PAUSE_SECONDS and not outwaits_limits:
            break
        if not attempts or anyio.current_time() + pause >= anyio.current_effective_deadline():
            break
        await anyio.sleep(pause)
        backoff = min(backoff * 2, _LONGEST_OWN_PAUSE_SECONDS)
    message = redact(f"{url} {problem}")
    raise RateLimited(message, wait) if is_limited else HoldoverError(message)


def json_if_any(client: httpx.AsyncClient, url: str, request: Any, seconds: float) -> Any:
    """One try at what a server may not offer: a POST of `request`, or a GET without one. None if it fails."""
    with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError):
        response = within(seconds, client.request("POST" if request else "GET", url, json=request))
        return response.json() if response.is_success else None
    return None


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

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
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_before_delay, wait_exponential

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


class _Outage(HoldoverError):
    """A lost connection or a server's error, which may pass. `seconds` is its Retry-After."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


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
    backoff = wait_exponential(_FIRST_PAUSE_SECONDS, max=_LONGEST_OWN_PAUSE_SECONDS)

    def has_had_enough(tries: RetryCallState) -> bool:
        nonlocal attempts
        if outwaits_limits and isinstance(_failure(tries), RateLimited):
            return False
        attempts -= 1
        return not attempts or (_asked_pause(tries) > _LONGEST_PAUSE_SECONDS and not outwaits_limits)

    retrying = AsyncRetrying(
        retry=retry_if_exception_type((RateLimited, _Outage)),
        wait=lambda tries: min(max(backoff(tries), _asked_pause(tries)), _LONGEST_PAUSE_SECONDS),
        stop=lambda tries: has_had_enough(tries) or stop_before_delay(seconds)(tries),
        reraise=True,
    )
    try:
        return within(seconds, retrying(_post, client, url, request))
    except TimeoutError as error:
        raise TooSlow(redact(f"{url} did not answer in time ({seconds:g} s)")) from error


async def _post(client: httpx.AsyncClient, url: str, request: Any) -> Any:
    try:
        response = await client.post(url, json=request)
        if response.is_success:
            return response.json()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _Outage(redact(f"{url} could not be reached ({str(error) or type(error).__name__})")) from None
    except ValueError:
        raise HoldoverError(redact(f"{url} did not answer in JSON")) from None
    message = redact(f"{url} answered {response.status_code}: {clip(one_line(redact(response.text)), 200)}")
    wait = float(asked) if (asked := response.headers.get("Retry-After", "")).isdecimal() else None
    if response.status_code == 429:
        raise RateLimited(message, wait)
    if response.status_code in (408, 409) or response.is_server_error:
        raise _Outage(message, wait)
    raise HoldoverError(message)


def _failure(tries: RetryCallState) -> BaseException | None:
    return tries.outcome.exception() if tries.outcome else None


def _asked_pause(tries: RetryCallState) -> float:
    failure = _failure(tries)
    return (failure.seconds or 0.0) if isinstance(failure, RateLimited | _Outage) else 0.0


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

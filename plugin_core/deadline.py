"""One time limit for a whole network exchange.

The timeouts of httpx and of sockets start anew with every read, so a peer that sends a byte now and then never meets
them. A blocking read cannot be interrupted either. Exchanges are therefore coroutines, and are cancelled at the limit.
"""

import asyncio
import threading
from collections.abc import Awaitable
from functools import cache
from typing import TypeVar

import anyio

Result = TypeVar("Result")

_starting = threading.Lock()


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

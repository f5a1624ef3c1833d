"""Where hooks and operations are answered: in this machine's own memory, or on a server."""

from functools import partial
from typing import TYPE_CHECKING, Protocol

from holdover.remote.client.outbox import Outbox
from hosts.registry import HOSTS
from plugin_core.events import Answer
from plugin_core.lifecycle.capture import Capture
from plugin_core.lifecycle.handle import answer
from plugin_core.lifecycle.observing import Hook, RunWrite
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings
from plugin_core.store.store import Store

if TYPE_CHECKING:
    from plugin_core.calls.call import Call, Data


class Backend(Protocol):
    def start(self) -> None:
        """Begin a worker's background work."""

    def answer(self, hook: Hook, settings: Settings, run_write: RunWrite, search_by: float | None) -> Answer:
        """`search_by` is the monotonic time until which a prompt may wait for search. With None, there is none."""

    def operate(self, call: "Call", operation: str, arguments: "Data") -> "Data": ...


class Local:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def start(self) -> None:
        self._runtime.load()

    def answer(self, hook: Hook, settings: Settings, run_write: RunWrite, search_by: float | None) -> Answer:
        runtime = self._runtime
        return answer(hook, runtime.store, run_write, partial(runtime.recall_by, search_by) if search_by else None)

    def operate(self, call: "Call", operation: str, arguments: "Data") -> "Data":
        from plugin_core.operations.registry import OPERATIONS  # A hook with no worker needs none of them.

        return OPERATIONS[operation].run(call, **arguments)


def open_backend(runtime: Runtime) -> Backend:
    if not runtime.settings.server:
        return Local(runtime)
    from holdover.remote.client.relay import Relay  # It imports httpx, which would slow every other start.

    return Relay(Outbox(runtime.store, runtime.settings), runtime.settings)


def open_capture(store: Store, settings: Settings) -> Capture:
    return Capture(store, settings, HOSTS, Outbox(store, settings) if settings.server else None)

"""The worker when there is a server. It loads neither LanceDB nor a model, and sends the queue when it can."""

import threading
import time
from collections.abc import Callable

from holdover.remote.client.outbox import Outbox
from holdover.remote.client.relay import Relay
from holdover.worker.listener import Request
from holdover.worker.service import Service
from plugin_core.events import Event
from plugin_core.home import Home
from plugin_core.operations.call import Call, Data
from plugin_core.settings import Settings

_RETRY_SECONDS = 5.0


class RelayingService(Service):
    def __init__(self, home: Home, settings: Settings) -> None:
        super().__init__(home, settings)
        self._relay = Relay(Outbox(home, settings))
        self.memory.store = self._relay.outbox
        self._latest_settings = settings

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def load(self, survived: Callable[[], None]) -> None:
        survived()
        self._in_background("state", self.memory.store.state.prune)
        threading.Thread(target=self._keep_draining, name="drain", daemon=True).start()
        threading.Thread(target=self._keep_checking, name="back-off", daemon=True).start()

    def settings_for(self, request: Request) -> Settings:
        settings = super().settings_for(request)
        if settings.server == self.memory.settings.server and settings.token:
            self._latest_settings = settings  # A new token should also send what the old one could not.
        return settings

    def _handle(self, event: Event, settings: Settings, deadline: float) -> str:
        return self._relay.handle(event, settings, self._means(event, settings, deadline).capturing)

    def _operate(self, call: Call, operation: str, arguments: Data) -> Data:
        if operation == "where":
            return super()._operate(call, operation, arguments)
        return self._relay.operate(call, operation, arguments)

    def _distil_later(self, settings: Settings, seconds: float) -> None:
        """The sessions are on the server."""

    def _keep_draining(self) -> None:
        while True:
            if self._relay.outbox.waiting():
                self._relay.drain_quietly(self._latest_settings)
            time.sleep(_RETRY_SECONDS)

    def _keep_checking(self) -> None:
        """In a thread of its own, since a slow server can hold up the queue for a minute."""
        while True:
            self._relay.check_before_hooks_return(self._latest_settings)
            time.sleep(_RETRY_SECONDS)

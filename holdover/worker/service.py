"""What the worker does with a request: a hook's event, one of the core's operations, or a sweep in the background."""

import gc
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from holdover.dispatch import answer_hook, read_transcript
from holdover.sweep import sweep
from holdover.worker.listener import Request
from plugin_core.errors import HoldoverError
from plugin_core.events import Event, Transcript
from plugin_core.home import Home
from plugin_core.lifecycle.handle import Means, catch_up, handle
from plugin_core.operations import OPERATIONS
from plugin_core.operations.call import Call
from plugin_core.operations.note_fields import without_private_words
from plugin_core.runtime import Memory
from plugin_core.settings import Settings, load_settings
from plugin_core.store.faults import describe
from plugin_core.store.store import Store

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

_CAPTURE_SECONDS = 1.0
"""How long a hook waits for its capture. A longer one goes on after the hook has returned."""
_TIME_TO_SEARCH = 0.4


class Service:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.memory = Memory(Store(home, settings), settings)
        self._home = home
        self._background = ThreadPoolExecutor(8, "background")
        self._jobs: set[Future[None]] = set()
        self._distil_timer: threading.Timer | None = None

    @property
    def busy(self) -> bool:
        return bool(self._jobs) or self.memory.busy

    def load(self, survived: Callable[[], None]) -> None:
        store = self.memory.store
        sys.setswitchinterval(0.001)  # A request changes threads a dozen times, and by default each can wait 5 ms.
        store.wants_refresh.set()
        self._in_background("capture", lambda: catch_up(store, self.current_settings({}), read_transcript))
        self._in_background("state", store.state.prune)
        self.memory.load(survived)
        self._distil_later(self.memory.settings, seconds=0)
        gc.freeze()  # Or each full collection would walk the libraries' objects, in the middle of some prompt.

    def settings_for(self, request: Request) -> Settings:
        return self.current_settings(request.overrides)

    def current_settings(self, overrides: dict[str, str]) -> Settings:
        try:
            status = self._home.config.stat()
        except OSError:
            status = None
        stamp = status and (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        return _cached_settings(self._home, stamp, tuple(overrides.items()))

    def answer(self, request: Request) -> bytes:
        if request.verb != "hook":
            return json.dumps(self._call(request)).encode()
        deadline = time.monotonic() + request.seconds - _TIME_TO_SEARCH

        def handle_event(event: Event, settings: Settings) -> str:
            with self.memory.store.right_of_way.taken():
                return self._handle(event, settings, deadline)

        return answer_hook(
            request.subject, request.body, lambda: self.settings_for(request), handle_event, self.memory.report
        )

    def _handle(self, event: Event, settings: Settings, deadline: float) -> str:
        return handle(event, self._means(event, settings, deadline))

    def _operate(self, call: Call, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return OPERATIONS[operation](call, **arguments)

    def _means(self, event: Event, settings: Settings, deadline: float) -> Means:
        def capturing(capture: Callable[[], object]) -> None:
            wait([self._in_background(f"{event.host} capture", capture)], _CAPTURE_SECONDS)
            self._distil_later(settings, settings.distil_after_seconds)

        def engine() -> "Engine":
            return self.memory.engine(deadline - time.monotonic())

        return Means(self.memory.store, settings, read_transcript, capturing, engine)

    def _call(self, request: Request) -> dict[str, Any]:
        try:
            body, settings = json.loads(request.body), self.settings_for(request)
            if request.subject == "sweep":
                self._in_background("sweep", lambda: self._sweep(settings, **body["arguments"]))
                return {"result": {}}
            call = Call(self.memory, settings, body["folder"], body["host"])
            return {
                "result": self._operate(
                    call, request.subject, without_private_words(call, request.subject, body["arguments"])
                )
            }
        except HoldoverError as error:
            return {"error": str(error)}
        except Exception as error:
            self.memory.report(request.subject, error)
            return {"error": f"{describe(error)}. Run `holdover doctor`."}

    def _sweep(self, settings: Settings, environment: dict[str, str], hosts: list[str]) -> None:
        def indexing_as_it_goes(transcripts: list[Transcript]) -> Iterator[Transcript]:
            for number, transcript in enumerate(transcripts):
                yield transcript
                if number % 20 == 0:
                    self.memory.changed()

        sweep(self.memory.store, settings, environment, hosts, indexing_as_it_goes)

    def _distil_later(self, settings: Settings, seconds: float) -> None:
        """One timer at a time. It sets itself again for as long as some session has not gone quiet."""

        def distil() -> None:
            self._distil_timer = None
            latest = load_settings(self._home, os.environ)
            if (
                latest.llm
                and OPERATIONS["distil"](Call(self.memory, latest, ""), latest.distil_after_seconds)["waiting"]
            ):
                self._distil_later(latest, latest.distil_after_seconds / 2 + 0.5)

        if settings.llm and not self._distil_timer:
            self._distil_timer = threading.Timer(seconds, self._in_background, ("distilling", distil))
            self._distil_timer.daemon = True
            self._distil_timer.start()

    def _in_background(self, place: str, work: Callable[[], object]) -> Future[None]:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self.memory.report(place, error)

        job = self._background.submit(run)
        self._jobs.add(job)
        job.add_done_callback(self._finished)
        return job

    def _finished(self, job: Future[None]) -> None:
        self.memory.changed()
        self._jobs.discard(job)


@lru_cache(maxsize=8)
def _cached_settings(home: Home, config_stamp: object, overrides: tuple[tuple[str, str], ...]) -> Settings:
    return load_settings(home, dict(overrides))

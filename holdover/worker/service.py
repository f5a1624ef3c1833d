"""What the worker does with a request: a hook's event, one of the core's operations, or a sweep in the background."""

import json
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from holdover.backend import open_backend, open_capture
from holdover.dispatch import Handle, answer_hook
from holdover.missed import is_time_to_make_up, make_up, noting_a_miss
from holdover.own_variables import with_own_variables
from holdover.sweep import sweep
from holdover.worker import lean
from holdover.worker.listener import Request
from holdover.worker.reviewer import Reviewer
from hosts.readers import HostReaders
from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.events import Answer, Event
from plugin_core.home import Home
from plugin_core.lifecycle.capture import catch_up, read_again
from plugin_core.lifecycle.observing import is_before_a_prompt, observed
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings, load_settings
from plugin_core.store.faults import describe
from plugin_core.store.store import Store
from plugin_core.util.times import clock_from

_CAPTURE_SECONDS = 1.0
"""How long a hook waits for its capture, if its deadline allows. A longer one goes on after the hook has returned."""
_TIME_TO_SEARCH = 0.4


class Service:
    def __init__(self, home: Home, settings: Settings) -> None:
        store = Store(home, settings)
        self._readers = HostReaders(store.state)
        self.runtime = Runtime(store, settings, self._readers)
        self._backend = open_backend(self.runtime)
        self._home = home
        self._is_importing = True
        self._background = ThreadPoolExecutor(8, "background")
        self._jobs: set[Future[None]] = set()
        self.reviewer = Reviewer(self._operate_unattended, partial(self.current_settings, {}), self.runtime.report)

    @property
    def busy(self) -> bool:
        return self._is_importing or bool(self._jobs) or self.runtime.busy

    def load(self) -> None:
        store = self.runtime.store
        self._in_background("capture", self._catch_up)
        self._in_background("state", store.state.prune)
        lean.settle_in()
        self._backend.start()
        self._is_importing = False
        lean.settle_in()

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
        with clock_from(request.environment):
            if request.verb != "hook":
                return json.dumps(self._call(request)).encode()
            search_by = time.monotonic() + request.seconds - _TIME_TO_SEARCH
            handle: Handle = partial(self._handle, environment=request.environment, search_by=search_by)
            state = self.runtime.store.state
            handle = with_own_variables(handle, self.current_settings, lambda: state, request.overrides, request.parent)
            witness = partial(self._readers.witness, request.environment, request.parent)
            load = partial(self.settings_for, request)
            return answer_hook(request.subject, request.body, load, handle, self.runtime.report, witness)

    def _handle(self, events: list[Event], settings: Settings, environment: dict[str, str], search_by: float) -> Answer:
        session = events[0].session

        def run_write(write: Callable[[], object]) -> None:
            job = self._in_background(f"{session.host} capture", noting_a_miss(self._home, session, settings)(write))
            wait([job], min(_CAPTURE_SECONDS, search_by - time.monotonic()))
            self.reviewer.wake(settings.distil_after_seconds + _CAPTURE_SECONDS)

        store = self.runtime.store
        capture = open_capture(store, settings)
        with noting_a_miss(self._home, session, settings), observed(events, capture, run_write) as hook:
            if is_time_to_make_up(self._home, hook):
                run_write(partial(make_up, capture, session.host, environment))
            answer = self._backend.answer(hook, settings, run_write, search_by)
        if not settings.server and is_before_a_prompt(hook):
            self._in_background("recall", lambda: self.runtime.recall().get_ready(hook.project))
        return answer

    def _call(self, request: Request) -> dict[str, Any]:
        from plugin_core.operations.note_fields import without_private_words  # A prompt should not wait for these.
        from plugin_core.operations.paused import check_not_paused

        try:
            body, settings = json.loads(request.body), self.settings_for(request)
            self._readers.pick_up_keys(request.environment)
            if request.subject == "sweep":
                self._in_background("sweep", lambda: self._sweep(settings, **body["arguments"]))
                return {"result": {}}
            call = Call(self.runtime, settings, body["folder"], body["host"])
            agent = call.host or body.get("shell_of", "")
            check_not_paused(replace(call, host=agent), request.subject, body["arguments"])
            arguments = without_private_words(call, request.subject, body["arguments"])
            result = self._backend.operate(call, request.subject, arguments)
            if request.subject == "stats":  # It is this machine's tools and skills that count, even with a server.
                from holdover.fixed_context import estimated_fixed_tokens  # Its asyncio would slow every start.

                result["estimated_fixed_tokens"] = estimated_fixed_tokens()
                result["review"] = self._backend.operate(call, "review_status", {})
            elif request.subject == "review_status":  # As when the review has just been switched on.
                self.reviewer.wake(0)
            return {"result": result}
        except HoldoverError as error:
            return {"error": str(error)}
        except Exception as error:
            self.runtime.report(request.subject, error)
            return {"error": f"{describe(error)}. Run `holdover doctor`."}

    def _catch_up(self) -> None:
        capture = open_capture(self.runtime.store, self.current_settings({}))
        with self.reviewer.held():  # Until then, a script's prompt could pass for the person's.
            catch_up(capture)
            if not capture.outbox:
                read_again(capture)

    def _sweep(self, settings: Settings, environment: dict[str, str], hosts: list[str]) -> None:
        with self.reviewer.held():  # It begins with the latest sessions, which a sweep reads last.
            sweep(self.runtime.store, settings, environment, hosts, wake_index=self.runtime.changed)

    def _operate_unattended(self, settings: Settings, operation: str) -> dict[str, Any]:
        return self._backend.operate(Call(self.runtime, settings, ""), operation, {})

    def _in_background(self, place: str, work: Callable[[], object]) -> Future[None]:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self.runtime.report(place, error)

        job = self._background.submit(copy_context().run, run)  # The context holds the request's clock.
        self._jobs.add(job)
        job.add_done_callback(self._finished)
        return job

    def _finished(self, job: Future[None]) -> None:
        self.runtime.changed()
        self._jobs.discard(job)


@lru_cache(maxsize=8)
def _cached_settings(home: Home, config_stamp: object, overrides: tuple[tuple[str, str], ...]) -> Settings:
    return load_settings(home, dict(overrides))

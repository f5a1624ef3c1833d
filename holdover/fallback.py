"""A hook that found no worker starts one, and meanwhile does all that needs no search: everything but recall."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from holdover import wire
from holdover.backend import open_backend, open_capture
from holdover.dispatch import answer_hook
from holdover.missed import is_time_to_make_up, make_up, noting_a_miss
from holdover.own_variables import with_own_variables
from holdover.wire import ANSWER_SECONDS, log_fault
from holdover.worker import client
from holdover.worker.launch import Process
from plugin_core.errors import HoldoverError
from plugin_core.events import Answer, Event, Prompt
from plugin_core.home import Home
from plugin_core.lifecycle.observing import first, observed, only_asks
from plugin_core.redaction import redact
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings, load_settings
from plugin_core.store.faults import describe, report_fault
from plugin_core.store.state import State
from plugin_core.store.store import Store
from plugin_core.util.text import one_line
from plugin_core.util.times import clock_from


def answer_without_worker(
    folder: str, host: str, raw: bytes, deadline: float, stuck: int | None, starting: Process | None
) -> bytes:
    home = Home(Path(folder))
    from_new_worker: list[bytes] = []

    def log(place: str, error: BaseException) -> None:
        log_fault(folder, host, one_line(redact(describe(error))))

    def handle_here(events: list[Event], settings: Settings) -> Answer:
        try:
            if stuck:
                waited = time.monotonic() - (deadline - ANSWER_SECONDS)
                client.replace_if_stuck_again(home, stuck, asked_at=time.time() - waited)
            elif first(Prompt, events):
                left = deadline - time.monotonic()
                from_new_worker.append(client.request(home, "hook", host, raw, left, for_hook=True, starting=starting))
                return Answer()
            else:
                client.start(home, for_hook=True)
        except (HoldoverError, OSError, wire.Stuck) as error:
            log("", HoldoverError("The worker was slow to start.") if isinstance(error, wire.Stuck) else error)
        with noting_a_miss(home, events[0].session, settings):
            return _handle_without_search(events, Store(home, settings), settings)

    def witness(events: list[Event]) -> None:
        if not (from_new_worker or only_asks(events)):
            from hosts.readers import HostReaders

            HostReaders(State(home.state)).witness(os.environ, os.getppid(), events)

    handle = with_own_variables(
        handle_here, partial(load_settings, home), partial(State, home.state), os.environ, os.getppid()
    )
    with clock_from(os.environ):
        output = answer_hook(host, raw, lambda: load_settings(home, os.environ), handle, log, witness)
    return from_new_worker[0] if from_new_worker else output


def _handle_without_search(events: list[Event], store: Store, settings: Settings) -> Answer:
    def run_write(write: Callable[[], object]) -> None:
        try:
            # A long history that is not catalogued yet is left to the worker, which then catches up.
            if store.mirror.is_complete or (store.glance() and store.mirror.is_complete) or store.vault.is_absent:
                with noting_a_miss(store.home, events[0].session, settings):
                    write()
        except Exception as error:
            report_fault(store, f"{events[0].session.host} capture", error)

    capture = open_capture(store, settings)
    with observed(events, capture, run_write) as hook:
        if is_time_to_make_up(store.home, hook):
            run_write(partial(make_up, capture, events[0].session.host, os.environ))
        return open_backend(Runtime(store, settings)).answer(hook, settings, run_write, search_by=None)

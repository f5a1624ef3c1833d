"""A hook's event or an operation, on its way to the server. All that needs this machine's files is done here first."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from holdover.dispatch import read_transcript
from holdover.remote.client.back_off import FIRST_SECONDS, BackOff
from holdover.remote.client.connection import ServerFailed, send
from holdover.remote.client.forget import forget_here_too
from holdover.remote.client.outbox import Outbox
from holdover.remote.protocol import Asked, Happened, circumstances, encoded
from plugin_core.errors import HoldoverError
from plugin_core.events import Event, Moment
from plugin_core.lifecycle.handle import Means, handle
from plugin_core.operations.call import Call, Data
from plugin_core.projects import names_a_folder, normalise_remote, project_at
from plugin_core.recall.pipeline import searchable
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store.faults import report_fault
from plugin_core.store.state import Context
from plugin_core.store.withholding import Withholding

_MOMENT_SECONDS = 2.0
_DRAIN_SECONDS = 1.0
_QUICK_REFUSAL_SECONDS = 0.5
"""A refusal that comes this soon keeps nobody waiting, so hooks go on asking and notice at once when it ends."""
_OPERATION_SECONDS = 180.0
_NOT_PROSE = ("id", "ids", "session", "project", "base64")


class Relay:
    def __init__(self, outbox: Outbox) -> None:
        self.outbox = outbox
        self._back_off = BackOff(outbox.home.run / f"back-off-{outbox.folder.name}")

    def handle(self, event: Event, settings: Settings, capturing: Callable[[Callable[[], object]], None]) -> str:
        """Like the core's `handle`. Without the server, the event is still captured, and the answer is silence."""
        capture_only = replace(settings, recall=False, remember_patterns=())  # The server makes the requested notes.
        handle(event, Means(self.outbox, capture_only, read_transcript, capturing))
        if self._back_off.seconds_left():
            return ""
        if event.moment is not Moment.PROMPT and self.outbox.waiting():
            # A brief or a checkpoint should know of what was just said.
            draining = threading.Thread(target=self.drain_quietly, args=(settings,), daemon=True)
            draining.start()
            draining.join(_DRAIN_SECONDS)
        context = self.outbox.state.context(event.host, event.session) or Context(event.host, event.session, event.cwd)
        happened, asked_at = encoded(self._happened(event, context, settings)), time.monotonic()
        try:
            answer = send(settings, "/moments", happened, _MOMENT_SECONDS)
            if "text" not in answer:
                raise ServerFailed("The server did not answer as holdover does. Check its address.")
        except HoldoverError as error:
            if _calls_for_back_off(error, asked_at):
                self._back_off.begin()
            report_fault(self.outbox, "server", error)
            return ""
        self._back_off.end()
        self.outbox.state.clear_shown(context)  # From here on the server keeps track of these.
        return str(answer["text"])

    def check_before_hooks_return(self, settings: Settings) -> None:
        """Near the end of a back-off, so that no prompt has to wait to learn that the server is still failing."""
        if 0 < self._back_off.seconds_left() < FIRST_SECONDS / 2:
            asked_at = time.monotonic()
            try:
                send(settings, "/health", None, _MOMENT_SECONDS)
            except HoldoverError as error:
                if _calls_for_back_off(error, asked_at):
                    self._back_off.extend()

    def drain_quietly(self, settings: Settings) -> None:
        try:
            self.outbox.drain(settings)
        except (HoldoverError, OSError) as error:
            report_fault(self.outbox, "server", error)

    def operate(self, call: Call, operation: str, arguments: Data) -> Data:
        project, given = call.project(), arguments.get("project") or ""
        if names_a_folder(given):
            project = call.project(given)
            arguments = arguments | {"project": project.name}
        elif "://" in given:  # A remote's address may hold a password.
            arguments = arguments | {"project": normalise_remote(given) or redact(given)}
        if operation == "settle":
            self.outbox.drain(call.settings)
        elif operation == "forget":  # Or what still waits here would arrive after its session was forgotten.
            with suppress(HoldoverError):
                self.outbox.drain(call.settings)
        clean = {name: value if name in _NOT_PROSE else _redacted(value) for name, value in arguments.items()}
        asked = Asked(project.names, call.host, clean)
        asked_at = time.monotonic()
        answer = send(call.settings, f"/operations/{operation}", encoded(asked), _OPERATION_SECONDS)
        if time.monotonic() - asked_at < _MOMENT_SECONDS:
            self._back_off.end()
        return forget_here_too(self.outbox, call, arguments, answer) if operation == "forget" else answer

    def _happened(self, event: Event, context: Context, settings: Settings) -> Happened:
        project = project_at(context.folder, settings)
        recalls = settings.recalls(project.tables)
        withholding = Withholding(self.outbox.state, event.host, event.session)
        return Happened(
            event.moment.name,
            project.names,
            event.host,
            event.session,
            withholding.hide_private(searchable(event.prompt)) if recalls else "",
            shown=tuple(self.outbox.state.shown(context)),
            recalls=recalls,
            captures=settings.captures(project.tables),
            **circumstances(event),
        )


def _calls_for_back_off(error: HoldoverError, asked_at: float) -> bool:
    return isinstance(error, ServerFailed) or time.monotonic() - asked_at > _QUICK_REFUSAL_SECONDS


def _redacted(value: Any) -> Any:
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact(value) if isinstance(value, str) else value

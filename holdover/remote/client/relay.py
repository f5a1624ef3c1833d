"""A hook's event, on its way to the server. All that needs this machine's files is done here first."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from holdover.remote.client.back_off import FIRST_SECONDS, BackOff
from holdover.remote.client.connection import ServerFailed, send
from holdover.remote.client.local_notes import reminder
from holdover.remote.client.outbox import Outbox
from holdover.remote.protocol import encoded, to_wire
from plugin_core.calls.call import Call, Data
from plugin_core.errors import HoldoverError
from plugin_core.events import Act, Answer, Compacted, Compacting, Prompt, Resend, Start, ToolUse
from plugin_core.lifecycle.observing import Hook, RunWrite, first, is_mid_turn
from plugin_core.rules.checks.cues import write_cues
from plugin_core.settings import Settings
from plugin_core.store.faults import report_fault
from plugin_core.store.state import Context
from plugin_core.util.times import now, zone_name

_MOMENT_SECONDS = 2.0
_DRAIN_SECONDS = 1.0
_RETRY_SECONDS = 5.0
_QUICK_REFUSAL_SECONDS = 0.5
"""A refusal that comes this soon keeps nobody waiting, so hooks go on asking and notice at once when it ends."""
_OWED = "missed by the server"


class Relay:
    """The backend for a server. It loads neither LanceDB nor a model, and sends the queue when it can."""

    def __init__(self, outbox: Outbox, settings: Settings) -> None:
        self.outbox = outbox
        self._latest_settings = settings  # A new token should also send what the old one could not.
        self._back_off = BackOff(outbox.store.home.run / f"back-off-{outbox.name}")

    def start(self) -> None:
        def repeat(work: Callable[[Settings], None]) -> None:
            while True:
                work(self._latest_settings)
                time.sleep(_RETRY_SECONDS)

        for work in (self.drain_quietly, self.check_before_hooks_return):  # A slow server can hold up the first.
            threading.Thread(target=repeat, args=(work,), daemon=True).start()

    def answer(self, hook: Hook, settings: Settings, run_write: RunWrite, search_by: float | None) -> Answer:
        """Without the server, the answer is silence. A brief or a checkpoint then comes with a later prompt."""
        self._latest_settings = settings if settings.token else self._latest_settings
        if not hook.captures:  # Nothing of a paused session is sent. With recall on, it still asks for its rules.
            if not hook.recalls or first(ToolUse, hook.events) or first(Act, hook.events):
                return Answer()
            hook = replace(hook, query="", branch="", stated=frozenset())
        if first(Act, hook.events) and not hook.checks:
            return Answer()
        if is_mid_turn(hook.events):
            return (hook.recalls and self._ask(hook, settings, {})) or Answer()
        state, name = self.outbox.store.state, (_OWED, hook.events[0].session.host, hook.events[0].session.id)
        owed, is_prompt = state.mark(*name) or {}, first(Prompt, hook.events)
        answer = self._ask(hook, settings, owed if is_prompt else {})
        still_owed = owed | _openings_in(hook) if answer is None else {} if is_prompt else owed
        if still_owed != owed:
            state.set_mark(still_owed, *name)
        return answer or Answer()

    def _ask(self, hook: Hook, settings: Settings, owed: Data) -> Answer | None:
        if self._back_off.seconds_left():
            return None
        if not (first(Prompt, hook.events) or is_mid_turn(hook.events)) and self.outbox.waiting():
            # A brief or a checkpoint should know of what was just said.
            draining = threading.Thread(target=self.drain_quietly, args=(settings,), daemon=True)
            draining.start()
            draining.join(_DRAIN_SECONDS)
        state, session = self.outbox.store.state, hook.events[0].session
        context = Context(session.host, session.id, session.cwd, subagent=session.subagent)
        happened = encoded(replace(to_wire(hook, shown=state.shown(context)), zone=zone_name(), **owed))
        asked_at = time.monotonic()
        try:
            answer = send(settings, "/moments", happened, _MOMENT_SECONDS)
            if "text" not in answer:
                raise ServerFailed("The server did not answer as holdover does. Check its address.")
        except HoldoverError as error:
            if _calls_for_back_off(error, asked_at):
                self._back_off.begin()
            report_fault(self.outbox.store, "server", error)
            return None
        self._back_off.end()
        state.clear_shown(context)  # From here on the server keeps track of these.
        write_cues(self.outbox.store.home.cues, map(str, answer.get("cues", ())))
        start = first(Start, hook.events)
        is_due = start and not isinstance(start, Resend) and settings.notices
        notices = (str(answer.get("notice", "")), reminder(self.outbox) if is_due else "")
        return Answer(str(answer["text"]), " ".join(filter(None, notices)), bool(answer.get("stops")))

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
            if self.outbox.waiting():
                self.outbox.drain(settings)
        except (HoldoverError, OSError) as error:
            report_fault(self.outbox.store, "server", error)

    def operate(self, call: Call, operation: str, arguments: Data) -> Data:
        from holdover.remote.client.asking import ask_server  # A hook needs no operation.

        self._latest_settings = call.settings if call.settings.token else self._latest_settings
        return ask_server(self.outbox, self._answered_in, call, operation, arguments)

    def _answered_in(self, seconds: float) -> None:
        if seconds < _MOMENT_SECONDS:
            self._back_off.end()


def _openings_in(hook: Hook) -> Data:
    """The fields with which a prompt asks for what this hook would have been given. The server gives neither twice."""
    is_compaction = first(Compacting, hook.events) or first(Compacted, hook.events)
    return ({"opens": True} if first(Start, hook.events) else {}) | ({"compacted_at": now()} if is_compaction else {})


def _calls_for_back_off(error: HoldoverError, asked_at: float) -> bool:
    return isinstance(error, ServerFailed) or time.monotonic() - asked_at > _QUICK_REFUSAL_SECONDS

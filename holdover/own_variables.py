"""The variables that are meant for one session, where its host gives hooks those of another."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from holdover.dispatch import Handle
from hosts.codex import NAME as CODEX
from hosts.codex.terminals import hides_terminal, possible_environments
from plugin_core.events import Answer, Event, Fork, Start
from plugin_core.lifecycle.observing import first
from plugin_core.settings import Settings, parse_setting
from plugin_core.store.state import State

_SWITCHES, _PROJECT = ("HOLDOVER_CAPTURE", "HOLDOVER_RECALL"), "HOLDOVER_PROJECT"
_MARK = "own variables"
_KEPT_OUT = "holdover is keeping this session out, since a Codex in this folder has HOLDOVER_CAPTURE=false"
_DAEMON_ADVICE = (
    "holdover is keeping this session out, since HOLDOVER_CAPTURE=false. Use that only with `codex --no-daemon`: "
    "Codex's daemon gives it to all sessions or to none"
)


def with_own_variables(
    handle: Handle,
    load: Callable[[dict[str, str]], Settings],
    state: Callable[[], State],
    environment: Mapping[str, str],
    parent: int,
) -> Handle:
    """`handle`, with the settings that `load` gives for the session's own variables."""

    def handle_as_meant(events: list[Event], settings: Settings) -> Answer:
        if events[0].session.host != CODEX:
            return handle(events, settings)
        opens = bool(first(Start, events) or first(Fork, events))
        if is_shared := hides_terminal(parent):
            common = (name for name in environment if name.startswith("HOLDOVER_"))
            variables = {name: environment[name] for name in common if name not in (*_SWITCHES, _PROJECT)}
            settings = load(variables | _of_terminal(events[0], state(), opens))
        answer = handle(events, settings)
        if opens and not settings.capture and settings.origins["capture"] in _SWITCHES:
            notices = (_KEPT_OUT if is_shared else _DAEMON_ADVICE, answer.notice)
            return replace(answer, notice="; ".join(filter(None, notices)))
        return answer

    return handle_as_meant


def _of_terminal(event: Event, state: State, opens: bool) -> dict[str, str]:
    """They are kept, since a session's last hooks run after its terminal has gone. In doubt, a switch is off."""
    name = (_MARK, event.session.host, event.session.id)
    own: dict[str, str] | None = None if opens else state.mark(*name)
    if own is None:
        possible = possible_environments(event.session)
        own = {}
        for variable in (*_SWITCHES, _PROJECT):
            values = {each.get(variable, "") for each in possible}
            if variable in _SWITCHES and not all(parse_setting("capture", value) for value in values if value):
                own[variable] = "false"
            elif len(values) == 1:
                own[variable] = values.pop()
        state.set_mark(own, *name)
    return own

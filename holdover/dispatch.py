"""From a hook's bytes to the host's answer: the adapter parses, the core handles, the adapter renders."""

import json
from collections.abc import Callable
from dataclasses import replace

from hosts.protocol import Host, Payload
from hosts.registry import HOSTS, adapter_for, is_second_call
from plugin_core.errors import HoldoverError
from plugin_core.events import Answer, Event
from plugin_core.settings import Settings

Handle = Callable[[list[Event], Settings], Answer]
Report = Callable[[str, BaseException], None]


def answer_hook(
    name: str,
    raw: bytes,
    load: Callable[[], Settings],
    handle: Handle,
    report: Report,
    witness: Callable[[list[Event]], None] | None = None,
) -> bytes:
    """Whatever goes wrong is reported, and the host gets its own form of silence.

    `witness` gets the events afterwards, to note the account that the session runs under.
    """
    place, answer, settings = f"{name} hook", Answer(), Settings()
    host: Host | None = HOSTS.get(name)
    payload: Payload = {}
    try:
        payload = _payload_in(raw)
        host = adapter_for(name, payload)
        # With a broken config.toml we cannot know where the vault is or what is switched off, so we do nothing.
        settings = load()
        if not is_second_call(name, payload) and (events := host.parse(payload, settings)):
            answer = handle(events, settings)
            if witness:
                witness(events)
    except Exception as error:
        report(place, error)
    shown = answer if settings.notices else replace(answer, notice="")
    return host.render(payload, shown, settings).encode() if host else b""


def _payload_in(raw: bytes) -> Payload:
    if not raw.strip():
        raise HoldoverError("The hook's input was empty.")
    try:
        payload = json.loads(raw, strict=False)
    except (ValueError, RecursionError) as error:
        raise HoldoverError("The hook's input was not valid JSON. It may be truncated, or not UTF-8.") from error
    if not isinstance(payload, dict):
        raise HoldoverError("The hook's input was not a JSON object.")
    return payload

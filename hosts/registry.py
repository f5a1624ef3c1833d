"""Every host's adapter, by the name that its hooks give."""

from hosts import antigravity, claude_code, codex, copilot, cursor, gemini, hermes, opencode
from hosts.cursor.bystander import is_from_cursor, is_heard_natively
from hosts.protocol import Host, Payload
from plugin_core.errors import HoldoverError

_ADAPTERS: tuple[Host, ...] = (claude_code, codex, cursor, hermes, opencode, gemini, antigravity, copilot)
HOSTS = {adapter.NAME: adapter for adapter in _ADAPTERS}


def adapter_for(name: str, payload: Payload) -> Host:
    if name not in HOSTS:
        raise HoldoverError(f"There is no host named {name[:30]!r}. Use one of: {', '.join(HOSTS)}.")
    return cursor if is_from_cursor(payload) else HOSTS[name]


def is_second_call(name: str, payload: Payload) -> bool:
    """Whether another of our hooks gets the same event."""
    return name != cursor.NAME and is_from_cursor(payload) and is_heard_natively(payload)

"""One adapter per host."""

from hosts import claude_code, codex, cursor, hermes, opencode
from hosts.cursor import bystander
from hosts.protocol import Host, Payload
from plugin_core.errors import HoldoverError

HOSTS: dict[str, Host] = {
    claude_code.NAME: claude_code,
    codex.NAME: codex,
    cursor.NAME: cursor,
    hermes.NAME: hermes,
    opencode.NAME: opencode,
}


def adapter_for(name: str, payload: Payload) -> Host:
    if name not in HOSTS:
        raise HoldoverError(f"There is no host named {name[:30]!r}. Use one of: {', '.join(HOSTS)}.")
    if name != cursor.NAME and bystander.is_from_cursor(payload):
        return bystander if bystander.is_heard_natively(payload) else cursor
    return HOSTS[name]

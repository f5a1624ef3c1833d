"""Every host's adapter, by the name that its hooks give."""

from hosts import antigravity, claude_code, codex, copilot, cursor, gemini, hermes, opencode
from hosts.cursor import bystander
from hosts.protocol import Host, Payload
from plugin_core.errors import HoldoverError

HOSTS: dict[str, Host] = {
    claude_code.NAME: claude_code,
    codex.NAME: codex,
    cursor.NAME: cursor,
    hermes.NAME: hermes,
    opencode.NAME: opencode,
    gemini.NAME: gemini,
    antigravity.NAME: antigravity,
    copilot.NAME: copilot,
}


def adapter_for(name: str, payload: Payload) -> Host:
    if name not in HOSTS:
        raise HoldoverError(f"There is no host named {name[:30]!r}. Use one of: {', '.join(HOSTS)}.")
    if name != cursor.NAME and bystander.is_from_cursor(payload):
        return bystander if bystander.is_heard_natively(payload) else cursor
    return HOSTS[name]

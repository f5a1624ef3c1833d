"""One adapter per host."""

from hosts import claude_code, hermes, opencode
from hosts.protocol import Host, Payload
from plugin_core.errors import HoldoverError

HOSTS: dict[str, Host] = {
    claude_code.NAME: claude_code,
    hermes.NAME: hermes,
    opencode.NAME: opencode,
}


def adapter_for(name: str, payload: Payload) -> Host:
    if name not in HOSTS:
        raise HoldoverError(f"There is no host named {name[:30]!r}. Use one of: {', '.join(HOSTS)}.")
    return HOSTS[name]

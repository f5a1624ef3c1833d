"""Who gets memory. Hermes also runs unattended, and as a chat bot that anybody may be able to message."""

from dataclasses import dataclass

from plugin_core.settings import Settings

_LOCAL = ("cli", "tui", "desktop", "acp", "oneshot", "gui", "local")
_UNATTENDED = ("cron", "subagent", "curator", "background-review")


@dataclass(frozen=True)
class Caller:
    platform: str
    user_ids: tuple[str, ...] = ()
    """Some chat platforms know one person by two ids."""
    session_key: str = ""
    """A gateway's name for the conversation: `agent:main:PLATFORM:CHAT_TYPE:CHAT[:THREAD][:USER]`."""
    purpose: str = ""


def is_admitted(caller: Caller, settings: Settings) -> bool:
    """A platform that we have never heard of counts as a gateway."""
    if caller.platform in _UNATTENDED or caller.purpose in _UNATTENDED:
        return False
    if caller.platform in _LOCAL:
        return True
    users = [user for user in caller.user_ids if user]
    spellings = {*users, *(f"{caller.platform}:{user}" for user in users)}
    return not spellings.isdisjoint(settings.gateway_users) and not _is_shared(caller.session_key, users)


def _is_shared(session_key: str, users: list[str]) -> bool:
    """Everybody in a thread talks in one session, which Hermes files under whoever spoke first."""
    if not session_key or session_key.split(":")[3:4] == ["dm"]:
        return False
    return not session_key.endswith(tuple(f":{user}" for user in users))

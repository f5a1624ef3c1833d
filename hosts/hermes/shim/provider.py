# holdover:shim
"""holdover as Hermes' memory provider. Later releases pass more arguments, so every method takes extras."""

from typing import Any

from agent.memory_provider import MemoryProvider  # type: ignore[import-not-found]

from . import client, surroundings


class HoldoverProvider(MemoryProvider):  # type: ignore[misc]
    name = "holdover"

    def __init__(self) -> None:
        self._session: client.Json = {}
        self._offers_tools = True  # Hermes routes calls by what it is told before `initialize`.
        self._compacting = False
        self._message = ""

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **details: Any) -> None:
        self._session = {
            "session_id": session_id,
            "hermes_home": str(details.get("hermes_home") or surroundings.hermes_home()),
            "cwd": surroundings.working_folder(),
            "platform": str(details.get("platform") or "cli"),
            "purpose": str(details.get("agent_context") or ""),
            "user_id": str(details.get("user_id") or ""),
            "user_id_alt": str(details.get("user_id_alt") or ""),
            "session_key": str(details.get("gateway_session_key") or ""),
        }
        self._offers_tools = client.ask("access", self._session).get("admitted") is not False

    def get_tool_schemas(self) -> list[client.Json]:
        return client.tool_schemas() if self._offers_tools else []

    def handle_tool_call(self, tool_name: str, args: client.Json, **_: Any) -> str:
        return client.call_tool(tool_name, args, self._session)

    def system_prompt_block(self, **_: Any) -> str:
        """After a compaction Hermes rebuilds the system prompt first, and only then says that there was one."""
        event, self._compacting = "compacted" if self._compacting else "system_prompt", False
        self._session["cwd"] = surroundings.working_folder()
        return client.context_for(event, self._session)

    def on_turn_start(self, turn_number: int, message: str, **_: Any) -> None:
        self._session["cwd"] = surroundings.working_folder()
        self._message, self._compacting = message, False

    def prefetch(self, query: str, **_: Any) -> str:
        """`query` has lost the sign that it came with a skill, which may be one of ours."""
        message, self._message = self._message or query, ""
        return client.context_for("prompt", self._session, prompt=message)

    def sync_turn(self, *_: Any, session_id: str = "", **__: Any) -> None:
        client.tell("idle", self._session | {"session_id": session_id or self._session.get("session_id")})

    def on_pre_compress(self, *_: Any, **__: Any) -> str:
        """Hermes may yet give up on compacting. Text returned here would reach only the summariser."""
        self._compacting = True
        return ""

    def on_session_end(self, *_: Any, **__: Any) -> None:
        """An interrupted turn gets no `sync_turn`. Waiting here would hold up the change of session after /new."""
        client.tell("idle", self._session)

    def on_session_switch(self, new_session_id: str, **details: Any) -> None:
        self._session["session_id"], self._compacting = new_session_id, False
        if details.get("reason") == "compression":  # The summary has been stored by now.
            client.tell("idle", self._session)

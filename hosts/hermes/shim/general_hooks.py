# holdover:shim
"""holdover through Hermes' general hooks, for when another memory provider holds the one slot."""

import threading
from functools import partial
from typing import Any

from . import client, surroundings

_MOST_TURNS = 1_000
# Only `pre_llm_call` says who is talking. It is kept by task id, since a compaction can rename the session mid-turn.
_turns: dict[str, client.Json] = {}
_opened_sessions: set[str] = set()


def register_general_hooks(ctx: Any) -> None:
    # The provider's loader forwards hooks in later releases, but it runs only when we hold the slot and need none.
    if hasattr(ctx, "register_memory_provider") and surroundings.slot_is_ours():
        return
    ctx.register_hook("pre_llm_call", _before_turn)
    ctx.register_hook("on_session_end", _after_turn)  # In spite of its name. It follows interrupted turns too.
    if hasattr(ctx, "register_tool") and _is_wanted():
        for schema in client.tool_schemas():
            handler = partial(_call_tool, schema["name"])
            ctx.register_tool(name=schema["name"], toolset="holdover", schema=schema, handler=handler)


def _is_wanted() -> bool:
    return not surroundings.slot_is_ours() and not surroundings.memory_is_switched_off()


def _is_background_review() -> bool:
    """It runs under the user's own session id and platform."""
    return threading.current_thread().name.startswith("bg-review")


def _before_turn(session_id: str = "", task_id: str = "", user_message: Any = "", **details: Any) -> client.Json | None:
    if _is_background_review() or not _is_wanted():
        return None
    session = _turns[task_id] = {
        "session_id": session_id,
        "hermes_home": surroundings.hermes_home(),
        "cwd": surroundings.working_folder(),
        "platform": str(details.get("platform") or ""),
        "user_id": str(details.get("sender_id") or ""),
        "session_key": surroundings.gateway_session_key(),
    }
    for never_ended in list(_turns)[:-_MOST_TURNS]:
        _turns.pop(never_ended, None)
    if not isinstance(user_message, str):  # Hermes drops what is added to a prompt with images.
        return None
    opening = "" if session_id in _opened_sessions else client.context_for("first_prompt", session)
    _opened_sessions.add(session_id)
    recalled = client.context_for("prompt", session, prompt=user_message)
    return {"context": "\n".join(filter(None, (opening, recalled)))} if opening or recalled else None


def _after_turn(task_id: str = "", **_: Any) -> None:
    if not _is_background_review() and (session := _turns.pop(task_id, None)):
        client.tell("idle", session)


def _call_tool(name: str, arguments: client.Json, task_id: str = "", **_: Any) -> str:
    return client.call_tool(name, arguments, _turns.get(task_id, {}))

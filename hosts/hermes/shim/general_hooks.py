# holdover:shim
"""holdover through Hermes' general hooks: tools, checks and subagents, and the rest if the slot is not ours."""

import json
import threading
from functools import partial
from typing import Any

from . import client, surroundings

_MOST_TURNS = 1_000
_NEVER_RAN = -1
_CHECKED_TOOLS = ("terminal", "write_file", "patch")
# Only `pre_llm_call` says who is talking. It is kept by task id, since a compaction can rename the session mid-turn.
_turns: dict[str, client.Json] = {}
_opened_sessions: set[str] = set()
# By their own session id, until they start. Each has its parent's session, so it is admitted only if that is.
_subagents: dict[str, client.Json] = {}
# By task and call. Nothing can be added before a call, so they wait for its result.
_reminders: dict[tuple[str, str], str] = {}


def register_general_hooks(ctx: Any) -> None:
    # The provider's loader forwards hooks in later releases, and beside the general loader's they would run twice.
    if hasattr(ctx, "register_memory_provider") and surroundings.slot_is_ours():
        return
    ctx.register_hook("pre_llm_call", _before_turn)
    ctx.register_hook("on_session_end", _after_turn)  # In spite of its name. It follows interrupted turns too.
    ctx.register_hook("subagent_start", _before_subagent)
    ctx.register_hook("pre_tool_call", _before_tool)
    ctx.register_hook("transform_tool_result", _after_tool)
    ctx.register_hook("pre_verify", _before_finishing)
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
    if _is_background_review() or surroundings.memory_is_switched_off():
        return None
    if subagent := _subagents.pop(session_id, None):
        _turns[task_id] = subagent | {"turn_id": details.get("turn_id")}
        rules = client.context_for("subagent", subagent)
        return {"context": rules} if rules else None
    session = _turns[task_id] = {
        "turn_id": details.get("turn_id"),
        "session_id": session_id,
        "hermes_home": surroundings.hermes_home(),
        "cwd": surroundings.working_folder(),
        "platform": str(details.get("platform") or ""),
        "user_id": str(details.get("sender_id") or ""),
        "session_key": surroundings.gateway_session_key(),
    }
    for never_ended in list(_turns)[:-_MOST_TURNS]:
        _turns.pop(never_ended, None)
    if not _is_wanted() or not isinstance(user_message, str):  # Hermes drops what is added to a prompt with images.
        return None
    opening = "" if session_id in _opened_sessions else client.context_for("first_prompt", session)
    _opened_sessions.add(session_id)
    recalled = client.context_for("prompt", session, prompt=user_message)
    return {"context": "\n".join(filter(None, (opening, recalled)))} if opening or recalled else None


def _after_turn(task_id: str = "", **_: Any) -> None:
    session = None if _is_background_review() else _turns.pop(task_id, None)
    for never_made in [key for key in list(_reminders) if key[0] not in _turns]:
        _reminders.pop(never_made, None)
    if session and "subagent" not in session and _is_wanted():
        client.tell("idle", session)


def _before_subagent(parent_turn_id: str = "", child_session_id: str = "", **_: Any) -> None:
    """What this hook returns is ignored, and the subagent's own `pre_llm_call` does not name its parent."""
    for parent in list(_turns.values()):
        if parent_turn_id and parent["turn_id"] == parent_turn_id:
            _subagents[child_session_id] = parent | {"subagent": child_session_id}


def _before_tool(tool_name: str = "", args: Any = None, **details: Any) -> client.Json | None:
    """In later releases an exception here blocks the call, and so does taking 30 seconds. `ask` does neither."""
    task, call = str(details.get("task_id")), str(details.get("tool_call_id") or "")
    if tool_name not in _CHECKED_TOOLS or _is_background_review() or not (session := _turns.get(task)):
        return None
    session["latest_id"] = details.get("session_id")
    answer = client.ask("before_tool", session, tool_name=tool_name, input=args, can_remind=bool(call))
    if text := str(answer.get("context") or ""):
        if answer.get("stops"):
            return {"action": "block", "message": text}
        _reminders[task, call] = text
    return None


def _before_finishing(session_id: str = "", attempt: int = 0, **_: Any) -> client.Json | None:
    """Hermes asks only after a turn that changed files, and names no task. `attempt` counts the times it went back."""
    own = [each for each in list(_turns.values()) if each.get("latest_id") == session_id and "subagent" not in each]
    answer = client.ask("finish", own[-1]) if own and not attempt and not _is_background_review() else {}
    return {"action": "continue", "message": answer.get("context")} if answer.get("stops") else None


def _after_tool(tool_name: str = "", args: Any = None, result: Any = "", **details: Any) -> str | None:
    """A call with no id was made by a script, and its result does not go to the model."""
    session = _turns.get(details.get("task_id", "")) if details.get("tool_call_id") else None
    if not session or _is_background_review():
        return None
    reminder = _reminders.pop((details["task_id"], details["tool_call_id"]), "")
    happened = _read_or_failure(tool_name, args, result)
    hint = client.context_for("tool", session, tool_name=tool_name, **happened) if happened else ""
    if not (text := "\n".join(filter(None, (reminder, hint)))) or not isinstance(result, str):
        return None
    if not result.rstrip().endswith("}"):
        return f"{result}\n\n{text}"
    # As the object's last member: Hermes tells a failed command by parsing the result after us.
    return f'{result.rstrip()[:-1]}, "holdover": {json.dumps(text, ensure_ascii=False)}}}'


def _read_or_failure(tool_name: str, args: Any, result: Any) -> dict[str, str]:
    try:
        fields = json.loads(result) if tool_name in ("read_file", "terminal") else {}
        if tool_name == "read_file" and fields and not fields.get("error"):
            return {"path": args["path"]}
        if tool_name == "terminal" and fields["exit_code"] not in (None, 0, _NEVER_RAN):
            return {"command": args["command"], "output": fields.get("output") or fields.get("error") or ""}
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    return {}


def _call_tool(name: str, arguments: client.Json, task_id: str = "", **_: Any) -> str:
    session = _turns.get(task_id, {})
    return client.call_tool(name, arguments, {} if "subagent" in session else session)

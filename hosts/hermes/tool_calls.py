"""What Hermes' tools did: commands run, files changed and steps left. Their output is never kept."""

import json
import re
from dataclasses import replace
from typing import Any

from hosts.hermes.rows import Row
from hosts.shared.reading import dicts_at, object_in, text_at
from plugin_core.events import Entry
from plugin_core.util.text import one_line

_STEERING = re.compile(r"\n\n\[OUT-OF-BAND USER MESSAGE[^\n]*\n(.*?)\n\[/OUT-OF-BAND USER MESSAGE\]", re.DOTALL)
_NEVER_RAN = -1


def outcome_of(call: dict[str, Any], answer: Row, turn: str) -> list[Entry]:
    """The entries for a call, now that the row with its result has come."""
    result, appended = _split_result(answer.text)
    function = call.get("function", call)
    entries = _effects(text_at(function, "name"), object_in(text_at(function, "arguments")), result, turn, answer)
    # What the user types while the agent works is appended to a result. Inside the result it would be a forgery.
    entries += [Entry(turn, "user", text) for text in _STEERING.findall(appended)]
    return [replace(entry, time=answer.time, message_id=f"{answer.id}.{at}") for at, entry in enumerate(entries)]


def _effects(tool: str, arguments: dict[str, Any], result: dict[str, Any], turn: str, answer: Row) -> list[Entry]:
    code = result.get("exit_code")
    if tool == "terminal" and isinstance(code, int) and code != _NEVER_RAN:
        # A command that was sent to the background reports 0 for having started.
        return [Entry(turn, "command", text_at(arguments, "command"), exit_code=None if "pid" in result else code)]
    if not result or result.get("error") or result.get("success") is False:
        return []
    if tool in ("write_file", "patch"):
        return [Entry(turn, "edit", path) for path in _changed_files(result) or [text_at(arguments, "path")]]
    if tool == "todo" and arguments.get("todos") is not None:
        # A call may name only the steps that changed. Its result has them all.
        steps = (todo for todo in dicts_at(result, "todos") if todo.get("status") in ("pending", "in_progress"))
        plan = "\n".join(one_line(text_at(step, "content")) for step in steps)
        return [Entry(f"{turn}/{answer.answers_call}", "plan", plan)]
    return []


def _changed_files(result: dict[str, Any]) -> list[str]:
    lists = (result.get(key) for key in ("files_modified", "files_created", "files_deleted"))
    return [path for paths in lists if isinstance(paths, list) for path in paths if isinstance(path, str)]


def _split_result(content: str) -> tuple[dict[str, Any], str]:
    """The tool's JSON, and whatever Hermes wrote after it."""
    try:
        result, end = json.JSONDecoder().raw_decode(content)
    except (ValueError, RecursionError):
        return {}, ""
    return (result, content[end:]) if isinstance(result, dict) else ({}, "")

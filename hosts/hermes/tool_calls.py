"""What Hermes' tools did: commands run, files read and changed, steps left, and what the person said meanwhile."""

import json
import re
from dataclasses import replace
from typing import Any

from hosts.hermes.rows import Row
from hosts.shared.commands import with_hidden_failure
from hosts.shared.reading import dicts_at, object_in, text_at
from plugin_core.events import Entry, answer_entry
from plugin_core.util.text import one_line

_STEERING = re.compile(
    r"\n\n\[OUT-OF-BAND USER MESSAGE[^\n]*\n((?:(?!\n\n\[OUT-OF-BAND).)*?)\n\[/OUT-OF-BAND USER MESSAGE\]", re.DOTALL
)
_REFUSAL = re.compile(r'BLOCKED: [^"]* Reason given by the user: "(.*)"\.', re.DOTALL)
_NO_ANSWER = ("The user did not provide a response", "[user did not respond", "[oneshot mode:", "[clarify prompt could")
_END_OF_WEB_CONTENT = "</untrusted_tool_result>"
_NEVER_RAN = -1


def outcome_of(call: dict[str, Any], answer: Row, turn: str) -> list[Entry]:
    """The entries for a call, now that the row with its result has come."""
    result, appended = _split_result(answer.text)
    function = call.get("function", call)
    tool, arguments = text_at(function, "name"), object_in(text_at(function, "arguments"))
    effects = _effects(tool, arguments, result, turn, answer)
    # What the user types while the agent works is appended to a result. Inside the result it would be a forgery.
    steering = [Entry(turn, "user", text, within_turn=True) for text in _STEERING.findall(appended)]
    numbered = [replace(entry, message_id=f"{answer.id}.{at}") for at, entry in enumerate(effects + steering)]
    # Stored messages are known by those numbers, so the details are counted apart.
    details = _details(tool, arguments, result, turn, answer)
    details = [replace(entry, message_id=f"{answer.id}/{at}") for at, entry in enumerate(details)]
    done = [
        each for entry in numbered[: len(effects)] for each in with_hidden_failure(entry, text_at(result, "output"))
    ]
    entries = [*done, *details, *numbered[len(effects) :]]
    return [replace(entry, time=answer.time) for entry in entries]


def _details(tool: str, arguments: dict[str, Any], result: dict[str, Any], turn: str, answer: Row) -> list[Entry]:
    """What a result holds besides its effects. No other output is kept."""
    error, dialog = text_at(result, "error"), f"{turn}/{answer.answers_call}"
    if refusal := _REFUSAL.match(error):
        return [Entry(dialog, "user", refusal[1], within_turn=True)]
    if tool == "terminal" and isinstance(code := result.get("exit_code"), int) and code not in (0, _NEVER_RAN):
        output = text_at(result, "output") or error
        return [Entry(turn, "error", output)] if output else []
    if tool == "clarify" and (words := text_at(result, "user_response")) and not words.startswith(_NO_ANSWER):
        return [answer_entry(dialog, text_at(result, "question"), words, None, "")]
    if tool == "read_file" and result and not error and (path := text_at(arguments, "path")):
        return [Entry(turn, "read", path)]
    if tool == "delegate_task":
        reports = (text_at(task, "summary") for task in dicts_at(result, "results"))
        return [Entry(turn, "report", report) for report in reports if report]
    return []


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
    if content.startswith("<untrusted_tool_result") and _END_OF_WEB_CONTENT in content:
        return {}, content.rpartition(_END_OF_WEB_CONTENT)[2]
    try:
        result, end = json.JSONDecoder().raw_decode(content)
    except (ValueError, RecursionError):
        return {}, ""
    return (result, content[end:]) if isinstance(result, dict) else ({}, "")

"""What Codex's tools did: commands run, files changed and steps left. Their output is never kept."""

import json
import re
import shlex
from typing import Any

from hosts.shared.reading import dict_at, dicts_at, object_in, text_at
from plugin_core.events import Cursor
from plugin_core.records import MAX_COMMAND_CHARACTERS
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.util.jsonl import Row
from plugin_core.util.text import one_line

_MOST_WAITING = 50
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_SCRIPT_FIELD = re.compile(r"""\b(step|status)["']?\s*:\s*(["'`])((?:\\.|(?!\2)[^\\])*)\2""")


def command_line(command: Any) -> str:
    """What the agent wrote, without the shell that Codex puts around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in _SHELL_FLAGS else shlex.join(words)


def changed_files(patch: Row) -> list[str]:
    if patch.get("status") != "completed" and patch.get("success") is not True:
        return []
    return [text_at(change, "move_path") or path for path, change in dict_at(patch, "changes").items()]


def open_steps(call: Row) -> str | None:
    """None unless the call sets the plan. No other row records a plan."""
    steps: list[Row] = []
    if call.get("name") == "update_plan":
        steps = dicts_at(object_in(text_at(call, "arguments")), "plan")
    elif call.get("name") == "exec":
        steps = _steps_in_script(text_at(call, "input"))
    left = [one_line(text_at(step, "step")) for step in steps if step.get("status") != "completed"]
    return "\n".join(left) if steps else None


def start_command(call: Row, cursor: Cursor) -> None:
    """Older rollouts have no row for a finished command, so the call waits in the cursor, redacted, for its output."""
    given = object_in(text_at(call, "arguments"))
    if call.get("name") == "write_stdin":  # How the agent waits for a slow command.
        command = cursor.get("calls", {}).get(f"process {given.get('session_id')}", "")
    elif call.get("name") in ("exec_command", "shell_command", "shell"):
        command = command_line(given.get("cmd") or given.get("command"))
    else:
        return
    if command and "*** Begin Patch" not in command:
        _wait(text_at(call, "call_id"), redact_and_clip(command, MAX_COMMAND_CHARACTERS), cursor)


def finish_command(result: Row, cursor: Cursor) -> tuple[str, int | None] | None:
    """The command and its exit code. One that was refused has neither a code nor a process."""
    calls = cursor["calls"] = dict(cursor.get("calls", {}))
    if not (command := calls.pop(text_at(result, "call_id"), "")):
        return None
    output = text_at(result, "output")
    if isinstance(code := dict_at(object_in(output), "metadata").get("exit_code"), int):
        return command, code
    header = output.partition("\nOutput:")[0]  # What follows is the command's own, and could say anything.
    if running := _RUNNING.search(header):
        _wait(f"process {running[1]}", command, cursor)
        return command, None
    return (command, int(exited[1])) if (exited := _EXIT.search(header)) else None


def _wait(key: str, command: str, cursor: Cursor) -> None:
    cursor["calls"] = dict(list(cursor.get("calls", {}).items())[-_MOST_WAITING:]) | {key: command}


def _steps_in_script(script: str) -> list[Row]:
    """In code mode a call is JavaScript. A plan that is written out can be read; one that is computed cannot."""
    _, called, rest = script.rpartition("tools.update_plan(")
    fields = _SCRIPT_FIELD.findall(rest.partition("await tools.")[0]) if called else []
    steps, statuses = ([_unescaped(text) for name, _, text in fields if name == key] for key in ("step", "status"))
    return [{"step": step, "status": status} for step, status in zip(steps, statuses, strict=False)]


def _unescaped(literal: str) -> str:
    try:
        return str(json.loads(f'"{literal}"', strict=False))
    except ValueError:
        return re.sub(r"\\(.)", r"\1", literal)

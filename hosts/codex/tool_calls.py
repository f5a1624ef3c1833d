"""What Codex's tools did: commands run, files read and changed, and steps left."""

import json
import os
import re
import shlex
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from hosts.shared.reading import dict_at, dicts_at, object_in, text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row
from plugin_core.util.text import one_line

_MOST_WAITING = 50
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_SCRIPT_FIELD = re.compile(r"""\b(step|status)["']?\s*:\s*(["'`])((?:\\.|(?!\2)[^\\])*)\2""")
_FILE_ADDRESS = re.compile(r"\Afile://(?:/(?=[A-Za-z]:))?")
_PRINTS_FILES = re.compile(
    r"""(?:cat|nl(?: -ba)?|(?:head|tail)(?: -n)?(?: [-+]?\d+)?+|sed -n ['"]?[\d,$]+p['"]?)"""
    r"""((?: +\w[\w./@+-]*| +[./][\w./@+-]+)+)"""
)


@dataclass(frozen=True)
class Run:
    """A shell command that has run, and the paths that it read."""

    command: str
    exit_code: int | None
    output: str
    read: list[str]


def run_in(item: Row) -> Run:
    """Codex has no tool for reading files, but it says which commands only print one."""
    code, folder = item.get("exit_code"), text_at(item, "cwd")
    if folder.startswith("file://"):
        folder = unquote(_FILE_ADDRESS.sub("", folder))
    paths = (text_at(step, "path") for step in dicts_at(item, "parsed_cmd") if step.get("type") == "read")
    return Run(
        command_line(item.get("command")),
        code if isinstance(code, int) else None,
        text_at(item, "aggregated_output") or text_at(item, "stderr") or text_at(item, "stdout"),
        [os.path.join(folder, path) for path in paths if path],
    )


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
        hold(text_at(call, "call_id"), command, cursor)
        if (folder := text_at(given, "workdir")) and files_printed(command):
            hold(f"folder {call.get('call_id')}", folder, cursor)


def finish_command(result: Row, cursor: Cursor) -> Run | None:
    """A command that was refused has neither an exit code nor a process."""
    if not (command := release(text_at(result, "call_id"), cursor)):
        return None
    folder, output = release(f"folder {result.get('call_id')}", cursor), text_at(result, "output")
    read = [os.path.join(folder, path) for path in files_printed(command)]
    if isinstance(code := dict_at(fields := object_in(output), "metadata").get("exit_code"), int):
        return Run(command, code, text_at(fields, "output"), read)
    header, _, printed = output.partition("\nOutput:")  # What follows is the command's own, and could say anything.
    if running := _RUNNING.search(header):
        hold(f"process {running[1]}", command, cursor)
        return Run(command, None, "", [])
    return Run(command, int(exited[1]), printed.lstrip("\n"), read) if (exited := _EXIT.search(header)) else None


def hold(key: str, text: str, cursor: Cursor) -> None:
    """Keep part of a call until its result comes."""
    cursor["calls"] = dict(list(cursor.get("calls", {}).items())[-_MOST_WAITING:]) | {key: text}


def release(key: str, cursor: Cursor) -> str:
    calls = cursor["calls"] = dict(cursor.get("calls", {}))
    return str(calls.pop(key, ""))


def files_printed(command: str) -> list[str]:
    """For hooks and older rollouts, which do not say. Only plain forms are known."""
    steps = [step.partition("|")[0].strip() for step in re.split("&&|;", command)]
    folder, paths = "", []
    for step in () if "\n" in command else steps:
        if step.partition(" ")[0] in ("cd", "pushd", "popd"):
            if not (moved := re.fullmatch(r"""cd (["']?)([\w./][\w ./@+-]*)\1""", step)):
                break  # Only the shell knows where that leads.
            folder = os.path.normpath(os.path.join(folder, moved[2]))
        elif match := _PRINTS_FILES.fullmatch(step):
            paths += [os.path.join(folder, path) for path in match[1].split()]
    return paths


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

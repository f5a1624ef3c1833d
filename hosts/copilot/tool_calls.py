"""What Copilot's tools did, and what the person typed into their dialogs."""

import re
from dataclasses import replace

from hosts.shared.commands import with_hidden_failure
from hosts.shared.reading import dict_at, dicts_at, text_at, time_at
from plugin_core.events import Cursor, Entry, answer_entry
from plugin_core.util.jsonl import Row

SHELLS = ("bash", "powershell")
EDITORS = ("create", "edit", "str_replace", "insert")
_PLAN_FILE = re.compile(r"[\\/]session-state[\\/][^\\/]+[\\/]plan\.md\Z")
_EXIT_LINE = re.compile(r"<[^<>\n]*with exit code (-?\d{1,10})>\s*\Z")
_FROM_HOOKS = re.compile(
    r'\n\nTool "\w+" succeeded\. Additional guidance from postToolUse hooks:\n'
    r"|\nAdditional context from preToolUse hook:\n"
)
_ANSWER = re.compile(r"User (?:responded|selected):\s*(.+)", re.DOTALL)
_REFUSAL = re.compile(r"The user rejected this tool call\. User feedback: (.+)", re.DOTALL)
_PLAN_REFUSAL = re.compile(r"Plan not approved\. User feedback:\s*(.+?)(?:\n\nPlease update the plan [^\n]*)?\Z", re.S)


class ToolCalls:
    """A result does not repeat its call's arguments, so the one that we need waits in the cursor's `calls`."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def entries_in(self, row: Row, turn: str, by_subagent: bool) -> list[Entry]:
        data, id = dict_at(row, "data"), text_at(row, "id")
        call = text_at(data, "toolCallId")
        blank = Entry(turn, "assistant", "", time_at(row, "timestamp"), id or call)
        match row.get("type"):
            case "tool.execution_start":
                return self._start(call, text_at(data, "toolName"), dict_at(data, "arguments"), blank, by_subagent)
            case "permission.completed" if words := text_at(data, "result", "feedback"):
                self._cursor["refused"] = call
                return [_typed(words, blank)]
            case "tool.execution_complete":
                tool, subject = self._cursor["calls"].pop(call, ("", ""))
                if data.get("success") is False and (refusal := _REFUSAL.match(text_at(data, "error", "message"))):
                    # Older releases keep the words only here. Newer ones have given them already.
                    return [] if self._cursor.get("refused") == call else [_typed(refusal[1], blank)]
                return _outcome(tool, subject, data, blank)
        return []

    def _start(self, call: str, tool: str, arguments: Row, blank: Entry, by_subagent: bool) -> list[Entry]:
        calls, path = self._cursor["calls"], text_at(arguments, "path")
        if tool == "str_replace_editor":  # Older releases have one tool for all work on files.
            tool = text_at(arguments, "command")
        plan = ""
        if tool == "ask_user":
            question = text_at(arguments, "question") or text_at(arguments, "message")
            calls[call] = [tool, question]
        elif tool == "exit_plan_mode":
            calls[call], plan = [tool, ""], text_at(arguments, "summary")
        elif _PLAN_FILE.search(path):
            plan = text_at(arguments, "file_text")
        elif tool in (*SHELLS, *EDITORS, "view") and not by_subagent:
            subject = text_at(arguments, "command") if tool in SHELLS else path
            calls[call] = [tool, subject]
        return [replace(blank, text=plan)] if plan else []


def _outcome(tool: str, subject: str, data: Row, blank: Entry) -> list[Entry]:
    output = text_at(data, "result", "content")
    if not data.get("success"):
        return []
    if tool in SHELLS:
        return _command(subject, output, data, blank)
    if tool == "ask_user" and (answer := _ANSWER.match(output)):
        return [answer_entry(blank.message_id, subject, answer[1], blank.time, blank.message_id)]
    if tool == "exit_plan_mode" and (refusal := _PLAN_REFUSAL.match(output)):
        return [_typed(refusal[1], blank)]
    if tool == "view":
        return [replace(blank, role="read", text=subject)]
    paths = [text_at(edit, "path") for edit in dicts_at(data, "fileEdits")] or ([subject] if tool in EDITORS else [])
    return [
        replace(blank, role="edit", text=path, message_id=f"{blank.message_id}/{number}")
        for number, path in enumerate(paths)
        if not _PLAN_FILE.search(path)
    ]


def _command(command: str, output: str, data: Row, blank: Entry) -> list[Entry]:
    """A command that failed still counts as a `success`. One that is left running has no exit code."""
    code = dict_at(data, "shellExecution").get("exitCode")
    stated, printed = outcome_of_command(output)
    code = code if isinstance(code, int) else stated
    ran = replace(blank, role="command", text=command, exit_code=code)
    error = replace(blank, role="error", text=printed, message_id=f"{blank.message_id}/error")
    return [ran, error] if code else with_hidden_failure(ran, printed)


def outcome_of_command(result: str) -> tuple[int | None, str]:
    """The exit code, if the result states one, and what the command printed."""
    result = _FROM_HOOKS.split(result)[0]
    return int(stated[1]) if (stated := _EXIT_LINE.search(result)) else None, _EXIT_LINE.sub("", result)


def _typed(words: str, blank: Entry) -> Entry:
    """Named by its own row, since the same words may be given twice in a turn."""
    return replace(blank, turn=blank.message_id, role="user", text=words, within_turn=True)

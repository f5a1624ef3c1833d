"""What Claude Code's tools did: commands run, files changed and steps left. Their output is never kept.

A call and its result are separate rows, so the call waits in the cursor, redacted, until the result says how it went.
"""

import re

from hosts.shared.reading import dict_at, dicts_at, text_at, time_at
from plugin_core.events import Cursor, Entry
from plugin_core.records import MAX_COMMAND_CHARACTERS
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.util.jsonl import Row
from plugin_core.util.text import one_line

_MOST_WAITING = 50


def start_call(block: Row, cursor: Cursor) -> None:
    given = dict_at(block, "input")
    match block.get("name"):
        case "Bash" | "PowerShell":
            call = ["command", text_at(given, "command")]
        case "Edit" | "MultiEdit" | "Write" | "NotebookEdit":
            call = ["edit", text_at(given, "file_path") or text_at(given, "notebook_path")]
        case "TodoWrite":
            steps = (todo for todo in dicts_at(given, "todos") if todo.get("status") != "completed")
            call = ["plan", "\n".join(one_line(text_at(step, "content")) for step in steps)]
        case "TaskCreate":
            call = ["task", one_line(text_at(given, "subject"))]
        case "TaskUpdate" if given.get("status") in ("completed", "deleted"):
            call = ["task done", str(given.get("taskId"))]
        case _:
            return
    waiting = list(cursor.get("calls", {}).items())[-_MOST_WAITING:]
    cursor["calls"] = dict(waiting) | {
        text_at(block, "id"): [call[0], redact_and_clip(call[1], MAX_COMMAND_CHARACTERS)]
    }


def finish_call(block: Row, row: Row, cursor: Cursor, turn: str) -> list[Entry]:
    id, time = text_at(block, "tool_use_id"), time_at(row, "timestamp")
    calls = cursor["calls"] = dict(cursor.get("calls", {}))
    what, text = calls.pop(id, ("", ""))
    result = dict_at(row, "toolUseResult")
    if what == "command":
        # A failure that gives no code was refused or blocked, and never ran.
        failed = re.match(r"(?:Error: )?Exit code (\d{1,5})", text_at(block, "content"))
        if block.get("is_error"):
            return [Entry(turn, "command", text, time, id, exit_code=int(failed[1]))] if failed else []
        unfinished = result.get("backgroundTaskId") or result.get("interrupted")
        return [Entry(turn, "command", text, time, id, exit_code=None if unfinished else 0)]
    if not what or block.get("is_error"):
        return []
    if what == "edit":
        return [Entry(turn, "edit", text, time, id)]
    if what != "plan":
        tasks = cursor["tasks"] = dict(cursor.get("tasks", {}))
        if what == "task":
            tasks[str(dict_at(result, "task").get("id", id))] = text
        else:
            tasks.pop(text, None)
        text = "\n".join(tasks.values())
    return [Entry(f"{turn}/{id}", "plan", text, time, id)]

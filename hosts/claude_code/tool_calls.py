"""What Claude Code's tools did: commands run and their errors, files read and changed, plans and steps left.

A call and its result are separate rows, so the call waits in the cursor, redacted, until the result says how it went.
"""

import re

from hosts.claude_code.dialogs import answers
from hosts.claude_code.reports import fetched_report, returned_report
from hosts.claude_code.rows import content_text, without_additions
from hosts.shared.commands import with_hidden_failure
from hosts.shared.reading import dict_at, dicts_at, fingerprint, text_at, time_at
from plugin_core.events import Cursor, Entry
from plugin_core.util.jsonl import Row
from plugin_core.util.text import one_line

FAILURE = re.compile(r"(?:Error: )?Exit code (\d{1,5})(.*)", re.DOTALL)
"""A command's exit code and output. A failure that gives no code was refused or blocked, and never ran."""
_MOST_WAITING = 200


def start_call(block: Row, row: Row, cursor: Cursor, turn: str) -> list[Entry]:
    id, given = text_at(block, "id"), dict_at(block, "input")
    entries = []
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
        case "TaskUpdate" if given.get("status") in ("pending", "in_progress"):
            call = ["task open", str(given.get("taskId"))]
        case "Read" | "NotebookRead":
            call = ["read", text_at(given, "file_path") or text_at(given, "notebook_path")]
        case "Agent" | "Task" if not given.get("run_in_background"):
            call = ["subagent", ""]
        case "TaskOutput":
            call = ["task output", ""]
        case "AskUserQuestion":
            call = ["question", ""]
        case "ExitPlanMode" | "exit_plan_mode":
            # Kept at once, since a plan that is handed to a fresh session never gets a result.
            entries = _proposal(text_at(given, "plan"), row, turn, f"{id}/plan")
            cursor["proposal"], call = fingerprint(text_at(given, "plan")), ["proposal", ""]
        case _:
            return []
    waiting = list(cursor.get("calls", {}).items())[-_MOST_WAITING:]
    cursor["calls"] = dict(waiting) | {id: call}
    return entries


def finish_call(block: Row, row: Row, cursor: Cursor, turn: str) -> list[Entry]:
    id, time = text_at(block, "tool_use_id"), time_at(row, "timestamp")
    what, text = cursor.get("calls", {}).pop(id, ("", ""))
    result = dict_at(row, "toolUseResult")
    match what:
        case "command":
            return _command(text, block, row, turn)
        case "question":
            return answers(row, block, turn)
        case _ if block.get("is_error"):
            return []
        case "edit" | "read":
            return [Entry(turn, what, text, time, id)]
        case "subagent":
            return returned_report(block, row)
        case "task output":
            return fetched_report(block, row)
        case "proposal" if fingerprint(plan := text_at(result, "plan")) != cursor.get("proposal"):
            return _proposal(plan, row, turn, f"{id}/approved")  # It was edited, or only the result has it.
        case "plan":
            return [Entry(f"{turn}/{id}", "plan", text, time, id)]
        case "task" | "task done" | "task open" if what != "task open" or text in cursor.get("closed_tasks", {}):
            tasks, closed = cursor.setdefault("tasks", {}), cursor.setdefault("closed_tasks", {})
            if what == "task":
                tasks[str(dict_at(result, "task").get("id", id))] = text
            elif what == "task open":  # The update names a reopened task only by its number.
                tasks[text] = closed.pop(text)
            elif text in tasks:
                cursor["closed_tasks"] = dict(list(closed.items())[-_MOST_WAITING:]) | {text: tasks.pop(text)}
            return [Entry(f"{turn}/{id}", "plan", "\n".join(tasks.values()), time, id)]
    return []


def _command(command: str, block: Row, row: Row, turn: str) -> list[Entry]:
    id, time, result = text_at(block, "tool_use_id"), time_at(row, "timestamp"), dict_at(row, "toolUseResult")
    if not block.get("is_error"):
        unfinished = result.get("backgroundTaskId") or result.get("interrupted")
        ran = Entry(turn, "command", command, time, id, exit_code=None if unfinished else 0)
        return with_hidden_failure(ran, without_additions(content_text(block)))
    if not (failed := FAILURE.match(content_text(block))):
        return []
    ran, output = Entry(turn, "command", command, time, id, exit_code=int(failed[1])), without_additions(failed[2])
    return [ran, Entry(turn, "error", output.strip(), time, f"{id}/error")] if output.strip() else [ran]


def _proposal(plan: str, row: Row, turn: str, id: str) -> list[Entry]:
    return [Entry(turn, "assistant", plan, time_at(row, "timestamp"), id)] if plan.strip() else []

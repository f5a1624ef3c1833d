"""What Gemini CLI's tools did, and what the person said in their dialogs."""

import re

from hosts.shared.commands import with_hidden_failure
from hosts.shared.reading import dict_at, dicts_at, object_in, text_at, time_at
from plugin_core.events import Entry, Role, answer_entry
from plugin_core.util.jsonl import Row

_EXIT_CODE = re.compile(r"^Exit Code: (\d{1,5})$", re.MULTILINE)
_AROUND_OUTPUT = re.compile(
    r"^(?:(?:Command|Directory|Exit Code|Process Group PGID): .*|\w[\w ]*: \((?:none|empty)\))$\n?"
    r"|^(?:Output|Stdout|Stderr): ",
    re.MULTILINE,
)
_UNTRUSTED = re.compile(r"\A\s*<untrusted_context>\s*|</untrusted_context>\s*\Z")
_FROM_HOOKS = re.compile(r"\s{0,80}<hook_context>[^<]*</hook_context>")  # Gemini CLI escapes the tags inside.
_PLAN_FILE = re.compile(r"[\\/]\.gemini[\\/](?:.{0,400}[\\/])?plans[\\/][^\\/]+\.md\b")
_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at: [^\n]*\n[^\n]*)?", re.DOTALL)
_REPORT = re.compile(r"Subagent '[^\n]*' finished\.\nTermination Reason: GOAL\nResult:\n(.*)", re.DOTALL)


def entries_of_call(call: Row) -> list[Entry]:
    id, time, output = text_at(call, "id"), time_at(call, "timestamp"), _output(call)
    path = text_at(call, "args", "file_path") or text_at(call, "args", "absolute_path")

    def part(role: Role, text: str) -> list[Entry]:
        return [Entry(id, role, text, time, f"{id}/{role}", within_turn=role == "user")] if text.strip() else []

    if call.get("name") == "exit_plan_mode":  # The only refusal that takes words.
        return part("user", feedback[1]) if (feedback := _FEEDBACK.fullmatch(output)) else []
    match call.get("name") if call.get("status") == "success" else None:
        case None:
            return []
        case "run_shell_command":
            code, printed = outcome_of_command(output)
            unfinished = "Background PIDs:" in output or "Signal:" in output or not output
            ran = Entry(
                id, "command", text_at(call, "args", "command"), time, id, exit_code=None if unfinished else code
            )
            return [ran, *part("error", printed)] if code else with_hidden_failure(ran, printed)
        case "read_file":
            return part("read", path)
        case "write_file" | "replace":
            # In plan mode the agent may give a bare name, and only the result says where the file went.
            is_plan = _PLAN_FILE.search(path) or _PLAN_FILE.search(output.partition("\n")[0])
            plan = text_at(call, "args", "content") if is_plan else ""
            return [Entry(id, "edit", text_at(call, "args", "file_path"), time, id), *part("assistant", plan)]
        case "write_todos":
            steps = (
                each for each in dicts_at(call, "args", "todos") if each.get("status") in ("pending", "in_progress")
            )
            return [Entry(id, "plan", "\n".join(text_at(step, "description") for step in steps), time, id)]
        case "ask_user":
            answers = dict_at(object_in(output), "answers")
            return [
                answer_entry(id, text_at(question, "question"), answer, time, f"{id}/answer {number}")
                for number, question in enumerate(dicts_at(call, "args", "questions"))
                if (answer := text_at(answers, str(number))).strip()
            ]
    return part("report", report[1]) if (report := _REPORT.fullmatch(output)) else []


def outcome_of_command(result: str) -> tuple[int, str]:
    """The exit code, which is only given when it is not 0, and what the command printed."""
    result = _UNTRUSTED.sub("", result)
    return int(["0", *_EXIT_CODE.findall(result)][-1]), _AROUND_OUTPUT.sub("", result)


def _output(call: Row) -> str:
    outputs = (text_at(each, "functionResponse", "response", "output") for each in dicts_at(call, "result"))
    return _UNTRUSTED.sub("", _FROM_HOOKS.sub("", "\n".join(outputs)))

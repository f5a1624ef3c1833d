"""What OpenCode's tools did, and what the person said in their dialogs.

2.x renamed `bash`, `apply_patch`, `task` and `filePath`, but not in the sessions that it copied.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from hosts.opencode.tables import Call, Message
from hosts.shared.commands import with_hidden_failure
from hosts.shared.reading import dict_at, dicts_at, text_at
from plugin_core import envelope
from plugin_core.events import Entry, Role, answer_entry, hook_entry
from plugin_core.util.text import one_line

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_CHANGED_FILE = re.compile(r"^\*\*\* (?:Add|Update) File: (.+)\n((?:[-+@ ].*\n)*)", re.MULTILINE)
_PLAN_FILE = re.compile(r"(?:\A|[\\/])\.?opencode[\\/]plans?[\\/][^\\/]+\.md\Z")
_FEEDBACK_1X = re.compile(r"The user rejected permission [^\n:]* with the following feedback: (.*)", re.DOTALL)
_REFUSED_BY_THE_HOST = ("Permission denied: ", "The user rejected permission", "This non-interactive run")
_FASTEST_PERSON_MILLISECONDS = 1_000
_REPORT = re.compile(
    r'\A(?><subagent [^\n]{0,400}state="completed".*?>\n)(.*)</subagent>|\A(?>.*?<task_result>)(.*)</task_result>',
    re.DOTALL,
)
_UNFINISHED_TASK = re.compile(r'<(?:task|subagent) [^\n]*state="(?!completed")')
_SHELL_NOTICES = re.compile(r"\A\(no output\)|Exited with code -?\d+\s*\Z")


def entries_of_calls(message: Message) -> Iterator[Entry]:
    turn, time = str(message.created), message.created / 1000
    effects = count()  # These ids are in vaults, so commands, edits and steps are numbered apart from the rest.
    for position, call in enumerate(message.calls):
        for role, text, exit_code in _effects(call):
            done = Entry(turn, role, text, time, f"{message.id}/{next(effects)}", exit_code=exit_code)
            output = _SHELL_NOTICES.sub("", envelope.strip(_output(call))) if role == "command" else ""
            yield from with_hidden_failure(done, output)
            if exit_code and output.strip():
                yield replace(done, role="error", text=output, message_id=f"{done.message_id}/error", exit_code=None)
        id = f"{message.id}/call {position}"
        role, text = _words_or_path(call)
        if text.strip():
            entry = Entry(turn, role, text, time, id, within_turn=role == "user")
            yield hook_entry(entry) if role == "user" and _was_refused_at_once(call) else entry
        for number, (question, answer) in enumerate(_answers(call)):
            yield answer_entry(turn, question, answer, time, f"{id}/answer {number}")


def report_in(text: str) -> str:
    """A subagent's final answer, from the tags that OpenCode puts around it."""
    match = None if _UNFINISHED_TASK.match(text) else _REPORT.search(text)
    return (match[1] or match[2] or "").strip() if match else ""


def _effects(call: Call) -> Iterator[tuple[Role, str, int | None]]:
    """Role, text and exit code."""
    if call.state.get("status") != "completed":  # A command that fails still completes; one that is refused does not.
        return
    given = dict_at(call.state, "input")
    match call.tool:
        case "bash" | "shell":
            code = dict_at(call.state, "metadata").get("exit")
            yield "command", text_at(given, "command"), code if isinstance(code, int) else None
        case "edit" | "multiedit" | "write":
            yield "edit", _path(call), None
        case "apply_patch" | "patch":
            for path in _PATCHED_FILE.findall(text_at(given, "patchText")):
                yield "edit", path.strip(), None
        case "todowrite":
            steps = (todo for todo in dicts_at(given, "todos") if todo.get("status") not in ("completed", "cancelled"))
            yield "plan", "\n".join(one_line(text_at(step, "content")) for step in steps), None


def _words_or_path(call: Call) -> tuple[Role, str]:
    match call.tool if call.state.get("status") == "completed" else None:
        case "read":
            return "read", _path(call)
        case "write" if _PLAN_FILE.search(_path(call)):
            return "assistant", text_at(call.state, "input", "content")
        case "edit" if _PLAN_FILE.search(_path(call)):
            return "assistant", text_at(call.state, "input", "newString")
        case "apply_patch" | "patch":  # Some models get no other tool for writing.
            changes = _CHANGED_FILE.findall(text_at(call.state, "input", "patchText"))
            plans = "".join(lines for path, lines in changes if _PLAN_FILE.search(path.strip()))
            return "assistant", "".join(line[1:] for line in plans.splitlines(True) if line.startswith("+"))
        case "task" | "subagent":
            output = _output(call)
            untagged, is_older, _ = output.partition("<task_metadata>")
            return "report", report_in(output) or (untagged.strip() if is_older else "")
    return "user", _words_on_refusing(call)


def _words_on_refusing(call: Call) -> str:
    if text_at(call.state, "error", "type") == "permission.rejected":  # 2.x says the same when a rule refused.
        words = text_at(call.state, "error", "message")
    else:
        feedback = _FEEDBACK_1X.match(text_at(call.state, "error").removeprefix("Error: "))
        words = feedback[1] if feedback else ""
    return "" if words.startswith(_REFUSED_BY_THE_HOST) else words


def _was_refused_at_once(call: Call) -> bool:
    """2.x stores a plugin's reason just as a person's, but nobody reads a request and types one that fast."""
    ran, completed = call.time.get("ran"), call.time.get("completed")
    return isinstance(ran, int) and isinstance(completed, int) and completed - ran < _FASTEST_PERSON_MILLISECONDS


def _answers(call: Call) -> Iterator[tuple[str, str]]:
    answers = dict_at(call.state, "metadata").get("answers")
    if call.tool == "question" and isinstance(answers, list):
        for question, chosen in zip(dicts_at(call.state, "input", "questions"), answers, strict=False):
            if isinstance(chosen, list) and (answer := ", ".join(map(str, chosen))).strip():
                yield text_at(question, "question"), answer


def _path(call: Call) -> str:
    return text_at(call.state, "input", "filePath") or text_at(call.state, "input", "path")


def _output(call: Call) -> str:
    return text_at(call.state, "output") or "\n".join(text_at(each, "text") for each in dicts_at(call.state, "content"))

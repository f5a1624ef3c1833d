"""What OpenCode's tools did: commands run, files changed and steps left. Their output is never kept."""

import re
from collections.abc import Iterator

from hosts.opencode.tables import Call
from hosts.shared.reading import dict_at, dicts_at, text_at
from plugin_core.events import Role
from plugin_core.util.text import one_line

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def effects(call: Call) -> Iterator[tuple[Role, str, int | None]]:
    """Role, text and exit code. 2.x renamed `bash`, `apply_patch` and `filePath`, but not in the sessions it copied."""
    if call.state.get("status") != "completed":  # A command that fails still completes; one that is refused does not.
        return
    given = dict_at(call.state, "input")
    match call.tool:
        case "bash" | "shell":
            code = dict_at(call.state, "metadata").get("exit")
            yield "command", text_at(given, "command"), code if isinstance(code, int) else None
        case "edit" | "multiedit" | "write":
            yield "edit", text_at(given, "filePath") or text_at(given, "path"), None
        case "apply_patch" | "patch":
            for path in _PATCHED_FILE.findall(text_at(given, "patchText")):
                yield "edit", path.strip(), None
        case "todowrite":
            steps = (todo for todo in dicts_at(given, "todos") if todo.get("status") not in ("completed", "cancelled"))
            yield "plan", "\n".join(one_line(text_at(step, "content")) for step in steps), None

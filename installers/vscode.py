"""VS Code and Copilot CLI, which share the files in ~/.copilot. VS Code's older Local agent has its own mcp.json."""

import json
from pathlib import Path

from installers.common import INSTRUCTIONS, application_data, is_on_path, server_entry
from installers.edits import Edit, File, Member
from installers.protocol import Context

NAME = "vscode"
TITLE = "VS Code and Copilot CLI"

# The spelling of an event selects its payload. What a hook prints for userPromptSubmitted may be dropped.
_EVENTS = {"sessionStart": "", "userPromptTransformed": "", "postToolUse": "bash|powershell|view", "agentStop": ""}
"""Each with its matcher, if it has one."""
_TOOLS_FOR_CHECKS = "bash|powershell|create|edit|str_replace|insert|str_replace_editor|apply_patch"


def folder(context: Context) -> Path:
    return context.host_folder or context.folder("COPILOT_HOME", ".copilot")


def detect(context: Context) -> bool:
    return folder(context).is_dir() or _editor_folder(context).is_dir() or is_on_path(context, "copilot")


def plan(context: Context) -> list[Edit]:
    home, server = folder(context), {"type": "stdio", **server_entry(context, NAME)}
    shell = "powershell" if context.windows else "bash"
    handler = {"type": "command", shell: context.shell_command(context.hook_argv(NAME)), "timeoutSec": 10}
    handlers = {event: [handler | {"matcher": matcher} if matcher else handler] for event, matcher in _EVENTS.items()}
    # Here any exit code but 0 denies the call.
    before_tool = {shell: context.unfailing_command(context.before_tool_argv(NAME)), "matcher": _TOOLS_FOR_CHECKS}
    hooks = {"version": 1, "hooks": handlers | {"preToolUse": [handler | before_tool]}}
    edits: list[Edit] = [
        Member(home / "mcp-config.json", ("mcpServers", "holdover"), {**server, "tools": ["*"]}),
        File(home / "hooks" / "holdover.json", json.dumps(hooks, indent=2) + "\n"),
        File(home / "instructions" / "holdover.instructions.md", f'---\napplyTo: "**"\n---\n{INSTRUCTIONS}'),
    ]
    if (local := _editor_folder(context) / "mcp.json").exists():  # VS Code discourages starting a new one.
        edits.append(Member(local, ("servers", "holdover"), server))
    return edits


def next_steps(context: Context) -> list[str]:
    return ["Restart VS Code or Copilot CLI, and ask the agent what holdover remembers about this project."]


def problems(context: Context) -> list[str]:
    return []


def _editor_folder(context: Context) -> Path:
    return application_data(context) / "Code" / "User"

"""Antigravity: one key in hooks.json and one in mcp_config.json."""

from pathlib import Path

from hosts.antigravity.transcript import PRODUCTS
from installers.common import is_on_path, server_entry
from installers.edits import Edit, Member
from installers.protocol import Context

NAME = "antigravity"
TITLE = "Antigravity"


def folder(context: Context) -> Path:
    return context.host_folder or context.user_home / ".gemini" / "config"


def detect(context: Context) -> bool:
    return any((folder(context).parent / product).is_dir() for product in PRODUCTS) or is_on_path(context, "agy")


def plan(context: Context) -> list[Edit]:
    unquoted = " ".join(context.plain_hook_argv(NAME))  # On Windows it takes no quotes.
    command = unquoted if context.windows else context.shell_command(context.hook_argv(NAME))
    handlers = [{"type": "command", "command": command, "timeout": 10}]
    return [
        # The file's keys are names of hooks, not events. PreToolUse is never used: an empty answer refuses the tool.
        Member(folder(context) / "hooks.json", ("holdover",), {"PreInvocation": handlers, "Stop": handlers}),
        Member(folder(context) / "mcp_config.json", ("mcpServers", "holdover"), server_entry(context, NAME)),
    ]


def next_steps(context: Context) -> list[str]:
    return ["Restart Antigravity. After a first conversation there, `holdover doctor` should show a capture."]


def problems(context: Context) -> list[str]:
    if context.windows and any(" " in word for word in context.plain_hook_argv(NAME)):
        return ["On Windows, Antigravity cannot run a hook whose paths hold a space. Move holdover and its home."]
    return []

"""Claude Code: a plugin folder that it loads unasked, and allow rules for our tools."""

import json
from pathlib import Path
from typing import Any

from hosts.shared.skills import SKILLS, render
from installers.common import commands_to_try, is_on_path, server_entry
from installers.edits import Edit, File, Item
from installers.protocol import PRE_APPROVED_TOOLS, Context
from installers.writer.formats import read_config
from plugin_core.util.saved_text import decode

NAME = "claude-code"
TITLE = "Claude Code"

_EVENTS = {
    "SessionStart": "",  # Listing its sources would miss forks, and any source added later.
    "UserPromptSubmit": "",
    "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUse": "Read|Grep|Glob",
    "PostToolUseFailure": "Bash|PowerShell",
    "SubagentStart": "",
    "PreCompact": "",
    "PostCompact": "",
    "Stop": "",
    "SessionEnd": "",
}
"""Each with its matcher, if it has one. Before a tool only exit code 2 blocks, which a broken Python never gives."""
_PLUGIN = "holdover"
_SERVER = "memory"


def folder(context: Context) -> Path:
    return context.host_folder or context.folder("CLAUDE_CONFIG_DIR", ".claude")


def detect(context: Context) -> bool:
    return folder(context).is_dir() or is_on_path(context, "claude")


def plan(context: Context) -> list[Edit]:
    plugin = folder(context) / "skills" / _PLUGIN
    manifest = {"name": _PLUGIN, "description": "One local memory for all of your coding agents"}
    hooks = {
        event: [({"matcher": matcher} if matcher else {}) | {"hooks": [_handler(context, event)]}]
        for event, matcher in _EVENTS.items()
    }
    # Without alwaysLoad the model sees no description of a tool until it searches for one.
    server = {**server_entry(context, NAME), "alwaysLoad": True}
    return [
        _json_file(plugin / ".claude-plugin" / "plugin.json", manifest),
        _json_file(plugin / "hooks" / "hooks.json", {"hooks": hooks}),
        _json_file(plugin / ".mcp.json", {"mcpServers": {_SERVER: server}}),
        *(File(plugin / "skills" / skill.name / "SKILL.md", render(skill, substitutes=True)) for skill in SKILLS),
        *(
            Item(_settings(context), ("permissions", "allow"), f"mcp__plugin_{_PLUGIN}_{_SERVER}__{tool}")
            for tool in PRE_APPROVED_TOOLS
        ),
    ]


def next_steps(context: Context) -> list[str]:
    return [commands_to_try(TITLE, "/holdover:recall", "/holdover:learn")]


def problems(context: Context) -> list[str]:
    path = _settings(context)
    settings = read_config(path)
    found = []
    if settings.get("disableAllHooks") is True:
        found.append(f"disableAllHooks in {path} stops all automatic recall and capture. Remove it.")
    plugins = settings.get("enabledPlugins")
    if isinstance(plugins, dict) and plugins.get(f"{_PLUGIN}@skills-dir") is False:
        found.append(f"The plugin is switched off under enabledPlugins in {path}. Remove that entry.")
    if settings and not _is_strict_json(path):
        found.append(f"Headless Claude Code ignores {path} unless it is plain JSON. Remove comments and stray commas.")
    return found


def _handler(context: Context, event: str) -> dict[str, Any]:
    argv = context.before_tool_argv(NAME) if event == "PreToolUse" else context.hook_argv(NAME)
    if context.windows:
        # The shell there is Git Bash or PowerShell, which quote differently. With `args` no shell is involved.
        return {"type": "command", "command": argv[0], "args": argv[1:], "timeout": 10}
    # Cursor and others also run Claude Code's hooks. One that ignored `args` would start a bare Python, which would
    # take the payload for a script.
    return {"type": "command", "command": context.shell_command(argv), "timeout": 10}


def _settings(context: Context) -> Path:
    return folder(context) / "settings.json"


def _json_file(path: Path, data: dict[str, Any]) -> File:
    return File(path, json.dumps(data, indent=2) + "\n")


def _is_strict_json(path: Path) -> bool:
    try:
        json.loads(decode(path.read_bytes()).text)
    except ValueError:
        return False
    return True

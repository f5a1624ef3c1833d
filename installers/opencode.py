"""OpenCode: one plugin file and the commands. The plugin registers the MCP server, so no config file is edited."""

import json
from importlib.resources import files
from pathlib import Path

from hosts.opencode.sessions import data_folder
from hosts.shared.reading import dict_at
from hosts.shared.skills import SKILLS, render
from installers.common import commands_to_try, is_on_path
from installers.edits import Edit, File
from installers.protocol import Context
from installers.writer.formats import read_config

NAME = "opencode"
TITLE = "OpenCode"

_NO_COMMANDS = "{ hook: [], beforeTool: [], mcp: [] }"


def folder(context: Context) -> Path:
    if context.host_folder:
        return context.host_folder
    # 1.x reads this folder as well as the usual one, but 2.x reads it instead.
    if context.environment.get("OPENCODE_CONFIG_DIR"):
        return context.folder("OPENCODE_CONFIG_DIR", "")
    return context.folder("XDG_CONFIG_HOME", ".config") / "opencode"


def detect(context: Context) -> bool:
    return is_on_path(context, "opencode") or folder(context).is_dir() or data_folder(context.environment).is_dir()


def plan(context: Context) -> list[Edit]:
    hooks = {"hook": context.hook_argv(NAME), "beforeTool": context.before_tool_argv(NAME)}
    commands = json.dumps(hooks | {"mcp": context.mcp_argv(NAME)})
    plugin = files("hosts.opencode").joinpath("plugin.js").read_text(encoding="utf-8")
    return [
        # OpenCode passes over .mjs files and subfolders.
        File(folder(context) / "plugins" / "holdover.js", plugin.replace(_NO_COMMANDS, commands)),
        *(File(folder(context) / "commands" / f"{skill.name}.md", render(skill, substitutes=True)) for skill in SKILLS),
    ]


def next_steps(context: Context) -> list[str]:
    return [
        "Restart OpenCode (with 2.x, run `opencode service restart`).",
        commands_to_try(TITLE, "/recall", "/learn"),
    ]


def problems(context: Context) -> list[str]:
    found = []
    if context.environment.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        found.append("OPENCODE_PURE keeps OpenCode from loading plugins. Unset it.")
    for path in (folder(context) / "opencode.json", folder(context) / "opencode.jsonc"):
        servers = dict_at(read_config(path), "mcp")
        in_1x, in_2x = dict_at(servers, "holdover"), dict_at(servers, "servers", "holdover")
        if in_1x.get("enabled") is False or in_2x.get("disabled"):
            found.append(f"holdover's tools are switched off under mcp in {path}. Remove that entry.")
    return found

"""Hermes: a plugin folder, skills, and two entries in config.yaml, all in the profile that is in force.

Hermes' own `config set` and `plugins enable` erase the file's comments, and `memory setup` evicts another provider.
"""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from hosts.hermes.profiles import active_home, all_homes
from hosts.shared.reading import dict_at, text_at
from hosts.shared.skills import render, skills_beside
from installers.common import commands_to_try, is_on_path
from installers.edits import Edit, File, Item, Member
from installers.protocol import PRE_APPROVED_TOOLS, Context
from installers.writer.formats import read_config

NAME = "hermes"
TITLE = "Hermes"

_PLUGIN = "holdover"
_MANIFEST = f"""\
# holdover:manifest
name: {_PLUGIN}
version: "1"
description: One local memory for all of your coding agents
# Without this, Hermes takes the folder for a memory provider only, and never loads its hooks.
kind: standalone
"""
_TOOL_NAMES = "Here each tool's name starts with `holdover_`, as in `holdover_recall`.\n"


def folder(context: Context) -> Path:
    return context.host_folder or active_home(context.environment, context.windows)


def detect(context: Context) -> bool:
    return folder(context).is_dir() or is_on_path(context, "hermes")


def plan(context: Context) -> list[Edit]:
    home = folder(context)
    plugin = home / "plugins" / _PLUGIN
    shim = sorted((files("hosts.hermes") / "shim").iterdir(), key=lambda each: each.name)
    hooks = {"hook": context.hook_argv(NAME), "before_tool": context.before_tool_argv(NAME)}
    wiring = {**hooks, "mcp": context.mcp_argv(NAME), "tools": _tool_schemas(), "approved": PRE_APPROVED_TOOLS}
    return [
        *(File(plugin / each.name, each.read_text("utf-8")) for each in shim if each.name.endswith(".py")),
        File(plugin / "plugin.yaml", _MANIFEST),
        File(plugin / "holdover.json", json.dumps(wiring, indent=2) + "\n"),
        *(
            File(home / "skills" / skill.name / "SKILL.md", render(skill, substitutes=False) + _TOOL_NAMES)
            for skill in skills_beside("memory", "learn")
        ),
        # Both, always: the plugin picks its way in when it runs, so the user can change provider at any time.
        Member(_config(context), ("memory", "provider"), _PLUGIN),
        Item(_config(context), ("plugins", "enabled"), _PLUGIN),
    ]


def next_steps(context: Context) -> list[str]:
    steps = [
        commands_to_try(TITLE, "/recall", "/holdover-learn"),
        "On a chat gateway, memory is only for the user ids in holdover's gateway_users setting.",
    ]
    if (provider := text_at(read_config(_config(context)), "memory", "provider")) not in ("", _PLUGIN):
        steps.append(f"{provider} stays your memory provider. holdover works beside it, through Hermes' hooks.")
    others = [home for home in all_homes(context.environment, context.windows)[1:] if home != folder(context)]
    return steps + [
        f"For the profile {home.name}, install again with HERMES_HOME set to {home}."
        for home in others
        if not (home / "plugins" / _PLUGIN).is_dir()
    ]


def problems(context: Context) -> list[str]:
    path = _config(context)
    config = read_config(path)
    if text_at(config, "memory", "provider") != _PLUGIN:
        if _PLUGIN in _names(config, "plugins", "disabled"):
            return [f"holdover is switched off under plugins.disabled in {path}. Remove that entry."]
        return []
    toolsets = _names(config, "platform_toolsets", "cli")
    has_memory = not toolsets or any(name in ("memory", "all") or name.startswith("hermes-") for name in toolsets)
    if not has_memory or "memory" in _names(config, "agent", "disabled_toolsets"):
        return [f"The memory toolset is off in {path}, which hides holdover's tools. Turn it on with `hermes tools`."]
    return []


def _config(context: Context) -> Path:
    return folder(context) / "config.yaml"


def _names(config: dict[str, Any], section: str, key: str) -> list[str]:
    listed = dict_at(config, section).get(key)
    return [str(each) for each in listed] if isinstance(listed, list) else []


@cache
def _tool_schemas() -> list[dict[str, Any]]:
    """Hermes wants them many times, and at once, so the shim cannot start the server to ask."""
    import asyncio

    from plugin_core.mcp.tools import build_server  # The SDK takes a second to import.

    tools = asyncio.run(build_server(lambda *_, **__: {}, version="").list_tools())
    return [{"name": tool.name, "description": tool.description, "parameters": tool.input_schema} for tool in tools]

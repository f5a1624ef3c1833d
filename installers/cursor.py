"""Cursor: entries in hooks.json and mcp.json, commands and a skill. The IDE and the CLI share them all."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from hosts.shared.reading import dict_at
from hosts.shared.skills import SKILLS, render, render_body
from installers.common import commands_to_try, is_on_path, server_entry
from installers.edits import Edit, File, Item, Member, Required
from installers.protocol import Context
from installers.writer.formats import read_config

NAME = "cursor"
TITLE = "Cursor"

# One name that it does not know makes the CLI discard the whole file. Permission events, such as preToolUse and
# subagentStart, are never used: there the only answer that is sure not to deny the action is one that allows it.
_EVENTS = ("sessionStart", "beforeSubmitPrompt", "preCompact", "stop", "sessionEnd")
# Commands are the user's to type. This is what lets the agent search by itself where no hook's text arrives.
_SKILL = replace(
    next(skill for skill in SKILLS if skill.name == "recall"),
    name="holdover",
    description="Search the user's memory of earlier sessions when they refer to past work, decisions or preferences.",
)


def folder(context: Context) -> Path:
    return context.host_folder or context.user_home / ".cursor"


def detect(context: Context) -> bool:
    return folder(context).is_dir() or is_on_path(context, "cursor", "cursor-agent")


def plan(context: Context) -> list[Edit]:
    home = folder(context)
    # The IDE need not start the server in the project.
    server = server_entry(context, NAME, "--folder", "${workspaceFolder}")
    return [
        Required(home / "hooks.json", ("version",), 1),
        *(Item(home / "hooks.json", ("hooks", event), handler) for event, handler in _handlers(context).items()),
        Member(home / "mcp.json", ("mcpServers", "holdover"), {"type": "stdio", **server}),
        *(File(home / "commands" / f"{skill.name}.md", render_body(skill, substitutes=False)) for skill in SKILLS),
        File(home / "skills" / _SKILL.name / "SKILL.md", render(_SKILL, substitutes=False)),
    ]


def next_steps(context: Context) -> list[str]:
    return [
        "In Cursor's CLI, allow the tools in each project with `agent mcp enable holdover`.",
        commands_to_try(TITLE, "/recall", "/learn"),
        "Cursor does not say whether a hook's text reached the model. To check, run "
        '`holdover remember --pin "The check word is marzipan"` in a project, then ask a new chat there for the word.',
    ]


def problems(context: Context) -> list[str]:
    path = folder(context) / "hooks.json"
    # Cursor adds events faster than we could list them, but none of its names has a capital first or a separator.
    strays = [name for name in dict_at(read_config(path), "hooks") if not (name.isalpha() and name[0].islower())]
    return [f'Cursor has no event "{name}", so its CLI ignores all of {path}. Rename or remove it.' for name in strays]


def _handlers(context: Context) -> dict[str, dict[str, Any]]:
    handler = {"command": _command(context), "timeout": 10}
    handlers = dict.fromkeys(_EVENTS, handler)
    if context.windows:  # A hook costs a second there, and the text that the others bring could not be relied on.
        return handlers
    return handlers | {
        "afterAgentResponse": handler,
        "postToolUse": {**handler, "matcher": "Shell|Read|Write"},
        "postToolUseFailure": {**handler, "matcher": "Shell"},
    }


def _command(context: Context) -> str:
    """On Windows one of Cursor's launchers puts PowerShell's `&` in front, and another does not.

    A quoted program needs exactly one. An unquoted one, with backticks as escapes, runs either way.
    """
    program, *arguments = context.hook_argv(NAME)
    if not context.windows:
        return context.shell_command([program, *arguments])
    return re.sub(r"[^\w:\\/.~-]", r"`\g<0>", program) + context.shell_command(arguments).removeprefix("&")

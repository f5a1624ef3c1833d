"""Gemini CLI: hooks and the server in settings.json, commands, and a policy that allows our tools."""

import json
from pathlib import Path

from hosts.shared.reading import dict_at
from hosts.shared.skills import SKILLS, Skill, render_body
from installers.common import commands_to_try, is_on_path, server_entry
from installers.edits import Edit, File, Item, Member
from installers.protocol import PRE_APPROVED_TOOLS, Context
from installers.writer.formats import read_config

NAME = "gemini"
TITLE = "Gemini CLI"

_EVENTS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "AfterTool": "^(read_file|run_shell_command)$",
    "AfterAgent": "",
    "SessionEnd": "",
}
"""Each with its matcher, if it has one."""
_EVENTS_FOR_CHECKS = {"BeforeTool": "^(run_shell_command|write_file|replace)$", "AfterTool": "^(write_file|replace)$"}
_TIMEOUT_MILLISECONDS = 10_000


def folder(context: Context) -> Path:
    return context.host_folder or context.folder("GEMINI_CLI_HOME", "") / ".gemini"


def detect(context: Context) -> bool:
    """The folder alone would not tell, since Antigravity shares it."""
    return _settings(context).exists() or is_on_path(context, "gemini")


def plan(context: Context) -> list[Edit]:
    rules = (
        f'\n[[rule]]\nmcpName = "holdover"\ntoolName = "{tool}"\ndecision = "allow"\npriority = 100\n'
        for tool in PRE_APPROVED_TOOLS
    )
    return [
        *_hooks(context, context.hook_argv(NAME), _EVENTS),
        *_hooks(context, context.before_tool_argv(NAME), _EVENTS_FOR_CHECKS),
        Member(_settings(context), ("mcpServers", "holdover"), server_entry(context, NAME)),
        File(folder(context) / "policies" / "holdover.toml", "# holdover:policy\n" + "".join(rules)),
        *(File(folder(context) / "commands" / "holdover" / f"{skill.name}.toml", _command(skill)) for skill in SKILLS),
    ]


def next_steps(context: Context) -> list[str]:
    return [
        "Start Gemini CLI in a folder that you trust.",
        commands_to_try(TITLE, "/holdover:recall", "/holdover:learn"),
    ]


def problems(context: Context) -> list[str]:
    path = _settings(context)
    switches = dict_at(read_config(path), "hooksConfig")
    disabled = switches.get("disabled")
    if switches.get("enabled") is False or (isinstance(disabled, list) and "holdover" in disabled):
        return [f"hooksConfig in {path} stops all automatic recall and capture. Switch holdover's hooks on again."]
    return []


def _hooks(context: Context, argv: list[str], events: dict[str, str]) -> list[Item]:
    """Any exit code above 1 blocks the call or the prompt, and that includes the shell's for a missing program."""
    command = context.unfailing_command(argv)
    handler = {"type": "command", "name": "holdover", "command": command, "timeout": _TIMEOUT_MILLISECONDS}
    return [
        Item(_settings(context), ("hooks", event), handler, group="hooks", matcher=matcher)
        for event, matcher in events.items()
    ]


def _settings(context: Context) -> Path:
    return folder(context) / "settings.json"


def _command(skill: Skill) -> str:
    prompt = render_body(skill, substitutes=True).replace("$ARGUMENTS", "{{args}}")
    description = json.dumps(skill.description, ensure_ascii=False)
    return f"# holdover:{skill.name}\ndescription = {description}\nprompt = '''\n{prompt}'''\n"

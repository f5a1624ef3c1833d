"""Codex: entries in hooks.json, one table in config.toml, and skills.

Unlike the marketplace's plugin, these keep their trust through an upgrade: Codex asks again when any file of a plugin
has changed.
"""

import json
from pathlib import Path

from hosts.shared.reading import dict_at, dicts_at
from hosts.shared.skills import SKILLS, Skill, render, skills_beside
from installers.codex_trust import Trust, trust_in
from installers.common import commands_to_try, is_on_path, server_entry
from installers.edits import Edit, File, Item, Member
from installers.protocol import Context
from installers.writer.formats import read_config, read_if_present

NAME = "codex"
TITLE = "Codex"

# Trust covers a handler's exact text, so a change to these timeouts switches holdover off for everyone who upgrades.
# SessionEnd is for a turn that was interrupted or failed, which has no Stop. Codex allows it three seconds at most.
_TIMEOUTS = {
    "SessionStart": 10,
    "UserPromptSubmit": 10,
    "PreToolUse": 10,
    "PostToolUse": 10,
    "SubagentStart": 10,
    "PreCompact": 10,
    "Stop": 10,
    "SessionEnd": 3,
}
_MATCHERS = {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash"}  # Files are read through the shell too.
_SKILLS = skills_beside(*(skill.name for skill in SKILLS))
"""Codex has one list for its own skills, the user's and ours, so ours have a prefix."""
HOW_TO_TRUST = "Start `codex` in a terminal and trust them on the review screen that opens, or under /hooks."
_UNTRUSTED: dict[Trust, str] = {
    "untrusted": "Codex does not run hooks until you trust them, and `codex exec` skips them without a word",
    "modified": "These hooks have changed or moved since you trusted them, so Codex no longer runs them",
    "disabled": "These hooks are switched off in Codex",
}


def folder(context: Context) -> Path:
    return context.host_folder or context.folder("CODEX_HOME", ".codex")


def detect(context: Context) -> bool:
    return folder(context).is_dir() or is_on_path(context, "codex")


def plan(context: Context) -> list[Edit]:
    return [
        *_hooks(context),
        # No approval setting: Codex goes by the tools' annotations, and so asks before those that destroy.
        Member(_config(context), ("mcp_servers", "holdover"), server_entry(context, NAME)),
        *(File(_skill_file(context, skill), render(skill, substitutes=False)) for skill in _SKILLS),
    ]


def next_steps(context: Context) -> list[str]:
    return [commands_to_try(TITLE, "$holdover-recall", "$holdover-learn")]


def problems(context: Context) -> list[str]:
    path, hooks = _config(context), _hooks(context)
    config = read_config(path)
    found = _spoilers(hooks[0].path)
    if dict_at(config, "features").get("hooks") is False:
        found.append(f"hooks = false under [features] in {path} stops all automatic recall and capture. Remove it.")
    if dict_at(config, "mcp_servers", "holdover").get("enabled") is False:
        found.append(f"holdover's tools are switched off in {path}. Remove enabled = false from its table.")
    trust = {hook.keys[-1]: trust_in(hook, config) for hook in hooks}
    for state, consequence in _UNTRUSTED.items():
        if events := [event for event in trust if trust[event] == state]:
            fix = "Switch them on under /hooks." if state == "disabled" else HOW_TO_TRUST
            which = f"holdover's {', '.join(events)}" if len(events) < len(trust) else "all of holdover's"
            found.append(f"{consequence}: {which}. {fix}")
    return found


def _hooks(context: Context) -> list[Item]:
    path = folder(context) / "hooks.json"
    # To respell a command would lose its trust, and `codex exec` would then skip it without a word.
    is_plain = b"-m holdover.hook codex" in (read_if_present(path) or b"")
    hook = context.plain_hook_argv(NAME) if is_plain else context.hook_argv(NAME)

    def command(event: str) -> str:
        return context.shell_command(context.before_tool_argv(NAME) if event == "PreToolUse" else hook)

    return [
        Item(
            path,
            ("hooks", event),
            {"type": "command", "command": command(event), "timeout": timeout},
            group="hooks",
            matcher=_MATCHERS.get(event, ""),
        )
        for event, timeout in _TIMEOUTS.items()
    ]


def _skill_file(context: Context, skill: Skill) -> Path:
    return folder(context) / "skills" / skill.name / "SKILL.md"


def _spoilers(path: Path) -> list[str]:
    """What makes Codex ignore the whole of hooks.json, our entries with it."""
    data = read_config(path)
    found = [f'the key "{key}"' for key in data if key not in ("description", "hooks")]
    events = dict_at(data, "hooks")
    groups = [group for event in events for group in dicts_at(events, event)]
    if any(handler.get("type") == "http" for group in groups for handler in dicts_at(group, "hooks")):
        found.append("a handler of type http")
    if data and not _is_plain_json(path):
        found.append("comments, stray commas or a byte order mark")
    return [f"Codex ignores all of {path}, since it has {each}. Remove that." for each in found]


def _config(context: Context) -> Path:
    return folder(context) / "config.toml"


def _is_plain_json(path: Path) -> bool:
    try:
        json.loads(path.read_text("utf-8"))
    except ValueError:
        return False
    return True

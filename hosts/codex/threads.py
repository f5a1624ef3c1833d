"""Telling a person's threads and words from the ones that Codex makes up."""

import re
from pathlib import Path

from hosts.shared.reading import dict_at, text_at
from hosts.shared.skills import SKILLS
from plugin_core.util.jsonl import Row

MEMORIES_FOLDER = re.compile(r"memories(?:_v\d+)?")
_SKILL_NAMES = "|".join(skill.name for skill in SKILLS)
# A skill that was picked from a menu arrives as a link: [$holdover-recall](path).
# The plugin's are called $holdover:recall, and those that release 0.1 installed $recall.
_OUR_SKILL = re.compile(rf"\s*\[?\$(?:holdover[-:])?({_SKILL_NAMES})(?![\w-])")
_EDITOR_CONTEXT = re.compile(r"\A\s*# (?:Context from my IDE|Files mentioned).*?\n## My request[^\n]*:\s", re.DOTALL)


def is_an_agents_own(meta: Row) -> bool:
    """A subagent's thread, which may begin with a copy of its parent's, or one of Codex's background jobs."""
    return (
        text_at(meta, "thread_source") in ("subagent", "memory_consolidation")
        or not {"subagent", "internal"}.isdisjoint(dict_at(meta, "source"))  # Before there was a thread_source.
        or is_memories_folder(text_at(meta, "cwd"))
    )


def is_memories_folder(cwd: str) -> bool:
    """Where the agent that writes Codex's own memory works. CODEX_HOME is not passed on, but our hooks are in it."""
    folder = Path(cwd)
    is_named_so = bool(MEMORIES_FOLDER.fullmatch(folder.name))
    return is_named_so and (folder.parent.name == ".codex" or (folder.parent / "hooks.json").is_file())


def typed_in(prompt: str) -> str:
    """The editor extension puts the open files and the selection in front of what was typed."""
    return _EDITOR_CONTEXT.sub("", prompt)


def our_command_in(typed: str) -> str:
    return match[1] if (match := _OUR_SKILL.match(typed)) else ""

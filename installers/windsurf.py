"""Windsurf, now Devin Desktop: the server and standing instructions, in whichever of its two folders exist."""

from pathlib import Path

from installers.common import INSTRUCTIONS, application_data, is_on_path, server_entry
from installers.edits import Edit, File, Member
from installers.protocol import Context
from installers.writer.formats import read_if_present

NAME = "windsurf"
TITLE = "Windsurf"


def folder(context: Context) -> Path:
    return (
        context.host_folder
        or (application_data(context) if context.windows else context.user_home / ".config") / "devin"
    )


def detect(context: Context) -> bool:
    return folder(context).is_dir() or _cascade_folder(context).is_dir() or is_on_path(context, "windsurf", "devin")


def plan(context: Context) -> list[Edit]:
    rules = {folder(context): "AGENTS.md", _cascade_folder(context): "memories/global_rules.md"}
    edits: list[Edit] = []
    for place in [place for place in rules if place.is_dir()] or [folder(context)]:
        # An entry with a `type` is rejected.
        edits.append(Member(place / "mcp_config.json", ("mcpServers", "holdover"), server_entry(context, NAME)))
        # There is one file for all rules, the user's too, so ours is only written where they have none.
        if _is_free(place / rules[place]):
            edits.append(File(place / rules[place], INSTRUCTIONS, shared=True))
    return edits


def next_steps(context: Context) -> list[str]:
    return [
        "Restart Windsurf. If you have global rules of your own, add: "
        '"Call holdover\'s recall tool before a task, and its remember tool when I settle something."'
    ]


def problems(context: Context) -> list[str]:
    return []


def _cascade_folder(context: Context) -> Path:
    return context.user_home / ".codeium" / "windsurf"


def _is_free(rules: Path) -> bool:
    return read_if_present(rules) in (None, INSTRUCTIONS.encode())

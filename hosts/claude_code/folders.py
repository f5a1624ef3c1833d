"""Where Claude Code files its sessions, and where each one ran."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.reading import folder_spelled, host_folder, last_rows, text_at
from plugin_core.util.jsonl import MAX_LINE_BYTES, parse_row


def projects_folder(environment: Environment) -> Path:
    return host_folder(environment, "CLAUDE_CONFIG_DIR", ".claude") / "projects"


def working_folder(project: Path) -> str:
    """The folder's name is its working folder with all punctuation lost, so a transcript there is asked first."""
    for path in sorted(project.glob("*.jsonl")):
        # Every sweep asks, so only the first lines are read. One that cannot be opened is reported when it is swept.
        with suppress(OSError), path.open("rb") as file:
            rows = (parse_row(line) or {} for line in iter(partial(file.readline, MAX_LINE_BYTES), b""))
            if cwd := next(filter(None, (text_at(row, "cwd") for row in rows)), ""):
                return cwd
    if not (spelled := re.fullmatch(r"(?:([A-Za-z])-)?-(.+)", project.name)):
        return ""
    root = f"{spelled[1]}:/" if spelled[1] else "/"
    guess = root + spelled[2].replace("--", "/.").replace("-", "/")  # For a folder that is no longer there.
    return str(folder_spelled(spelled[2], Path(root)) or guess)


def folder_and_remote(transcript: Path, cwd: str, before_worktree: str) -> tuple[str, str]:
    """A removed worktree reaches its repository by the folder that it was made from, or by its pull request."""
    folder = cwd or working_folder(transcript.parent)
    if os.path.isdir(folder):
        return folder, ""
    links = (text_at(row, "prUrl") for row in last_rows(transcript, b'"pr-link"') if row.get("type") == "pr-link")
    remotes = (re.match(r"(.+?)/(?:pull|-/merge_requests)/\d", link) for link in links)
    return before_worktree or folder, next((remote[1] for remote in remotes if remote), "")

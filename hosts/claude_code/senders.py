"""Telling a script's or a scheduler's prompt from a person's.

Editors and the desktop app are built on the SDK, so their prompts have the `promptSource` of `claude -p`. The entry
point tells them apart.
"""

from hosts.shared.reading import text_at
from plugin_core.util.jsonl import Row

_HEADLESS = ("sdk-cli", "claude-code-github-action")
_LIBRARIES = ("sdk-ts", "sdk-py")


def is_scripted(row: Row, text: str, *, is_first: bool) -> bool:
    if is_scheduled(row) or is_desktop_task(text):
        return True
    if text_at(row, "origin", "kind") == "human":
        return False
    if not (entry_point := text_at(row, "entrypoint")):
        return row.get("promptSource") == "sdk"
    # Not every front end on a library names the origin. A script seldom sends a second prompt, and a person often does.
    return entry_point in _HEADLESS or (entry_point in _LIBRARIES and is_first)


def is_scheduled(row: Row) -> bool:
    """By `/loop`, or by a job or a wake-up that the agent set."""
    return row.get("turnOrigin") == "scheduled" or "scheduledTaskId" in row


def is_desktop_task(text: str) -> bool:
    """The desktop app sends its scheduled tasks with a person's marks."""
    return text.lstrip().startswith("<scheduled-task ")

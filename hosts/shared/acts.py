"""What adapters need for rules' checks: the edits in a call's arguments, and knowing our own reason when it returns."""

import re
from typing import Any

from hosts.shared.reading import dicts_at, text_at
from plugin_core import envelope
from plugin_core.events import Edit, Session

_PATCH = re.compile(r"^\*\*\* Begin Patch\r?$.*?(?:^\*\*\* End Patch|\Z)", re.MULTILINE | re.DOTALL)
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete|Move) File|Move to): (.+)")
_PATHS = ("file_path", "filePath", "path", "notebook_path")
_NEW_TEXTS = ("content", "file_text", "new_string", "newString", "new_str", "new_source")


def edits_in(session: Session, arguments: dict[str, Any]) -> list[Edit]:
    """For a tool that writes one file. Hosts, and releases of one host, differ only in what they call the arguments."""
    path = next(filter(None, (text_at(arguments, key) for key in _PATHS)), "")
    texts = (text_at(each, key) for each in (arguments, *dicts_at(arguments, "edits")) for key in _NEW_TEXTS)
    return [Edit(session, path, "\n".join(filter(None, texts)))] if path else []


def edits_in_patch(session: Session, patch: str) -> list[Edit]:
    """For the format of OpenAI's `apply_patch`. A file that moves is edited under both of its names."""
    added: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in patch.split("\n"):
        if header := _PATCHED_FILE.match(line):
            for path in header[1].split(" -> "):
                lines = added.setdefault(path.strip(), [])
        elif line.startswith("+"):
            lines.append(line[1:])
    return [Edit(session, path, "\n".join(lines)) for path, lines in added.items()]


def without_patches(command: str) -> str:
    """A patch that is given to the shell may quote any command, and runs none."""
    return _PATCH.sub("", command)


def is_our_reason(prompt: str) -> bool:
    """Some hosts deliver the reason for sending an agent back as if a person had typed it."""
    return bool(prompt.strip()) and not envelope.strip(prompt)

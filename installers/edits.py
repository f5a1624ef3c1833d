"""What an installer asks for, as plain data, and how each kind of edit recognises its own work.

An entry in a shared file is JSON (comments allowed), TOML or YAML according to the file's suffix. Missing files and
containers are created for it. Nothing that is not ours is ever overwritten: the edit is skipped and the user is told.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# What `python -c` is given. `python -m` would first import runpy, which takes longer than the whole hook client.
HOOK = "import holdover.hook as h, sys; h.main(sys.argv[1:])"
BEFORE_TOOL = "import holdover.before_tool as t; t.main()"
_COMMANDS = (r"(-m|import) holdover\.hook\b", r"import holdover\.before_tool\b", r"-m holdover mcp\b")
_MARKER_LINE = re.compile(r"^(?:<!--|//|#) holdover:[\w-]+(?: -->)?\r?$", re.MULTILINE)


@dataclass(frozen=True)
class File:
    """A whole file of ours. Where its format has comments, give it a marker line such as `# holdover:shim`."""

    path: Path
    text: str
    shared: bool = False
    """The host has the user write in this same file. Once they have, it is theirs, marker or not."""


@dataclass(frozen=True)
class Member:
    """The value under `keys`, set if that place is free (missing, null or "") or already ours.

    Keys that the user added to an object of ours survive a reinstall.
    """

    path: Path
    keys: tuple[str, ...]
    value: Any


@dataclass(frozen=True)
class Item:
    """One item of the list under `keys`: replaced where it stands, else appended.

    Some hosts wrap hook handlers in groups, `[{"hooks": [handler]}]`. With `group="hooks"` the value is the handler
    alone, so the user's own handlers in the same group are left be.
    """

    path: Path
    keys: tuple[str, ...]
    value: Any
    group: str = ""
    matcher: str = ""
    """For a group that is made for it: the tools that its handler is called for."""


@dataclass(frozen=True)
class Required:
    """A value that the host demands of the file, such as `"version": 1`. Set if missing, and never ours to remove."""

    path: Path
    keys: tuple[str, ...]
    value: Any


Entry = Member | Item | Required
Edit = File | Entry


def is_our_value(found: Any, planned: Any) -> bool:
    """A value that runs holdover is known by that, whatever its interpreter and options. Any other must be equal."""
    commands = _commands_in(planned)
    return bool(commands & _commands_in(found) if commands else found == planned)


def is_wiring(edit: Edit) -> bool:
    """Whether only an install would have made it. An allow rule, say, is also written when the user approves a tool."""
    return isinstance(edit, File) or bool(_commands_in(edit.value))


def is_our_file(found: str, planned: str) -> bool:
    """A user's own `recall` skill may well mention holdover, so only the marker line counts where we write one."""
    if _MARKER_LINE.search(planned):
        return _MARKER_LINE.search(found) is not None
    return found == planned or "holdover" in found


def _commands_in(value: Any) -> set[str]:
    return {command for command in _COMMANDS if re.search(command, _words(value))}


def _words(value: Any) -> str:
    """Every string in a value, joined so that an argument list reads like a command line."""
    if isinstance(value, dict):
        return _words(list(value.values()))
    if isinstance(value, list):
        return " ".join(map(_words, value))
    return value if isinstance(value, str) else ""

"""Gemini CLI's own memory: a section of GEMINI.md, and a private folder for each project."""

import re
from collections.abc import Iterator
from pathlib import Path

from hosts.gemini.files import root_of
from hosts.protocol import Environment
from hosts.shared.memory_folders import memories_in
from hosts.shared.reading import host_folder, settings_in
from plugin_core.events import BuiltinMemory
from plugin_core.util.files import decode_or_refuse

_SAVED = re.compile(r"^## Gemini Added Memories[^\n]*\n(.*?)(?=^#{1,2} |\Z)", re.MULTILINE | re.DOTALL)
_POINT = re.compile(r"^[-*] +", re.MULTILINE)


def memories(environment: Environment) -> Iterator[BuiltinMemory]:
    home = host_folder(environment, "GEMINI_CLI_HOME", "") / ".gemini"
    # The rest of the file is the person's instructions to Gemini alone.
    for path in filter(Path.is_file, (home / name for name in _context_files(home / "settings.json"))):
        saved = "\n".join(_SAVED.findall(decode_or_refuse(path.read_bytes(), path)))
        for text in list(filter(None, map(str.strip, _POINT.split(saved)))) or [""]:
            yield BuiltinMemory(str(path), text, time=path.stat().st_mtime)
    folders = sorted(home.glob("tmp/*/memory"))
    yield from memories_in({folder: root_of(folder.parent) or str(folder.parent) for folder in folders})


def _context_files(settings: Path) -> list[str]:
    context = settings_in(settings).get("context")
    named = context.get("fileName") if isinstance(context, dict) else None
    names = [name for name in (named if isinstance(named, list) else [named]) if isinstance(name, str)]
    return list(dict.fromkeys(["GEMINI.md", *names]))

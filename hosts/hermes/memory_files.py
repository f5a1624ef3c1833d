"""Hermes' own memory: two short files of entries, which hold in every project."""

import re
from collections.abc import Iterator

from hosts.hermes.profiles import all_homes
from hosts.protocol import Environment
from plugin_core.events import BuiltinMemory
from plugin_core.util.files import decode_or_refuse

_KINDS = {"MEMORY.md": "fact", "USER.md": "preference"}
_SEPARATOR = re.compile(r"^§[ \t\r]*$", re.MULTILINE)


def memories(environment: Environment) -> Iterator[BuiltinMemory]:
    for home in all_homes(environment):
        for name, kind in _KINDS.items():
            path = home / "memories" / name
            if not path.is_file():
                continue
            entries = map(str.strip, _SEPARATOR.split(decode_or_refuse(path.read_bytes(), path)))
            for text in list(filter(None, entries)) or [""]:
                yield BuiltinMemory(str(path), text, kind, time=path.stat().st_mtime)

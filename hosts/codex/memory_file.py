"""Codex's own memory: one MEMORY.md for all projects, in task groups that each name their folder.

Its second version has a folder of its own, and may keep only a summary there.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from hosts.codex.files import codex_home
from hosts.codex.threads import MEMORIES_FOLDER
from hosts.protocol import Environment
from plugin_core.events import BuiltinMemory
from plugin_core.util.files import decode_or_refuse

_GROUP = re.compile(r"^(?=# Task Group)", re.MULTILINE)
_SECTION = re.compile(r"^(?=#{1,2} )", re.MULTILINE)
_POINT = re.compile(r"^[-*] +|\n\n(?=\S)(?![-*] )", re.MULTILINE)
_FOLDER = re.compile(r"^applies_to:.*?cwd=`?((?:/|[A-Za-z]:\\).*?)(?:[;,`\n]| and |$)", re.MULTILINE)
_NOT_KNOWLEDGE = re.compile(r"^(?:#+ |scope:|applies_to:).*| ?\[Task \d+\]", re.MULTILINE)
_LISTS_SOURCES = re.compile(r"## Task \d|## What's in Memory|v\d+\s*\Z")


def memories(environment: Environment) -> Iterator[BuiltinMemory]:
    seen: set[tuple[str, str]] = set()  # A later version begins with what the earlier one knew.
    for folder in sorted(codex_home(environment).glob("memories*")):
        paths = (folder / name for name in ("MEMORY.md", "memory_summary.md"))  # The second repeats the first.
        if MEMORIES_FOLDER.fullmatch(folder.name) and (path := next(filter(Path.is_file, paths), None)):
            found = [memory for memory in _memories_in(path) if (memory.text, memory.cwd) not in seen]
            seen |= {(memory.text, memory.cwd) for memory in found}
            yield from found or [BuiltinMemory(str(path), "")]


def _memories_in(path: Path) -> Iterator[BuiltinMemory]:
    time = path.stat().st_mtime
    for group in _GROUP.split(decode_or_refuse(path.read_bytes(), path)):
        subject, cwd = "", ""
        if group.startswith("# Task Group"):
            subject = group.partition("\n")[0].partition(":")[2].strip()
            # With no folder it is still about some one project, so it must not be offered in all of them.
            cwd = folder[1].strip() if (folder := _FOLDER.search(group)) else str(path.parent)
        for heading, point in _points(group):
            kind = "preference" if "preference" in heading.lower() else "fact"
            yield BuiltinMemory(str(path), f"{point} ({subject})" if subject else point, kind, cwd, time)


def _points(group: str) -> Iterator[tuple[str, str]]:
    """Each bullet or paragraph, with its heading. Codex often rewrites the file, and most points outlast that."""
    for section in _SECTION.split(group):
        if not _LISTS_SOURCES.match(section):
            heading = section.partition("\n")[0] if section.startswith("#") else ""
            points = (point.strip() for point in _POINT.split(_NOT_KNOWLEDGE.sub("", section)))
            yield from ((heading, point) for point in points if point)

"""Where Claude Code keeps its own memory: beside a project's sessions, or where `autoMemoryDirectory` says."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hosts.claude_code.folders import projects_folder, working_folder
from hosts.protocol import Environment
from hosts.shared.memory_folders import memories_in
from hosts.shared.reading import object_in, text_at
from plugin_core.events import BuiltinMemory
from plugin_core.projects import top_of


def memories(environment: Environment) -> Iterator[BuiltinMemory]:
    projects, folders = projects_folder(environment), {}
    if everywhere := _moved_by(projects.parent / "settings.json"):
        folders[everywhere] = ""
    for project in sorted(filter(Path.is_dir, projects.glob("*"))):
        cwd = working_folder(project)
        folders[project / "memory"] = cwd or str(project)
        for root in (Path(cwd), top_of(Path(cwd)) or Path(cwd)) if os.path.isabs(cwd) else ():
            own, shared = (_moved_by(root / ".claude" / name) for name in ("settings.local.json", "settings.json"))
            # A repository's checked-in settings could name any folder of this person's, and have it copied.
            is_memory = shared and ((shared / "MEMORY.md").is_file() or shared.resolve().is_relative_to(root.resolve()))
            if moved := own or (shared if is_memory else None):
                folders.setdefault(moved, cwd)
    return memories_in(folders)


def _moved_by(settings: Path) -> Path | None:
    """Claude Code takes only a whole path, or one from the home folder."""
    with suppress(OSError):
        named = os.path.expanduser(text_at(object_in(settings.read_bytes()), "autoMemoryDirectory"))
        return Path(named) if os.path.isabs(named) and "\0" not in named else None
    return None

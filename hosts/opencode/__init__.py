"""OpenCode 1.x and 2.x: two programs with one name, one config folder and one database."""

from hosts.opencode.hooks import parse, render
from hosts.opencode.sessions import NAME, transcripts
from hosts.opencode.transcript import read
from hosts.shared.reading import no_entries as entries_for
from hosts.shared.reading import no_memories as memories

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("opencode",)
INSTRUCTION_FILES: tuple[str, ...] = ("AGENTS.md|CLAUDE.md",)

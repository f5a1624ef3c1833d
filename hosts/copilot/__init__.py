"""Copilot CLI, and VS Code's Copilot harness."""

from hosts.copilot.hooks import parse, render
from hosts.copilot.transcript import NAME, read, transcripts
from hosts.shared.reading import no_entries as entries_for
from hosts.shared.reading import no_memories as memories

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ()
INSTRUCTION_FILES: tuple[str, ...] = ("AGENTS.md", ".github/copilot-instructions.md")

"""Codex."""

from hosts.codex.hooks import entries_for, parse, render
from hosts.codex.memory_file import memories
from hosts.codex.transcript import NAME, read, transcripts

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("codex",)
INSTRUCTION_FILES: tuple[str, ...] = ("AGENTS.override.md|AGENTS.md",)

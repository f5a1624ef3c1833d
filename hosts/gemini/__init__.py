"""Gemini CLI."""

from hosts.gemini.hooks import parse, render
from hosts.gemini.memory_files import memories
from hosts.gemini.transcript import NAME, read, transcripts
from hosts.shared.reading import no_entries as entries_for

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("gemini",)
INSTRUCTION_FILES: tuple[str, ...] = ("GEMINI.md",)

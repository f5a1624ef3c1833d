"""Hermes Agent."""

from hosts.hermes.hooks import parse, render
from hosts.hermes.memory_files import memories
from hosts.hermes.transcript import NAME, read, transcripts
from hosts.shared.reading import no_entries as entries_for

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("hermes", "chat")
INSTRUCTION_FILES: tuple[str, ...] = (".hermes.md|HERMES.md|AGENTS.md|CLAUDE.md|.cursorrules",)

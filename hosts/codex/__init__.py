"""Codex."""

from hosts.codex.hooks import entries_for, parse, render
from hosts.codex.memory_file import memories
from hosts.codex.transcript import NAME, read, transcripts

__all__ = ["NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("codex",)

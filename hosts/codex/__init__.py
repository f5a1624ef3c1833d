"""Codex."""

from hosts.codex.hooks import parse, render
from hosts.codex.memory_file import memories
from hosts.codex.transcript import NAME, read, transcripts

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

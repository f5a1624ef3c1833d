"""Cursor: its IDE and its CLI. Written from documented payloads and formats, and never run against Cursor itself."""

from hosts.cursor.hooks import entries_for, parse, render
from hosts.cursor.places import NAME
from hosts.cursor.stores import read, transcripts
from hosts.shared.reading import no_memories as memories

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("cursor-agent",)
INSTRUCTION_FILES: tuple[str, ...] = ("AGENTS.md",)

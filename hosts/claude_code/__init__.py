"""Claude Code."""

from hosts.claude_code.hooks import entries_for, parse, render
from hosts.claude_code.memory_files import memories
from hosts.claude_code.transcript import NAME, read, transcripts

__all__ = ["NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("claude",)

"""Claude Code."""

from hosts.claude_code.hooks import entries_for, parse, render
from hosts.claude_code.memory_files import memories
from hosts.claude_code.transcript import NAME, read, transcripts

__all__ = ["INSTRUCTION_FILES", "NAME", "PROGRAM", "entries_for", "memories", "parse", "read", "render", "transcripts"]
PROGRAM: tuple[str, ...] = ("claude",)
INSTRUCTION_FILES: tuple[str, ...] = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")

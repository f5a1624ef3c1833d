"""Claude Code."""

from hosts.claude_code.hooks import parse, render
from hosts.claude_code.memory_files import memories
from hosts.claude_code.transcript import NAME, read, transcripts

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

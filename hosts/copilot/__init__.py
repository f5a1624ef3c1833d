"""Copilot CLI, and VS Code's Copilot harness."""

from hosts.copilot.hooks import parse, render
from hosts.copilot.transcript import NAME, read, transcripts
from hosts.shared.reading import no_memories as memories

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

"""Antigravity."""

from hosts.antigravity.hooks import parse, render
from hosts.antigravity.transcript import NAME, read, transcripts
from hosts.shared.reading import no_memories as memories

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

"""Gemini CLI."""

from hosts.gemini.hooks import parse, render
from hosts.gemini.transcript import NAME, read, transcripts
from hosts.shared.reading import no_memories as memories

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

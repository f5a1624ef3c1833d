"""Hermes Agent."""

from hosts.hermes.hooks import parse, render
from hosts.hermes.memory_files import memories
from hosts.hermes.transcript import NAME, read, transcripts

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

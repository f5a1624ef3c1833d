"""OpenCode 1.x and 2.x: two programs with one name, one config folder and one database."""

from collections.abc import Iterator

from hosts.opencode.hooks import parse, render
from hosts.opencode.sessions import NAME, transcripts
from hosts.opencode.transcript import read
from hosts.protocol import Environment
from plugin_core.lifecycle.events import BuiltinMemory

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]


def memories(environment: Environment) -> Iterator[BuiltinMemory]:
    """OpenCode has no memory of its own."""
    return iter(())

"""The hosts that can stand in for a language model, as in `llm = "host:codex"`."""

import os
import tempfile
from functools import partial
from pathlib import Path

from hosts import claude_code, codex
from hosts.claude_code import headless as headless_claude_code
from hosts.codex import headless as headless_codex
from hosts.shared import programs
from plugin_core.home import Home
from plugin_core.network.llm import Agent, Reply
from plugin_core.settings import Settings

SECONDS = 240.0
_HOSTS = {
    claude_code.NAME: (claude_code.PROGRAM[0], headless_claude_code.ask),
    codex.NAME: (codex.PROGRAM[0], headless_codex.ask),
}


def agents(home: Home) -> dict[str, Agent]:
    return {host: partial(_ask, home, host) for host in _HOSTS}


def note_location(home: Home, settings: Settings) -> None:
    """Call this from a process that may have the person's PATH. A worker that a scheduler started has not."""
    for host, (name, _) in _HOSTS.items():
        if settings.llm.split(":")[:2] == ["host", host]:
            programs.note_location(name, os.environ, _record(home, name))


def _ask(home: Home, host: str, instructions: str, text: str, model: str) -> Reply:
    name, ask = _HOSTS[host]
    programs.note_location(name, os.environ, _record(home, name))
    with tempfile.TemporaryDirectory(prefix="holdover-", ignore_cleanup_errors=True) as folder:
        program = programs.locate(name, os.environ, _record(home, name), Path(folder), SECONDS)
        return ask(program, instructions, text, model)


def _record(home: Home, name: str) -> Path:
    return home.root / f"{name}.path"

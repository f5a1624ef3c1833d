"""Codex's hook payloads."""

from dataclasses import replace
from pathlib import Path

from hosts.codex.files import thread_of
from hosts.codex.threads import is_memories_folder, is_our_command, typed_in
from hosts.codex.transcript import NAME, inheritance
from hosts.protocol import Payload
from hosts.shared.reading import additional_context, required, text_at
from plugin_core import envelope
from plugin_core.events import Event, Moment, Transcript
from plugin_core.settings import Settings

MAX_OUTPUT_BYTES = 9_900
"""Above 10,000, Codex cuts out the middle and saves the whole text in a temporary file."""


def parse(payload: Payload, settings: Settings) -> Event | None:
    name, session = required(payload, "hook_event_name"), required(payload, "session_id")
    path, cwd = text_at(payload, "transcript_path"), text_at(payload, "cwd")
    is_subagent = payload.get("agent_id") or thread_of(Path(path)) not in ("", session)
    # Were we to talk to the agent that writes Codex's own memory, the two memories would feed each other.
    if is_subagent or is_memories_folder(cwd):
        return None
    # An --ephemeral run has no transcript. It asked to leave no trace, so it gets recall and no capture.
    idle = Event(Moment.IDLE, NAME, session, cwd, Transcript(NAME, session, Path(path)) if path else None)
    match name, text_at(payload, "source"):
        case "SessionStart", "compact":
            return replace(idle, moment=Moment.COMPACTED)
        case "SessionStart", "fork":
            return replace(idle, moment=Moment.FORK, unflushed=lambda cursor: inheritance(Path(path)).entries)
        case "SessionStart", _:
            return replace(idle, moment=Moment.START)
        case "UserPromptSubmit", _:
            typed = typed_in(text_at(payload, "prompt"))
            return replace(idle, moment=Moment.PROMPT, prompt="" if is_our_command(typed) else typed)
        case "PreCompact", _:
            return replace(idle, moment=Moment.COMPACTING)
        case "Stop" | "PostCompact" | "SessionEnd", _:
            return idle
    return None


def render(payload: Payload, text: str, settings: Settings) -> str:
    return additional_context(payload, envelope.shorten(text, MAX_OUTPUT_BYTES, "utf-8"))

"""Codex's hook payloads."""

from pathlib import Path

from hosts.codex.files import thread_of
from hosts.codex.threads import is_memories_folder, is_our_command, typed_in
from hosts.codex.transcript import NAME, inheritance
from hosts.protocol import Payload
from hosts.shared.reading import additional_context, required, text_at
from plugin_core import envelope
from plugin_core.events import (
    Answer,
    Compacted,
    Compacting,
    Cursor,
    Entry,
    Event,
    Fork,
    Idle,
    Prompt,
    Said,
    Session,
    Start,
    Transcript,
)
from plugin_core.settings import Settings

MAX_OUTPUT_BYTES = 9_900
"""Above 10,000, Codex cuts out the middle and saves the whole text in a temporary file."""
_STARTS: dict[str, type[Event]] = {"compact": Compacted, "fork": Fork}


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name, id = required(payload, "hook_event_name"), required(payload, "session_id")
    path, cwd = text_at(payload, "transcript_path"), text_at(payload, "cwd")
    is_subagent = payload.get("agent_id") or thread_of(Path(path)) not in ("", id)
    # Were we to talk to the agent that writes Codex's own memory, the two memories would feed each other.
    if is_subagent or is_memories_folder(cwd):
        return []
    # An --ephemeral run has no transcript. It asked to leave no trace, so it gets recall and no capture.
    session = Session(NAME, id, cwd, Transcript(NAME, id, Path(path)) if path else None)
    match name:
        case "SessionStart":
            return [_STARTS.get(text_at(payload, "source"), Start)(session)]
        case "UserPromptSubmit":
            typed = typed_in(text_at(payload, "prompt"))
            return [Prompt(session, "" if is_our_command(typed) else typed)]
        case "PreCompact":
            return [Compacting(session)]
    return [Idle(session)] if name in ("Stop", "PostCompact", "SessionEnd") else []


def entries_for(event: Said | Fork, cursor: Cursor) -> list[Entry]:
    """A fork's file does not copy what it inherits."""
    return inheritance(event.session.transcript.path).entries if event.session.transcript else []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    return additional_context(payload, Answer(envelope.shorten(answer.text, MAX_OUTPUT_BYTES, "utf-8"), answer.notice))

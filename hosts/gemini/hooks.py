"""Gemini CLI's hook payloads."""

from dataclasses import replace
from pathlib import Path

from hosts.gemini.transcript import NAME, last_compaction, typed_in
from hosts.protocol import Payload
from hosts.shared.reading import additional_context, required, text_at
from plugin_core.events import Event, Moment, Transcript
from plugin_core.settings import Settings


def parse(payload: Payload, settings: Settings) -> Event | None:
    name, session = required(payload, "hook_event_name"), required(payload, "session_id")
    path = text_at(payload, "transcript_path")
    transcript = Transcript(NAME, session, Path(path)) if path else None
    idle = Event(Moment.IDLE, NAME, session, text_at(payload, "cwd"), transcript)
    match name:
        case "SessionStart":
            # Headless, text given here is put in front of the prompt. That stops a slash command from expanding, and
            # a resume drops the whole message. So the brief waits for the first prompt, and this warms the worker.
            return replace(idle, transcript=None)  # On resume it names a file that is never written.
        case "BeforeAgent":
            # PreCompress fires before every model call, compaction or not. Only the transcript tells.
            compacted_at = last_compaction(Path(path)) if path else 0.0
            prompt = typed_in(text_at(payload, "prompt"))
            return replace(idle, moment=Moment.PROMPT, prompt=prompt, opens=True, compacted_at=compacted_at)
        case "AfterAgent" | "SessionEnd":
            return idle
    return None


def render(payload: Payload, text: str, settings: Settings) -> str:
    return additional_context(payload, text)

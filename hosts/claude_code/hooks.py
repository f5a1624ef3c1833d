"""Claude Code's hook payloads."""

from dataclasses import replace
from pathlib import Path

from hosts.claude_code.transcript import NAME, SUMMARY_TURN, is_our_command, is_typed, summary_in, unflushed_reply
from hosts.protocol import Payload
from hosts.shared.reading import additional_context, required, text_at
from plugin_core.events import Entry, Event, Moment, Transcript
from plugin_core.settings import Settings

_STARTS = {"compact": Moment.COMPACTED, "fork": Moment.FORK}


def parse(payload: Payload, settings: Settings) -> Event | None:
    name, session = required(payload, "hook_event_name"), required(payload, "session_id")
    if payload.get("agent_id"):  # A subagent.
        return None
    path, turn = text_at(payload, "transcript_path"), text_at(payload, "prompt_id")
    transcript = Transcript(NAME, session, Path(path)) if path else None
    idle = Event(Moment.IDLE, NAME, session, text_at(payload, "cwd"), transcript)
    match name:
        case "SessionStart":
            return replace(idle, moment=_STARTS.get(text_at(payload, "source"), Moment.START))
        case "UserPromptSubmit":
            # A finished background task arrives as a prompt too, with no field to tell it by.
            prompt = text_at(payload, "prompt")
            # Our own commands search for themselves, but they still show which session the user is in.
            searched = "" if is_our_command(prompt) else prompt
            return replace(idle, moment=Moment.PROMPT, prompt=searched) if is_typed(prompt) else None
        case "PreCompact":
            return replace(idle, moment=Moment.COMPACTING)
        case "PostCompact":
            summary = summary_in(text_at(payload, "compact_summary"))
            return replace(idle, entries=(Entry(SUMMARY_TURN, "summary", summary),))
        case "Stop":
            reply = text_at(payload, "last_assistant_message")
            return replace(idle, unflushed=lambda cursor: unflushed_reply(reply, turn, session, cursor))
        case "SessionEnd" | "Notification":
            return idle
    return None


def render(payload: Payload, text: str, settings: Settings) -> str:
    return additional_context(payload, text)

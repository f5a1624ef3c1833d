"""Gemini CLI's hook payloads."""

from dataclasses import replace
from pathlib import Path

from hosts.gemini.messages import our_command_in, typed_in
from hosts.gemini.tool_calls import outcome_of_command
from hosts.gemini.transcript import NAME, last_compaction
from hosts.protocol import Payload
from hosts.shared.acts import edits_in, is_our_reason
from hosts.shared.reading import additional_context, dict_at, required, text_at
from plugin_core.events import (
    Act,
    Answer,
    CommandFailed,
    Compacted,
    Event,
    FileRead,
    Finish,
    Idle,
    Prompt,
    Run,
    Session,
    Start,
    Transcript,
)
from plugin_core.settings import Settings


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name, id = required(payload, "hook_event_name"), required(payload, "session_id")
    path = text_at(payload, "transcript_path")
    session = Session(NAME, id, text_at(payload, "cwd"), Transcript(NAME, id, Path(path)) if path else None)
    match name:
        case "SessionStart":
            # Headless, text given here is put in front of the prompt. That stops a slash command from expanding, and
            # a resume drops the whole message. So the brief waits for the first prompt, and this warms the worker.
            return [Idle(replace(session, transcript=None))]  # On resume it names a file that is never written.
        case "BeforeAgent" if not is_our_reason(text_at(payload, "prompt")):
            # PreCompress fires before every model call, compaction or not. Only the transcript tells.
            compacted = Compacted(session, after=last_compaction(Path(path)) if path else 0.0)
            prompt = text_at(payload, "prompt")
            return [Start(session), compacted, Prompt(session, typed_in(prompt), command=our_command_in(prompt))]
        case "BeforeTool":  # Text from here is dropped, unless it is the reason for a denial.
            return [replace(act, can_remind=False) for act in _acts(payload, replace(session, transcript=None))]
        case "AfterTool" if not dict_at(payload, "tool_response").get("error"):  # Then our text would be dropped.
            session = replace(session, transcript=None)
            return _after_tool(payload, session) or [replace(act, can_stop=False) for act in _acts(payload, session)]
        case "AfterAgent" if not payload.get("stop_hook_active"):
            return [Idle(session), Finish(session)]
    return [Idle(session)] if name in ("AfterAgent", "SessionEnd") else []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    return additional_context(payload, answer)


def _acts(payload: Payload, session: Session) -> list[Act]:
    match payload.get("tool_name"):
        case "run_shell_command":
            return [Run(session, text_at(payload, "tool_input", "command"))]
        case "write_file" | "replace":
            return [*edits_in(session, dict_at(payload, "tool_input"))]
    return []


def _after_tool(payload: Payload, session: Session) -> list[Event]:
    match payload.get("tool_name"):
        case "read_file" if path := text_at(payload, "tool_input", "file_path"):
            return [FileRead(session, path)]
        case "run_shell_command":
            code, output = outcome_of_command(text_at(payload, "tool_response", "llmContent"))
            return [CommandFailed(session, text_at(payload, "tool_input", "command"), output)] if code else []
    return []

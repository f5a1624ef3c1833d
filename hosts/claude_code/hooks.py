"""Claude Code's hook payloads."""

from dataclasses import replace
from pathlib import Path

from hosts.claude_code.observers import is_observers_folder, is_observers_prompt
from hosts.claude_code.rows import is_typed, without_additions
from hosts.claude_code.senders import is_desktop_task
from hosts.claude_code.tool_calls import FAILURE
from hosts.claude_code.transcript import NAME, SUMMARY_TURN, is_our_command, summary_in, unflushed_reply
from hosts.protocol import Payload
from hosts.shared.acts import edits_in
from hosts.shared.reading import additional_context, dict_at, required, text_at
from hosts.shared.skills import skill_called
from plugin_core.envelope import shorten
from plugin_core.events import (
    Answer,
    CommandFailed,
    Compacted,
    Compacting,
    Cursor,
    Entry,
    Event,
    FileRead,
    Finish,
    Fork,
    Idle,
    Prompt,
    Run,
    Said,
    Searched,
    Session,
    Start,
    SubagentStart,
    Transcript,
)
from plugin_core.settings import Settings

MAX_OUTPUT_BYTES = 2 * 9_900
"""Above 10,000 characters, the model gets only a preview. A checkpoint and a recall together can be longer."""
_STARTS: dict[str, type[Event]] = {"compact": Compacted, "fork": Fork}


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name, id = required(payload, "hook_event_name"), required(payload, "session_id")
    if is_observers_folder(text_at(payload, "cwd")) or is_observers_prompt(text_at(payload, "prompt")):
        return []
    subagent = text_at(payload, "agent_id")
    if subagent or name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        return _mid_turn(name, payload, Session(NAME, id, text_at(payload, "cwd"), subagent=subagent))
    path = text_at(payload, "transcript_path")
    session = Session(NAME, id, text_at(payload, "cwd"), Transcript(NAME, id, Path(path)) if path else None)
    match name:
        case "SessionStart":
            return [_STARTS.get(text_at(payload, "source"), Start)(session)]
        # A finished background task arrives as a prompt too, with no field to tell it by.
        case "UserPromptSubmit" if is_typed(prompt := text_at(payload, "prompt")):
            if is_our_command(prompt):  # They search for themselves, but still show which session the user is in.
                return [Prompt(session, command=skill_called(prompt))]
            return [Prompt(session, prompt, is_scripted=is_desktop_task(prompt))]
        case "PreCompact":
            return [Compacting(session)]
        case "PostCompact":
            return [Said(session, "summary", summary_in(text_at(payload, "compact_summary"))), Idle(session)]
        case "Stop":
            reply, turn = text_at(payload, "last_assistant_message"), text_at(payload, "prompt_id")
            finish = [] if payload.get("stop_hook_active") else [Finish(session)]
            return [Said(session, "assistant", reply, turn), Idle(session), *finish]
        case "SessionEnd" | "Notification":
            return [Idle(session)]
    return []


def entries_for(event: Said | Fork, cursor: Cursor) -> list[Entry]:
    if cursor.get("observer"):
        return []
    match event:
        case Said(role="summary"):
            return [Entry(SUMMARY_TURN, "summary", event.text)]
        case Said():
            return unflushed_reply(event.text, event.turn, event.session.id, cursor)
    return []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    return additional_context(payload, replace(answer, text=shorten(answer.text, MAX_OUTPUT_BYTES, "utf-16-le")))


def _mid_turn(name: str, payload: Payload, session: Session) -> list[Event]:
    """A subagent's other events are none of our business."""
    match name, payload.get("tool_name"):
        case "SubagentStart", _:
            return [SubagentStart(session)]
        case "PreToolUse", "Bash" | "PowerShell":
            return [Run(session, text_at(payload, "tool_input", "command"))]
        case "PreToolUse", "Edit" | "MultiEdit" | "Write" | "NotebookEdit":
            return [*edits_in(session, dict_at(payload, "tool_input"))]
        case "PostToolUse", "Read" if path := text_at(payload, "tool_input", "file_path"):
            return [FileRead(session, path)]
        case "PostToolUse", "Grep" | "Glob" if pattern := text_at(payload, "tool_input", "pattern"):
            return [Searched(session, pattern)]
        case "PostToolUseFailure", "Bash" | "PowerShell" if not payload.get("is_interrupt"):
            failed, command = FAILURE.match(text_at(payload, "error")), text_at(payload, "tool_input", "command")
            return [CommandFailed(session, command, without_additions(failed[2]).strip())] if failed and command else []
    return []

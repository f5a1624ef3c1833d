"""Cursor's hook payloads, in the IDE and the CLI."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from hosts.cursor import json_lines
from hosts.cursor.conversation import (
    failed_command,
    is_our_command,
    successful_command,
    unflushed_prompt,
    unflushed_reply,
)
from hosts.cursor.places import NAME, is_on_windows, native_path, repaired
from hosts.protocol import Payload
from hosts.shared.acts import edits_in, is_our_reason
from hosts.shared.reading import dict_at, object_in, required, text_at
from hosts.shared.skills import skill_called
from plugin_core import envelope
from plugin_core.events import (
    Answer,
    CommandFailed,
    Compacting,
    ContextLost,
    Cursor,
    Entry,
    Event,
    FileRead,
    Finish,
    Fork,
    Idle,
    OwnCommand,
    Prompt,
    Run,
    Said,
    Session,
    Start,
    Transcript,
)
from plugin_core.settings import Settings

MAX_OUTPUT_BYTES = 2 * 9_000
"""Cursor counts UTF-16 units. At 10,000 the CLI drops the whole text, and the IDE moves it to a file."""

_FIRST_TO_DELIVER_AT_START = (3, 20)
_FIRST_OF_THE_CLI = (2000, 0)  # Its versions are dates.
_EXIT_CODE = re.compile(r"\bexit(?:ed with)? code:? (-?[1-9]\d{0,9})", re.IGNORECASE)


@dataclass(frozen=True)
class _Failed(Said):
    """A command that ran and failed. Where Cursor gives no exit code, 1 stands for it."""

    exit_code: int = 1
    output: str = ""


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name, id = required(payload, "hook_event_name"), required(payload, "conversation_id")
    root, path, prompt = workspace_root(payload), text_at(payload, "transcript_path"), text_at(payload, "prompt")
    # On Windows a payload's text may be damaged beyond repair, so only the transcript's is captured.
    sound = not is_on_windows(root)
    if not sound:
        path, prompt = native_path(repaired(path)), repaired(prompt)
    if Path(path).parent.name == "subagents":
        return []
    session = Session(NAME, id, root, _transcript(id, path))
    match name:
        case "sessionStart":
            # Where the brief would be dropped, it is kept for the first prompt.
            return [Start(session) if _version(payload) >= _FIRST_TO_DELIVER_AT_START else Idle(session)]
        case "beforeSubmitPrompt" if is_our_command(prompt):
            return [Start(session), OwnCommand(session, command=skill_called(prompt))]
        case "beforeSubmitPrompt" if not is_our_reason(prompt):
            # sessionStart is not awaited, and does not fire when the CLI resumes a chat.
            return [Start(session), *([Said(session, "user", prompt)] if sound else []), Prompt(session, prompt)]
        case "afterAgentResponse" if sound:
            reply = text_at(payload, "text")
            if known := session.transcript:
                session = replace(session, transcript=json_lines.JustAnswered(NAME, id, known.path, reply.strip()))
            return [Said(session, "assistant", reply), Idle(session)]
        case "postToolUse" if sound and (command := _command_that_worked(payload)):
            return [Said(session, "command", command), Idle(session), Run(session, command, can_stop=False)]
        case "postToolUse" if sound and payload.get("tool_name") == "Write":
            edits = edits_in(replace(session, transcript=None), dict_at(payload, "tool_input"))
            return [replace(edit, can_stop=False) for edit in edits]
        case "postToolUse" if sound and payload.get("tool_name") == "Read":
            file = text_at(payload, "tool_input", "file_path") or text_at(payload, "tool_input", "path")
            return [FileRead(session, file)] if file else []
        case "postToolUseFailure" if sound and (failure := _failure(session, payload)):
            return [failure, Idle(session), CommandFailed(session, failure.text, failure.output)]
        case "stop" if sound and payload.get("status") == "completed" and payload.get("loop_count") == 0:
            return [Idle(session), Finish(session)]
        case "preCompact":  # Nothing fires afterwards, so the checkpoint goes with the next prompt.
            return [Compacting(session)]
        case "sessionEnd" if _version(payload) >= _FIRST_OF_THE_CLI:  # A resumed chat comes without our text.
            return [Idle(session), ContextLost(session)]
    return [Idle(session)] if name in ("stop", "sessionEnd") else []


def entries_for(event: Said | Fork, cursor: Cursor) -> list[Entry]:
    if isinstance(event, _Failed):
        return failed_command(event.session.id, event.text, event.exit_code, event.output, cursor)
    namers = {"user": unflushed_prompt, "assistant": unflushed_reply, "command": successful_command}
    return namers[event.role](event.session.id, event.text, cursor) if isinstance(event, Said) else []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    """Always one object, since the CLI logs silence as a failure, and in ASCII, for Windows' sake."""
    output: Payload = {"continue": True} if payload.get("hook_event_name") == "beforeSubmitPrompt" else {}
    if answer.text:
        key = "followup_message" if answer.stops else "additional_context"
        output[key] = envelope.shorten(answer.text, MAX_OUTPUT_BYTES, "utf-16-le")
    return json.dumps(output)


def workspace_root(payload: Payload) -> str:
    """Empty when no folder is open. The hook's own working folder is never the project."""
    match payload.get("workspace_roots"):
        case [str(root), *_]:
            return native_path(repaired(root)) if is_on_windows(root) else root
    return ""


def _transcript(session: str, path: str) -> Transcript | None:
    """The path is missing until the first turn has ended, and in some builds of the CLI always."""
    if path.endswith(".jsonl"):
        return Transcript(NAME, session, Path(path))
    return next(json_lines.transcripts(os.environ, session), None) if re.fullmatch(r"[\w-]+", session) else None


def _command_that_worked(payload: Payload) -> str:
    result = dict_at(payload, "tool_output") or object_in(text_at(payload, "tool_output"))
    worked = payload.get("tool_name") == "Shell" and result.get("exitCode") == 0
    return text_at(payload, "tool_input", "command") if worked else ""


def _failure(session: Session, payload: Payload) -> _Failed | None:
    """The same event reports a command that was refused or interrupted."""
    command, output = text_at(payload, "tool_input", "command"), text_at(payload, "error_message")
    was_stopped = payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied"
    if payload.get("tool_name") != "Shell" or not command or was_stopped:
        return None
    stated = _EXIT_CODE.search(output)
    return _Failed(session, "command", command, exit_code=int(stated[1]) if stated else 1, output=output)


def _version(payload: Payload) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,6}", text_at(payload, "cursor_version"))[:2]))

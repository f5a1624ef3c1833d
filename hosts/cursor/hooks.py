"""Cursor's hook payloads, in the IDE and the CLI."""

import json
import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from hosts.cursor import json_lines
from hosts.cursor.conversation import is_our_command, successful_command, unflushed_prompt, unflushed_reply
from hosts.cursor.places import NAME, is_on_windows, native_path, repaired
from hosts.protocol import Payload
from hosts.shared.reading import dict_at, object_in, required, text_at
from plugin_core import envelope
from plugin_core.events import Event, Moment, Transcript
from plugin_core.settings import Settings

MAX_OUTPUT_BYTES = 2 * 9_000
"""Cursor counts UTF-16 units. At 10,000 the CLI drops the whole text, and the IDE moves it to a file."""

_FIRST_TO_DELIVER_AT_START = (3, 20)
_FIRST_OF_THE_CLI = (2000, 0)  # Its versions are dates.


def parse(payload: Payload, settings: Settings) -> Event | None:
    name, session = required(payload, "hook_event_name"), required(payload, "conversation_id")
    root, path, prompt = workspace_root(payload), text_at(payload, "transcript_path"), text_at(payload, "prompt")
    # On Windows a payload's text may be damaged beyond repair, so only the transcript's is captured.
    sound = not is_on_windows(root)
    if not sound:
        path, prompt = native_path(repaired(path)), repaired(prompt)
    if Path(path).parent.name == "subagents":
        return None
    idle = Event(Moment.IDLE, NAME, session, root, _transcript(session, path))
    match name:
        case "sessionStart":
            # Where the brief would be dropped, it is kept for the first prompt.
            return replace(idle, moment=Moment.START) if _version(payload) >= _FIRST_TO_DELIVER_AT_START else idle
        case "beforeSubmitPrompt" if is_our_command(prompt):
            return replace(idle, moment=Moment.PROMPT, opens=True, aside=True)
        case "beforeSubmitPrompt":
            # sessionStart is not awaited, and does not fire when the CLI resumes a chat.
            unflushed = partial(unflushed_prompt, session, prompt) if sound else None
            return replace(idle, moment=Moment.PROMPT, prompt=prompt, opens=True, unflushed=unflushed)
        case "afterAgentResponse" if sound:
            return replace(idle, unflushed=partial(unflushed_reply, session, text_at(payload, "text")))
        case "postToolUse" if sound and (command := _command_that_worked(payload)):
            return replace(idle, unflushed=partial(successful_command, session, command))
        case "preCompact":  # Nothing fires afterwards, so the checkpoint goes with the next prompt.
            return replace(idle, moment=Moment.COMPACTING)
        case "stop":
            return idle
        case "sessionEnd":
            return replace(idle, closes=_version(payload) >= _FIRST_OF_THE_CLI)
    return None


def render(payload: Payload, text: str, settings: Settings) -> str:
    """Always one object, since the CLI logs silence as a failure, and in ASCII, for Windows' sake."""
    output: Payload = {"continue": True} if payload.get("hook_event_name") == "beforeSubmitPrompt" else {}
    if text:
        output["additional_context"] = envelope.shorten(text, MAX_OUTPUT_BYTES, "utf-16-le")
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


def _version(payload: Payload) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,6}", text_at(payload, "cursor_version"))[:2]))

"""Copilot's hook payloads."""

import json
import time
from pathlib import Path

from hosts.copilot.tool_calls import SHELLS, outcome_of_command
from hosts.copilot.transcript import NAME, owner_of
from hosts.protocol import Payload
from hosts.shared.reading import dict_at, object_in, text_at, time_at
from plugin_core.events import (
    Answer,
    CommandFailed,
    Event,
    FileRead,
    Idle,
    Prompt,
    Resend,
    Session,
    Start,
    SubagentStart,
    Transcript,
)
from plugin_core.settings import Settings

_SECONDS_TO_FLUSH = 0.5


def parse(payload: Payload, settings: Settings) -> list[Event]:
    """Payloads name no event. VS Code's older Local agent runs these hooks too, with other fields, and is let be."""
    id, path, cwd = (text_at(payload, key) for key in ("sessionId", "transcriptPath", "cwd"))
    if not id or "hookEventName" in payload or "hook_event_name" in payload:
        return []
    if path:  # A subagent's stop comes with its own id and its parent's log.
        _await_flush(Path(path), time_at(payload, "timestamp") or 0.0)
        id = owner_of(Path(path)) or id
        return [Idle(Session(NAME, id, cwd, Transcript(NAME, id, Path(path))))]
    parent = text_at(payload, "parentAgentId")
    if "toolName" in payload:
        return _after_tool(payload, Session(NAME, parent or id, cwd, subagent=id if parent else ""))
    if parent:  # Its task comes as a prompt.
        return [SubagentStart(Session(NAME, parent, cwd, subagent=id))] if "transformedPrompt" in payload else []
    if text_at(payload, "transformedPrompt"):
        return [Prompt(Session(NAME, id, cwd), text_at(payload, "prompt"))]
    if payload.get("source") == "resume":  # Copilot keeps what we added to prompts, but not what we gave at the start.
        return [Resend(Session(NAME, id, cwd))]
    if "source" in payload:
        return [Start(Session(NAME, id, cwd))]
    return [Idle(Session(NAME, id, cwd))]


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    text = answer.text
    if text and (prompt := text_at(payload, "transformedPrompt")):
        return json.dumps({"modifiedTransformedPrompt": f"{prompt}\n\n{text}"})
    return json.dumps({"additionalContext": text}) if text else ""


def _after_tool(payload: Payload, session: Session) -> list[Event]:
    """Older releases give the arguments as JSON in a string."""
    arguments = dict_at(payload, "toolArgs") or object_in(text_at(payload, "toolArgs"))
    if payload["toolName"] == "view" and (path := text_at(arguments, "path")):
        return [FileRead(session, path)]
    if payload["toolName"] in SHELLS:
        code, output = outcome_of_command(text_at(payload, "toolResult", "textResultForLlm"))
        return [CommandFailed(session, text_at(arguments, "command"), output)] if code else []
    return []


def _await_flush(log: Path, stopped: float) -> None:
    """Copilot writes its log in bursts, and calls the hook about a tenth of a second before the reply is on disk."""
    deadline = time.monotonic() + _SECONDS_TO_FLUSH
    while stopped and time.monotonic() < deadline and not (log.is_file() and log.stat().st_mtime > stopped):
        time.sleep(0.02)

"""Copilot's hook payloads."""

import json
import time
from pathlib import Path

from hosts.copilot.tool_calls import EDITORS, SHELLS, outcome_of_command
from hosts.copilot.transcript import NAME, owner_of
from hosts.protocol import Payload
from hosts.shared.acts import edits_in, edits_in_patch, is_our_reason, without_patches
from hosts.shared.reading import dict_at, object_in, text_at, time_at
from plugin_core.events import (
    Answer,
    CommandFailed,
    Event,
    FileRead,
    Finish,
    Idle,
    Prompt,
    Resend,
    Run,
    Searched,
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
        owner = owner_of(Path(path)) or id
        session = Session(NAME, owner, cwd, Transcript(NAME, owner, Path(path)))
        can_go_back = owner == id and payload.get("stopReason") == "end_turn" and not payload.get("stop_hook_active")
        return [Idle(session), Finish(session)] if can_go_back else [Idle(session)]
    parent = text_at(payload, "parentAgentId")
    if "toolName" in payload:
        session = Session(NAME, parent or id, cwd, subagent=id if parent else "")
        return _after_tool(payload, session) if "toolResult" in payload else _before_tool(payload, session)
    if parent:  # Its task comes as a prompt.
        return [SubagentStart(Session(NAME, parent, cwd, subagent=id))] if "transformedPrompt" in payload else []
    if text_at(payload, "transformedPrompt"):
        prompt = text_at(payload, "prompt")
        return [] if is_our_reason(prompt) else [Prompt(Session(NAME, id, cwd), prompt)]
    if payload.get("source") == "resume":  # Copilot keeps what we added to prompts, but not what we gave at the start.
        return [Resend(Session(NAME, id, cwd))]
    if "source" in payload:
        return [Start(Session(NAME, id, cwd))]
    return [Idle(Session(NAME, id, cwd))]


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    text = answer.text
    if answer.stops and "toolName" in payload:
        return json.dumps({"permissionDecision": "deny", "permissionDecisionReason": text})
    if answer.stops:
        return json.dumps({"decision": "block", "reason": text})
    if text and (prompt := text_at(payload, "transformedPrompt")):
        return json.dumps({"modifiedTransformedPrompt": f"{prompt}\n\n{text}"})
    return json.dumps({"additionalContext": text}) if text else ""


def _arguments(payload: Payload) -> Payload:
    """Older releases give them as JSON in a string."""
    return dict_at(payload, "toolArgs") or object_in(text_at(payload, "toolArgs"))


def _before_tool(payload: Payload, session: Session) -> list[Event]:
    tool, arguments = payload["toolName"], _arguments(payload)
    if tool == "str_replace_editor":  # Older releases have one tool for all work on files.
        tool = text_at(arguments, "command")
    if tool in SHELLS:
        return [Run(session, without_patches(text_at(arguments, "command")))]
    if tool == "apply_patch":  # Its argument is the bare patch, unless the model can only send JSON.
        patch = text_at(arguments, "input") or text_at(arguments, "patch") or text_at(payload, "toolArgs")
        return [*edits_in_patch(session, patch)]
    return [*edits_in(session, arguments)] if tool in EDITORS else []


def _after_tool(payload: Payload, session: Session) -> list[Event]:
    arguments = _arguments(payload)
    if payload["toolName"] == "view" and (path := text_at(arguments, "path")):
        return [FileRead(session, path)]
    if payload["toolName"] in ("grep", "rg", "glob") and (pattern := text_at(arguments, "pattern")):
        return [Searched(session, pattern)]
    if payload["toolName"] in SHELLS:
        code, output = outcome_of_command(text_at(payload, "toolResult", "textResultForLlm"))
        return [CommandFailed(session, text_at(arguments, "command"), output)] if code else []
    return []


def _await_flush(log: Path, stopped: float) -> None:
    """Copilot writes its log in bursts, and calls the hook about a tenth of a second before the reply is on disk."""
    deadline = time.monotonic() + _SECONDS_TO_FLUSH
    while stopped and time.monotonic() < deadline and not (log.is_file() and log.stat().st_mtime > stopped):
        time.sleep(0.02)

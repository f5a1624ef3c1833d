"""Codex's hook payloads."""

import json
import re
from dataclasses import replace
from pathlib import Path

from hosts.codex.files import thread_of
from hosts.codex.senders import is_scheduled
from hosts.codex.threads import is_memories_folder, our_command_in, typed_in
from hosts.codex.tool_calls import files_printed
from hosts.codex.transcript import NAME, inheritance
from hosts.protocol import Payload
from hosts.shared.acts import edits_in_patch, without_patches
from hosts.shared.commands import failed_unseen
from hosts.shared.reading import additional_context, dict_at, last_rows, required, text_at
from plugin_core import envelope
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

MAX_OUTPUT_BYTES = 9_900
"""Above 10,000, Codex cuts out the middle and saves the whole text in a temporary file."""
_TAIL_BYTES = 2**20
_STARTS: dict[str, type[Event]] = {"compact": Compacted, "fork": Fork}
_SEARCH = re.compile(
    r"""(?:^|[;&] ?)(?:rg|(?:git )?grep)(?: -[\w-]{1,30}){0,9} (["']?)(?!-)([^"'\n]{1,200}?)\1(?= |$)"""
)
_COMMAND_CHARACTERS = 2_000


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name, id = required(payload, "hook_event_name"), required(payload, "session_id")
    path, cwd = text_at(payload, "transcript_path"), text_at(payload, "cwd")
    thread = thread_of(Path(path))
    subagent = text_at(payload, "agent_id") or ("" if thread == id else thread)
    # Were we to talk to the agent that writes Codex's own memory, the two memories would feed each other.
    if is_memories_folder(cwd):
        return []
    if name == "PreToolUse":
        return _before_tool(payload, Session(NAME, id, cwd, subagent=subagent))
    if name == "PostToolUse":
        return _after_command(payload, Session(NAME, id, cwd, subagent=subagent))
    if subagent:
        return [SubagentStart(Session(NAME, id, cwd, subagent=subagent))] if name == "SubagentStart" else []
    # An --ephemeral run has no transcript. It asked to leave no trace, so it gets recall and no capture.
    session = Session(NAME, id, cwd, Transcript(NAME, id, Path(path)) if path else None)
    match name:
        case "SessionStart":
            return [_STARTS.get(text_at(payload, "source"), Start)(session)]
        case "UserPromptSubmit":
            typed = typed_in(text_at(payload, "prompt"))
            command = our_command_in(typed)
            return [Prompt(session, "" if command else typed, is_scheduled(typed), command)]
        case "PreCompact":
            return [Compacting(session)]
        case "Stop" if not payload.get("stop_hook_active"):
            return [Idle(session), Finish(session)]
    return [Idle(session)] if name in ("Stop", "PostCompact", "SessionEnd") else []


def entries_for(event: Said | Fork, cursor: Cursor) -> list[Entry]:
    """A fork's file does not copy what it inherits."""
    return inheritance(event.session.transcript.path).entries if event.session.transcript else []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    return additional_context(payload, replace(answer, text=envelope.shorten(answer.text, MAX_OUTPUT_BYTES, "utf-8")))


def _before_tool(payload: Payload, session: Session) -> list[Event]:
    """A patch that is sent through the shell comes twice: as a command, and then as a patch, from its own folder."""
    command = text_at(payload, "tool_input", "command")
    if payload.get("tool_name") == "apply_patch":
        return [*edits_in_patch(session, command)]
    return [Run(session, without_patches(command))] if payload.get("tool_name") == "Bash" else []


def _after_command(payload: Payload, session: Session) -> list[Event]:
    """Codex has no tool for reading files. The payload's `cwd` is the command's own."""
    command, output = text_at(payload, "tool_input", "command"), text_at(payload, "tool_response")
    if payload.get("tool_name") != "Bash" or not output:
        return []
    rollout, call = Path(text_at(payload, "transcript_path")), text_at(payload, "tool_use_id")
    if failed_unseen(command, output) or _has_failed(rollout, call):
        return [CommandFailed(session, command, output)]
    searches = [Searched(session, pattern) for _, pattern in _SEARCH.findall(command[:_COMMAND_CHARACTERS])]
    return [*(FileRead(session, path) for path in files_printed(command)), *searches]


def _has_failed(rollout: Path, call: str) -> bool:
    """The payload does not say, but the exit code is in one of the rollout's last rows by now."""
    rows = last_rows(rollout, f'"id":{json.dumps(call)}'.encode(), _TAIL_BYTES)
    return any(
        item.get("id") == call and item.get("exit_code") for item in (dict_at(row, "payload", "item") for row in rows)
    )

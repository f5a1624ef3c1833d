"""Helpers for adapters. Hosts change their formats without notice, so no field is trusted to have its usual type."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hosts.protocol import Environment, Payload
from plugin_core.errors import HoldoverError
from plugin_core.events import Answer, BuiltinMemory, CommandFailed, Cursor, Entry, Event, FileRead, Fork, Said, Session
from plugin_core.records import MAX_MESSAGE_CHARACTERS, derived_id
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.util.files import decode_text
from plugin_core.util.jsonl import Row, parse_row
from plugin_core.util.times import parse_time

_TAIL_BYTES = 4 * 2**20

STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"?|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def text_at(data: Any, *keys: str) -> str:
    value = _at(data, keys)
    return value if isinstance(value, str) else ""


def dict_at(data: Any, *keys: str) -> dict[str, Any]:
    value = _at(data, keys)
    return value if isinstance(value, dict) else {}


def dicts_at(data: Any, *keys: str) -> list[dict[str, Any]]:
    value = _at(data, keys)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def time_at(data: Any, *keys: str) -> float | None:
    """From ISO 8601, or from seconds or milliseconds since 1970."""
    value = _at(data, keys)
    if isinstance(value, int | float):
        return value / 1000 if value > 1e11 else float(value)
    try:
        return parse_time(value) if isinstance(value, str) else None
    except ValueError:
        return None


def required(payload: Payload, key: str) -> str:
    if not (value := text_at(payload, key)):
        raise HoldoverError(f"The hook's input has no {key}.")
    return value


def host_folder(environment: Environment, variable: str, default: str) -> Path:
    """The folder that the host's own variable names, else `default` under the user's home."""
    home = Path(environment.get("HOME") or environment.get("USERPROFILE") or Path.home())
    chosen = Path(environment.get(variable) or f"~/{default}")
    return home.joinpath(*chosen.parts[1:]) if chosen.parts[:1] == ("~",) else chosen


def additional_context(payload: Payload, answer: Answer) -> str:
    """The answer that Claude Code defined, and that several other hosts accept to the byte."""
    output: Payload = {"systemMessage": answer.notice} if answer.notice else {}
    event = text_at(payload, "hook_event_name")
    if answer.stops and event == "PreToolUse":
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
        output["hookSpecificOutput"] = {"hookEventName": event, **denial}
    elif answer.stops:
        output |= {"decision": "block", "reason": answer.text}
    elif answer.text:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": answer.text}
    return json.dumps(output) if output else ""


def tool_event(payload: Payload, session: Session) -> list[Event]:
    """From one of our own shims, which send the `path` that was read, or the `command` that failed and its `output`."""
    if command := text_at(payload, "command"):
        return [CommandFailed(session, command, text_at(payload, "output"))]
    return [FileRead(session, path)] if (path := text_at(payload, "path")) else []


def settings_in(path: Path) -> dict[str, Any]:
    """A JSON file that people edit, and that its host lets them comment. Empty if it is missing or broken."""
    try:
        text = decode_text(path.read_bytes())
    except OSError:
        return {}
    return object_in(STRING_OR_COMMENT.sub(lambda found: found[0] if found[0].startswith('"') else " ", text))


def object_in(content: str | bytes) -> dict[str, Any]:
    """The JSON object in a host's file, or inside one of its strings. Empty if it is anything else."""
    return parse_row(content) or {}


def fingerprint(text: str) -> str:
    """Lets a cursor recognise a text without holding it."""
    return derived_id("", redact_and_clip(text.strip(), MAX_MESSAGE_CHARACTERS, for_id=True))


def folder_spelled(slug: str, parent: Path) -> Path | None:
    """The folder below `parent` whose path gives `slug` once its punctuation is turned into dashes."""
    try:
        children = sorted(child for child in parent.iterdir() if os.path.isdir(child))
    except OSError:
        return None
    exact = [(re.sub(r"[^A-Za-z0-9]", "-", child.name), child) for child in children]
    merged = [(re.sub("-+", "-", name).strip("-"), child) for name, child in exact]  # Some hosts merge runs of dashes.
    for name, child in dict.fromkeys(exact + merged):
        if name == slug:
            return child
        if name and slug.startswith(f"{name}-") and (found := folder_spelled(slug[len(name) + 1 :], child)):
            return found
    return None


def last_rows(path: Path, holding: bytes, tail_bytes: int = _TAIL_BYTES) -> list[Row]:
    """The rows with these bytes near the end of a JSON Lines file. A prompt's hook has no time for all of it."""
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - tail_bytes, 0))
            return [row for line in file if holding in line and (row := parse_row(line))]
    except OSError:
        return []


def no_memories(environment: Environment) -> Iterator[BuiltinMemory]:
    return iter(())


def no_entries(event: Said | Fork, cursor: Cursor) -> list[Entry]:
    return []


def _at(data: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data

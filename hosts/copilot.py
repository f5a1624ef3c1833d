"""Copilot CLI, and VS Code's Copilot harness."""

import json
from collections.abc import Iterator
from pathlib import Path

from hosts.protocol import Environment, Payload
from hosts.reading import host_folder, text_at, time_at
from hosts.reading import no_memories as memories
from plugin_core.jsonl import read_stretches
from plugin_core.lifecycle.events import Batch, Cursor, Entry, Event, Moment, Role, Transcript
from plugin_core.settings import Settings

__all__ = ["NAME", "memories", "parse", "read", "render", "transcripts"]

NAME = "vscode"

_ROLES: dict[str, Role] = {"user.message": "user", "assistant.message": "assistant"}


def parse(payload: Payload, settings: Settings) -> Event | None:
    """Payloads name no event. VS Code's older Local agent runs these hooks too, with other fields, and is let be."""
    session, path, cwd = (text_at(payload, key) for key in ("sessionId", "transcriptPath", "cwd"))
    if not session or "hookEventName" in payload or "hook_event_name" in payload:
        return None
    if text_at(payload, "transformedPrompt"):
        return Event(Moment.PROMPT, NAME, session, cwd, prompt=text_at(payload, "prompt"))
    if "source" in payload:
        return Event(Moment.START, NAME, session, cwd)
    return Event(Moment.IDLE, NAME, session, cwd, Transcript(NAME, session, Path(path)) if path else None)


def render(payload: Payload, text: str, settings: Settings) -> str:
    if text and (prompt := text_at(payload, "transformedPrompt")):
        return json.dumps({"modifiedTransformedPrompt": f"{prompt}\n\n{text}"})
    return json.dumps({"additionalContext": text}) if text else ""


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in sorted(host_folder(environment, "COPILOT_HOME", ".copilot").glob("session-state/*/events.jsonl")):
        yield Transcript(NAME, path.parent.name, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    for stretch in read_stretches(transcript.path, cursor.get("position", "")):
        cwd, entries = cursor.get("cwd", ""), []
        for row in stretch.rows:
            cwd = cwd or text_at(row, "data", "context", "cwd")
            if (role := _ROLES.get(text_at(row, "type"))) and (text := text_at(row, "data", "content")).strip():
                id = text_at(row, "id")
                turn = id or f"{transcript.session} {row.get('timestamp')}"
                entries.append(Entry(turn, role, text, time_at(row, "timestamp"), id))
        cursor = {"position": stretch.position, "cwd": cwd}
        # A session that was opened and closed holds only bookkeeping, which says nothing about the format of the rest.
        if stretch.damaged or not all(text_at(row, "type").startswith("session.") for row in stretch.rows):
            yield Batch(entries, cursor, cwd, damaged=stretch.damaged)

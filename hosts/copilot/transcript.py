"""Copilot's event logs, one for each session."""

from collections.abc import Iterator

from hosts.protocol import Environment
from hosts.shared.reading import host_folder, text_at, time_at
from plugin_core.events import Batch, Cursor, Entry, Role, Transcript
from plugin_core.settings import Settings
from plugin_core.util.jsonl import read_segments

NAME = "vscode"

_ROLES: dict[str, Role] = {"user.message": "user", "assistant.message": "assistant"}


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in sorted(host_folder(environment, "COPILOT_HOME", ".copilot").glob("session-state/*/events.jsonl")):
        yield Transcript(NAME, path.parent.name, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        cwd, entries = cursor.get("cwd", ""), []
        for row in segment.rows:
            cwd = cwd or text_at(row, "data", "context", "cwd")
            if (role := _ROLES.get(text_at(row, "type"))) and (text := text_at(row, "data", "content")).strip():
                id = text_at(row, "id")
                turn = id or f"{transcript.session} {row.get('timestamp')}"
                entries.append(Entry(turn, role, text, time_at(row, "timestamp"), id))
        cursor = {"position": segment.position, "cwd": cwd}
        # A session that was opened and closed holds only bookkeeping, which says nothing about the format of the rest.
        if segment.damaged or not all(text_at(row, "type").startswith("session.") for row in segment.rows):
            yield Batch(entries, cursor, cwd, damaged=segment.damaged)

"""The JSON Lines that both the IDE and the CLI write for each conversation. They hold no ids, times or results."""

import glob
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hosts.cursor.conversation import Conversation
from hosts.cursor.places import NAME, cursor_home
from hosts.protocol import Environment
from hosts.shared.reading import dict_at, folder_spelled, text_at
from plugin_core.events import Batch, Cursor, Transcript
from plugin_core.util.jsonl import read_segments

_FOLDER = "agent-transcripts"


def transcripts(environment: Environment, session: str = "") -> Iterator[Transcript]:
    """A conversation's file is in a folder of the same name, above its subagents' files. Older builds had no folder."""
    name = glob.escape(session) or "*"
    for pattern in (f"*/{_FOLDER}/{name}/{name}.jsonl", f"*/{_FOLDER}/{name}.jsonl"):
        for path in sorted((cursor_home(environment) / "projects").glob(pattern)):
            if path.parent.name in (path.stem, _FOLDER):
                yield Transcript(NAME, path.stem, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        cursor = {"cwd": _working_folder(transcript.path)} if segment.from_start else cursor
        conversation = Conversation(transcript.session, {**cursor, "position": segment.position})
        time = transcript.path.stat().st_mtime
        for row in segment.rows:
            conversation.add_model_message(text_at(row, "role"), dict_at(row, "message"), time)
        cursor = conversation.cursor
        # Some IDE builds write only markers here, and leave the messages to their database.
        if segment.damaged or any(row.get("type") != "turn_ended" for row in segment.rows):
            yield replace(conversation.batch(), damaged=segment.damaged)


def _working_folder(path: Path) -> str:
    project = next((folder.parent for folder in path.parents if folder.name == _FOLDER), path.parent)
    root, rest = Path(project.anchor), project.name
    if project.drive and (drive := re.match(r"([A-Za-z])-", rest)):
        root, rest = Path(f"{drive[1].upper()}:/"), rest[2:]
    return str(folder_spelled(rest, root) or project)

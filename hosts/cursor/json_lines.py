"""The JSON Lines that both the IDE and the CLI write for each conversation. They hold no ids, times or results."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from hosts.cursor import cli_database, ide_database
from hosts.cursor.conversation import Conversation, text_of
from hosts.cursor.places import NAME, ide_databases, project_folders
from hosts.protocol import Environment
from hosts.shared.reading import dict_at, folder_spelled, text_at
from plugin_core.errors import HoldoverError
from plugin_core.events import Batch, Cursor, Transcript
from plugin_core.util.jsonl import read_segments

_FOLDER = "agent-transcripts"


@dataclass(frozen=True)
class JustAnswered(Transcript):
    """A transcript as a hook names it, with the reply that it may end in."""

    reply: str


def transcripts(environment: Environment, session: str = "") -> Iterator[Transcript]:
    """A conversation's file is in a folder of the same name, above its subagents' files. Older builds had no folder."""
    name = glob.escape(session) or "*"
    for pattern in (f"*/{_FOLDER}/{name}/{name}.jsonl", f"*/{_FOLDER}/{name}.jsonl"):
        for path in sorted(path for folder in project_folders(environment) for path in folder.glob(pattern)):
            if path.parent.name in (path.stem, _FOLDER):
                yield Transcript(NAME, path.stem, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    """A reply here runs on into the model's reasoning after a blank line. Only another source can say where it ends."""
    in_databases = cache(partial(_replies_in_databases, transcript.session))
    from_hook = transcript.reply if isinstance(transcript, JustAnswered) else ""
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        cursor = {"cwd": _working_folder(transcript.path)} if segment.from_start else cursor
        conversation = Conversation(transcript.session, {**cursor, "position": segment.position})
        time = transcript.path.stat().st_mtime
        last = next((row for row in reversed(segment.rows) if text_of(dict_at(row, "message"))), None)
        for row in segment.rows:
            is_hooks = from_hook and row is last
            conversation.reply_elsewhere = (
                (lambda _: from_hook) if is_hooks else (lambda id: in_databases().get(id, ""))
            )
            conversation.add_model_message(text_at(row, "role"), dict_at(row, "message"), time)
        cursor = conversation.cursor
        # Some IDE builds write only markers here, and leave the messages to their database.
        if segment.damaged or any(row.get("type") != "turn_ended" for row in segment.rows):
            yield replace(conversation.batch(), damaged=segment.damaged)


def _replies_in_databases(session: str) -> dict[str, str]:
    """By message id. A database that cannot be read is reported when its own turn comes."""
    readings = [cli_database.read(each, {}) for each in cli_database.transcripts(os.environ, session)]
    readings += [ide_database.read(Transcript(NAME, session, path), {}) for path in ide_databases(os.environ)]
    replies: dict[str, str] = {}
    for batches in readings:
        with suppress(HoldoverError):
            entries = (entry for batch in batches for entry in batch.entries)
            replies |= {entry.message_id: entry.text for entry in entries if entry.role == "assistant"}
    return replies


def _working_folder(path: Path) -> str:
    project = next((folder.parent for folder in path.parents if folder.name == _FOLDER), path.parent)
    root, rest = Path(project.anchor), project.name
    if project.drive and (drive := re.match(r"([A-Za-z])-", rest)):
        root, rest = Path(f"{drive[1].upper()}:/"), rest[2:]
    return str(folder_spelled(rest, root) or project)

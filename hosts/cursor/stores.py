"""Cursor's three stores as one. A conversation is usually in two of them."""

from collections.abc import Iterator

from hosts.cursor import cli_database, ide_database, json_lines
from hosts.protocol import Environment
from plugin_core.events import Batch, Cursor, Transcript
from plugin_core.settings import Settings

_READERS = {".vscdb": ide_database.read, ".db": cli_database.read, ".jsonl": json_lines.read}


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    yield from json_lines.transcripts(environment)
    yield from cli_database.transcripts(environment)
    yield from ide_database.transcripts(environment)  # Last, since it alone must be opened, and that can fail.


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    return _READERS[transcript.path.suffix](transcript, cursor)

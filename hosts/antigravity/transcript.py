"""Antigravity's transcripts: a folder for each conversation, under each of its three products."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.reading import host_folder, last_rows, object_in, text_at, time_at
from plugin_core.events import Batch, Cursor, Entry, Transcript
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row, read_segments

NAME = "antigravity"
PRODUCTS = ("antigravity", "antigravity-cli", "antigravity-ide")

_REQUEST = re.compile(r"<USER_REQUEST>(.*?)(?:</USER_REQUEST>|\Z)", re.DOTALL)


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for product in PRODUCTS:
        brain = host_folder(environment, "", f".gemini/{product}/brain")
        for path in map(best_log, sorted(brain.glob("*/.system_generated/logs"))):
            if path.exists():
                yield Transcript(NAME, path.parents[2].name, path)


def best_log(folder: Path) -> Path:
    """The short file cuts long messages, but older releases write no other."""
    full, short = folder / "transcript_full.jsonl", folder / "transcript.jsonl"
    return short if short.is_file() and not full.is_file() else full


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        entries = []
        for row in sorted(segment.rows, key=_step):
            step, time = f"{transcript.session}/{_step(row)}", time_at(row, "created_at")
            id = step if isinstance(row.get("step_index"), int) else ""  # Of rows with one id, only the first is kept.
            if request := _typed(row):
                entries.append(Entry(step, "user", request, time, id))
            elif row.get("type") == "PLANNER_RESPONSE" and text_at(row, "content").strip():
                entries.append(Entry(step, "assistant", row["content"], time, id))
        understood = any(row.get("type") in ("USER_INPUT", "PLANNER_RESPONSE") for row in segment.rows)
        cursor = {"position": segment.position}
        yield Batch(entries, cursor, _folder_of(transcript), understood=understood, damaged=segment.damaged)


def last_request(path: Path) -> str:
    """Older releases leave the prompt out of the payload."""
    return _typed(max(filter(_typed, last_rows(path, b"USER_INPUT")), key=_step, default={}))


def request_in(text: str) -> str:
    tagged = _REQUEST.search(text)
    return (tagged[1] if tagged else text).strip()


def _typed(row: Row) -> str:
    is_typed = (row.get("type"), row.get("source")) == ("USER_INPUT", "USER_EXPLICIT")
    return request_in(text_at(row, "content")) if is_typed else ""


def _step(row: Row) -> int:
    return step if isinstance(step := row.get("step_index"), int) else 0


def _folder_of(transcript: Transcript) -> str:
    """No row names a project. The host remembers only each folder's latest conversation."""
    with suppress(OSError, IndexError):
        latest = (transcript.path.parents[4] / "cache" / "last_conversations.json").read_bytes()
        return next((folder for folder, id in object_in(latest).items() if id == transcript.session), "")
    return ""

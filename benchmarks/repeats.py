"""Stores of any size, made of real sessions that are repeated under new ids and earlier dates."""

import json
import subprocess
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from benchmarks.harness import Bench, Row
from benchmarks.histories import prompt_in, read_histories, session_id

MESSAGES_PER_ROW = 0.43
"""About how many messages holdover stores for each row of the real transcripts."""
_DAYS_APART = 45


def real_sessions(path: Path) -> list[Row]:
    return [session for sessions in read_histories(path).values() for session in sessions]


def repeated(session: Row, round: int, salt: str = "") -> Row:
    """The same words as another session. Each round is dated about as long after the last as the data run for."""

    def renamed(name: str) -> str:
        return f"{name}-{round}{salt}"

    rows = json.loads(json.dumps(session["rows"]).replace('"toolu_', f'"toolu_{renamed("")}'))
    for row in rows:
        row["uuid"] = str(uuid.uuid5(uuid.NAMESPACE_URL, renamed(row["uuid"])))
        later = datetime.fromisoformat(row["timestamp"]) + timedelta(days=round * _DAYS_APART)
        row["timestamp"] = later.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"session": renamed(session["session"]), "rows": rows}


def endless(sessions: list[Row]) -> Iterator[Row]:
    return (repeated(session, round) for round in count(0, -1) for session in sessions)


def joined(sessions: list[Row], turns: int) -> Row:
    """One session of that many prompts."""
    rows: list[Row] = []
    for session in (repeated(session, round) for round in count(-turns // 800) for session in sessions):
        rows += [row | {"cwd": sessions[0]["rows"][0]["cwd"]} for row in session["rows"]]
        if (turns := turns - sum(bool(prompt_in(row)) for row in session["rows"])) <= 0:
            break
    return {"session": "joined", "rows": rows}


def write_transcript(bench: Bench, session: Row) -> Path:
    """Where Claude Code keeps it, as if the work had been done in the bench's project."""
    path = bench.folder / ".claude/projects/project" / f"{session_id(session['session'])}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(json.dumps(row | {"sessionId": path.stem}) + "\n" for row in session["rows"])
    path.write_text(lines.replace(session["rows"][0]["cwd"], str(bench.project)))
    return path


def write_transcripts(bench: Bench, sessions: list[Row], messages: int) -> None:
    subprocess.run(["git", "init", "-q", bench.project], check=True)
    rows, upcoming = 0, endless(sessions)
    while rows * MESSAGES_PER_ROW < messages:
        session = next(upcoming)
        write_transcript(bench, session)
        rows += len(session["rows"])


def fill(bench: Bench, sessions: list[Row], messages: int) -> None:
    """A repeated passage gets the vector of its first copy, so only the first round takes long to embed."""
    written = bench.folder / "written"  # A kept store whose build was cut off has transcripts too, but not all.
    if not written.exists():
        write_transcripts(bench, sessions, messages)
        written.touch()
    bench.settle()

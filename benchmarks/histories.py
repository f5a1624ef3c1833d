"""Real Claude Code sessions, and the calls of hooks that they would have made, in time order."""

import json
import lzma
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import Row

_ADDED_BY_THE_HOST = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>", re.DOTALL)
_NOT_PROMPTS = ("<", "[Request interrupted", "This session is being continued")
SETTLE = "settle"
"""In place of an event: the minutes that really passed here would have let the index catch up."""


@dataclass(frozen=True)
class Call:
    event: str
    session: str
    """Its name in the data."""
    exchange: int
    """How many prompts the session has had."""
    time: str
    payload: Row = field(default_factory=dict)
    moment: str = ""
    """Under which name the answer is scored, if it is."""


def read_histories(path: Path) -> dict[str, list[Row]]:
    """Each person's sessions."""
    people = defaultdict(list)
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as lines:
        for session in map(json.loads, lines):
            people[session["person"]].append(session)
    return dict(sorted(people.items()))


def session_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


def text_of(row: Row) -> str:
    content = row.get("message", {}).get("content", "")
    return content if isinstance(content, str) else "\n".join(block["text"] for block in _blocks(row, "text"))


def prompt_in(row: Row) -> str:
    if row["type"] != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return ""
    text = _ADDED_BY_THE_HOST.sub("", text_of(row)).strip()
    if text.startswith("<command-message>"):
        parts = (text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0] for tag in ("command-name", "command-args"))
        return " ".join(parts).strip()
    return "" if text.startswith(_NOT_PROMPTS) else text


def calls_in(sessions: list[Row], home: Path, project: Path, one_branch: bool = False) -> Iterator[Call]:
    """As it goes, it writes the transcripts and switches the project's branch. Parallel sessions are interleaved."""
    transcripts = home / ".claude/projects/project"
    transcripts.mkdir(parents=True, exist_ok=True)
    prompts: Counter[str] = Counter()
    replies: dict[str, str] = {}
    running: dict[str, Row] = {}
    previous = ""

    def call(event: str, moment: str = "", **fields: object) -> Call:
        common = {"session_id": transcript.stem, "cwd": str(project), "transcript_path": str(transcript)}
        return Call(event, name, prompts[name], time, {"hook_event_name": event, **common, **fields}, moment)

    for step in sorted(_timeline(sessions), key=lambda each: each[:3]):
        time, name, number, rows = step
        transcript = transcripts / f"{session_id(name)}.jsonl"
        row = json.loads(json.dumps(rows[number]).replace(rows[0]["cwd"], str(project)))
        row |= {"sessionId": transcript.stem} | ({"gitBranch": "main"} if one_branch else {})
        (project / ".git/HEAD").write_text(f"ref: refs/heads/{row.get('gitBranch') or 'main'}\n")
        prompt, is_last = prompt_in(row), number + 1 == len(rows)
        if (number == 0 or prompt) and previous != name:
            previous = name
            yield call(SETTLE)
        if number == 0:
            yield call("SessionStart", "start", source="startup")
        if prompt:
            prompts[name] += 1
            yield call("UserPromptSubmit", "prompt", prompt=prompt)
        if row["type"] == "system":
            yield call("PreCompact", trigger="auto")
        for result in _blocks(row, "tool_result"):
            tool, output = running.pop(result["tool_use_id"], None), str(result["content"])
            if tool and "doesn't want to proceed" not in output and result.get("is_error"):
                yield call("PostToolUseFailure", "tool", **tool, error=output, is_interrupt=False)
            elif tool and "doesn't want to proceed" not in output:
                yield call("PostToolUse", "tool", **tool, tool_response={"stdout": output, "stderr": ""})
        with transcript.open("a") as file:
            file.write(json.dumps(row) + "\n")
        for use in _blocks(row, "tool_use"):
            running[use["id"]] = {"tool_name": use["name"], "tool_input": use["input"], "tool_use_id": use["id"]}
            yield call("PreToolUse", "tool", **running[use["id"]])
        if row["type"] == "system":
            yield call("SessionStart", "compacted", source="compact")
        if row["type"] == "assistant" and text_of(row):
            replies[name] = text_of(row)
        if is_last or prompt_in(rows[number + 1]):
            yield call("Stop", "end", last_assistant_message=replies.pop(name, ""), stop_hook_active=False)
        if is_last:
            yield call("SessionEnd", reason="other")


def _timeline(sessions: list[Row]) -> Iterator[tuple[str, str, int, list[Row]]]:
    """A row that is dated before an earlier one of its session still comes after it."""
    for session in sessions:
        latest = ""
        for number, row in enumerate(session["rows"]):
            latest = max(latest, row["timestamp"])
            yield latest, session["session"], number, session["rows"]


def _blocks(row: Row, kind: str) -> list[Row]:
    content = row.get("message", {}).get("content", "")
    return [] if isinstance(content, str) else [block for block in content if block["type"] == kind]

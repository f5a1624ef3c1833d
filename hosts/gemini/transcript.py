"""Gemini CLI's chat files. A message is written again, under the same id, each time one of its tool calls moves on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.reading import dicts_at, host_folder, last_rows, text_at, time_at
from hosts.shared.skills import is_expansion, is_qualified_call
from plugin_core.events import Batch, Cursor, Entry, Transcript
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row, parse_row, read_segments

NAME = "gemini"

_SNAPSHOT = "<state_snapshot>"
_FROM_A_HOOK = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.DOTALL)
_FROM_THE_HOST = ("<session_context>", "System: ")
_EXIT_CODE = re.compile(r"^Exit Code: (\d{1,5})$", re.MULTILINE)


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in sorted(host_folder(environment, "GEMINI_CLI_HOME", "").glob(".gemini/tmp/*/chats/session-*.jsonl")):
        if text_at(header := _header(path), "kind") != "subagent":
            yield Transcript(NAME, text_at(header, "sessionId") or path.stem, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        cursor = {**({} if segment.from_start else cursor), "position": segment.position}
        if segment.from_start and not segment.damaged and ["sessionId" in row for row in segment.rows] == [True]:
            continue  # Only the header: nothing has been said yet.
        entries = [entry for row in segment.rows for entry in _entries(row, cursor)]
        understood = any(row.get("type") in ("user", "gemini") and _text(row) for row in segment.rows)
        yield Batch(entries, cursor, _project_root(transcript.path), understood=understood, damaged=segment.damaged)


def typed_in(text: str) -> str:
    text = _FROM_A_HOOK.sub("", text).strip()
    return "" if text.startswith(_FROM_THE_HOST) or _is_our_command(text) else text


def last_compaction(path: Path) -> float:
    summaries = filter(_is_summary, last_rows(path, _SNAPSHOT.encode()))
    return max((time_at(row, "timestamp") or 0.0 for row in summaries), default=0.0)


def _header(path: Path) -> Row:
    """If it cannot be had, reading the file will say why."""
    with suppress(OSError), path.open("rb") as file:
        return parse_row(file.readline(2**16)) or {}
    return {}


def _entries(row: Row, cursor: Cursor) -> list[Entry]:
    id, time, text = text_at(row, "id"), time_at(row, "timestamp"), _text(row)
    if _is_summary(row):
        cursor["copying"] = True
        return [Entry(id, "summary", text.rpartition(_SNAPSHOT)[2].partition("</state_snapshot>")[0], time, id)]
    # After a summary come the turns that were kept, under new ids, up to the next row of bookkeeping.
    cursor["copying"] = bool(id and cursor.get("copying"))
    if cursor["copying"]:
        return []
    if row.get("type") == "user" and text:
        # `content` also holds the files that the prompt mentioned.
        shown = _text(row, "displayContent") or text
        cursor["ours"] = any(_is_our_command(_FROM_A_HOOK.sub("", each)) for each in (shown, text))
        return [Entry(id, "user", typed, time, id)] if not cursor["ours"] and (typed := typed_in(shown)) else []
    # The answer to one of our own commands only repeats what is stored. One with no model is the host's own.
    if row.get("type") != "gemini" or cursor.get("ours") or "model" not in row:
        return []
    said = [Entry(id, "assistant", text, time, id)] if text.strip() else []
    return said + [entry for call in dicts_at(row, "toolCalls") for entry in _what_it_did(call)]


def _what_it_did(call: Row) -> list[Entry]:
    id, time = text_at(call, "id"), time_at(call, "timestamp")
    match call.get("name") if call.get("status") == "success" else None:
        case "run_shell_command":
            results = dicts_at(call, "result")
            output = "\n".join(text_at(each, "functionResponse", "response", "output") for each in results)
            code = int(["0", *_EXIT_CODE.findall(output)][-1])  # It is only given when it is not 0.
            unfinished = "Background PIDs:" in output or "Signal:" in output or not output
            command = text_at(call, "args", "command")
            return [Entry(id, "command", command, time, id, exit_code=None if unfinished else code)]
        case "write_file" | "replace":
            return [Entry(id, "edit", text_at(call, "args", "file_path"), time, id)]
        case "write_todos":
            steps = (
                each for each in dicts_at(call, "args", "todos") if each.get("status") in ("pending", "in_progress")
            )
            return [Entry(id, "plan", "\n".join(text_at(step, "description") for step in steps), time, id)]
    return []


def _is_our_command(text: str) -> bool:
    return is_qualified_call(text) or is_expansion(text)


def _is_summary(row: Row) -> bool:
    return row.get("type") == "user" and _SNAPSHOT in (text := _text(row)) and "</state_snapshot>" in text[-200:]


def _text(row: Row, key: str = "content") -> str:
    parts = (text_at(part, "text") for part in dicts_at(row, key) if not part.get("thought"))
    return text_at(row, key) or "".join(parts)


def _project_root(path: Path) -> str:
    try:
        return (path.parent.parent / ".project_root").read_text("utf-8", "replace").strip()
    except OSError:
        return ""

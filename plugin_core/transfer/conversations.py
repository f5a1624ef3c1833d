"""`holdover import`: conversations or an export, as JSON Lines. All is checked before any is stored."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.events import Entry, Role
from plugin_core.lifecycle.capture import Capture, Source, to_message
from plugin_core.records import IMPORTED, Message, derived_id
from plugin_core.redaction import redact
from plugin_core.transfer import archive
from plugin_core.util.jsonl import MAX_LINE_BYTES, Row, parse_row
from plugin_core.util.saved_text import decode_lines
from plugin_core.util.times import parse_local_time

_ROLES: dict[str, Role] = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
_PASSED_OVER = ("system", "developer", "tool", "function")
_MESSAGES_AT_ONCE = 500
_PROBLEMS_NAMED = 10
_ANY_LENGTH = -1
"""A line of an export is as long as the file that it holds."""


def check_file(path: Path) -> int:
    """How many messages it holds, if all of its lines can be read."""
    count, problems = 0, list[str]()
    exported = _is_export(path)
    for number, line in _lines(path, _ANY_LENGTH if exported else MAX_LINE_BYTES):
        if line.lstrip().startswith("[") and not (count or problems):
            fix = "Put each message on a line of its own, as `jq -c '.[]'` does"
            raise HoldoverError(f"Nothing was imported from {path}: it is a JSON list, and not JSON Lines. {fix}.")
        try:
            if exported:
                archive.check_row(row := _row(line))
            count += archive.is_item(row) if exported else _parsed(line) is not None
        except ValueError as error:
            problems.append(f"line {number}: {error}")
    if problems:
        more = [f"and {len(problems) - _PROBLEMS_NAMED} more"] if len(problems) > _PROBLEMS_NAMED else []
        raise HoldoverError("\n  ".join([f"Nothing was imported from {path}:", *problems[:_PROBLEMS_NAMED], *more]))
    return count


def import_file(capture: Capture, path: Path, project: str) -> Iterator[tuple[int, int]]:
    """Store a checked file a batch at a time, and give the messages read and the messages added for each."""
    if _is_export(path):
        yield from archive.restore(
            capture.store, capture.destination, (_row(line) for _, line in _lines(path, _ANY_LENGTH))
        )
        return
    messages = _messages(path, project)
    while batch := list(islice(messages, _MESSAGES_AT_ONCE)):
        yield len(batch), len(capture.destination.add_messages(batch))


def _is_export(path: Path) -> bool:
    return any(archive.HEADER in (parse_row(line) or {}) for _, line in islice(_lines(path), 1))


def _messages(path: Path, project: str) -> Iterator[Message]:
    repeats: Counter[int] = Counter()
    for _, line in _lines(path):
        if parsed := _parsed(line):
            session, role, fields = parsed
            # With no id, the nth "yes" of a session is the same message in every import of it.
            repeats[key := hash((session, role, fields["text"]))] += 1
            turn = json.dumps([project, session, fields["message_id"] or repeats[key]])
            if message := to_message(Entry(turn, role, **fields), Source(project, IMPORTED, session)):
                yield message


def _row(line: str) -> Row:
    try:
        written = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        written = None
    if not isinstance(written, dict):
        raise ValueError('it is not one JSON object, such as {"session": "a", "role": "user", "text": "Hello"}')
    return {key.strip().lower(): value for key, value in written.items()}


def _parsed(line: str) -> tuple[str, Role, dict[str, Any]] | None:
    row = _row(line)
    role = _text(row, "role", required=True).lower()
    if role in _PASSED_OVER:
        return None
    if role not in _ROLES:
        raise ValueError(f'its role is {role[:30]!r}; use "user" or "assistant", and put a name in "speaker"')
    if not isinstance(row.get("text"), str):
        raise ValueError('it needs "text", as a string')
    time = parse_local_time(_text(row, "time")) if _text(row, "time") else None
    fields = {"text": row["text"], "time": time, "message_id": _name(row, "id"), "speaker": _text(row, "speaker")}
    return _name(row, "session", required=True), _ROLES[role], fields


def _name(row: Row, key: str, required: bool = False) -> str:
    """A name that holds a secret is stored as a hash, since redaction alone could make two names one."""
    text = _text(row, key, required)
    return text if redact(text) == text else derived_id("x", text)


def _text(row: Row, key: str, required: bool = False) -> str:
    value = row.get(key)
    if isinstance(value, dict | list):
        raise ValueError(f'its "{key}" should be a string')
    text = "" if value is None else str(value).strip()
    if required and not text:
        raise ValueError(f'it needs "{key}"')
    return text


def _lines(path: Path, limit: int = MAX_LINE_BYTES) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as file:
            for number, line in enumerate(decode_lines(file, limit), 1):
                if len(line.raw) == limit:
                    raise HoldoverError(f"Line {number} of {path} is over {limit // 2**20} MB. Split it.")
                if line.text.strip():
                    yield number, line.checked_text(f"line {number} of {path}")
    except (OSError, UnicodeError) as error:
        raise HoldoverError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error

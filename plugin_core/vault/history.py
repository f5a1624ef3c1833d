"""History: one JSON Lines file per session and machine, one message a line, only ever appended to."""

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from plugin_core.files import append_lines, replace_file
from plugin_core.jsonl import Row, parse_row
from plugin_core.records import Message, derived_id
from plugin_core.text import slug
from plugin_core.times import iso, parse_time
from plugin_core.vault.layout import Vault

FOLDER = "history"
_TEXT_FIELDS = [each.name for each in fields(Message) if each.type is str]


def file_for(vault: Vault, message: Message) -> str:
    # The names are for people; the hashes keep apart what a slug or a case-blind file system would merge.
    project = f"{slug(message.project[-60:].rpartition('/')[2])}-{derived_id('', message.project)[:6]}"
    session = f"{slug(message.host)}-{slug(message.session)}-{derived_id('', message.host, message.session)[:6]}"
    return f"{FOLDER}/{project}/{session}.{vault.machine}.jsonl"


def append(path: Path, messages: list[Message]) -> None:
    append_lines(path, [json.dumps(to_row(message), ensure_ascii=False) for message in messages])


def to_row(message: Message) -> Row:
    return {name: value for name, value in vars(message).items() if value not in ("", None)} | {
        "time": iso(message.time)
    }


def from_row(row: Row) -> Message | None:
    """None if the row is not a message. Fields that a later release added are passed over."""
    texts = {name: row.get(name, "") for name in _TEXT_FIELDS}
    if not (texts["id"] and texts["role"] and all(isinstance(value, str) for value in texts.values())):
        return None
    try:
        time = parse_time(str(row.get("time")))
    except ValueError:
        return None
    exit_code = row.get("exit_code")
    return Message(**texts, time=time, exit_code=exit_code if isinstance(exit_code, int) else None)


def rewrite(path: Path, change: Callable[[Row], Row | None]) -> None:
    """The exception to append-only, for taking text out. Untouched lines, even damaged ones, keep their bytes."""
    lines = []
    with path.open("rb") as file:
        for line in file:
            row = parse_row(line)
            changed = None if row is None else change(row)
            if changed == row:
                lines.append(line)
            elif changed is not None:
                lines.append(json.dumps(changed, ensure_ascii=False).encode() + b"\n")
    if lines:
        replace_file(path, b"".join(lines))
    else:
        path.unlink()

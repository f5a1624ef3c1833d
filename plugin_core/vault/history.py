"""History: one JSON Lines file per session and machine, one message a line, only ever appended to."""

import json
import re
from collections.abc import Container, Sequence
from dataclasses import fields
from pathlib import Path

from plugin_core.records import Message, derived_id
from plugin_core.util.files import append_lines, replace_file
from plugin_core.util.jsonl import Row, parse_row
from plugin_core.util.text import slug
from plugin_core.util.times import iso, parse_time
from plugin_core.vault.layout import Vault

FOLDER = "history"
_TEXT_FIELDS = [each.name for each in fields(Message) if each.type is str]


def file_for(vault: Vault, message: Message) -> str:
    # The names are for people; the hashes keep apart what a slug or a case-blind file system would merge.
    project = f"{slug(message.project[-60:].rpartition('/')[2])}-{derived_id('', message.project)[:6]}"
    session = f"{slug(message.host)}-{slug(message.session)}-{derived_id('', message.host, message.session)[:6]}"
    return f"{FOLDER}/{project}/{session}.{vault.machine}.jsonl"


def is_file_for(name: str, vault: Vault, message: Message) -> bool:
    """Whether some machine would keep the message under that name, which is not so for a copy of the file."""
    stem = file_for(vault, message).removesuffix(f"{vault.machine}.jsonl")
    return bool(re.fullmatch(rf"{re.escape(stem)}\w+\.jsonl", name))


def append(path: Path, messages: list[Message]) -> None:
    append_lines(path, [json.dumps(to_row(message), ensure_ascii=False) for message in messages])


def to_row(message: Message) -> Row:
    row = {name: value for name, value in vars(message).items() if value not in ("", None) and value is not False}
    return row | {"time": iso(message.time)}


def from_row(row: Row) -> Message | None:
    """None if the row is not a message. Fields that a later release added are passed over."""
    texts = {name: row.get(name, "") for name in _TEXT_FIELDS}
    if not (texts["id"] and texts["role"] and all(isinstance(value, str) for value in texts.values())):
        return None
    try:
        time = parse_time(str(row.get("time")))
    except ValueError:
        return None
    exit_code = code if isinstance(code := row.get("exit_code"), int) else None
    return Message(**texts, time=time, exit_code=exit_code, within_turn=row.get("within_turn") is True)


def lines_by_id(content: bytes) -> dict[str, bytes]:
    """Without those that are damaged, or belong to a file of somebody's own."""
    return {str(row.get("id")): line for line in content.splitlines() if (row := parse_row(line)) and "id" in row}


def id_of_fragment(line: bytes) -> str:
    """The id of the message that a torn line was cut from, if that much of it is left."""
    found = re.match(rb'\W{0,3}\{"id": ?"(\w+)"', line)
    return found[1].decode() if found and parse_row(line) is None else ""


def fragment_ids(path: Path) -> set[str]:
    with path.open("rb") as file:
        return set(filter(None, map(id_of_fragment, file)))


def replace_lines(path: Path, messages: Sequence[Message]) -> None:
    new = {message.id: json.dumps(to_row(message), ensure_ascii=False).encode() + b"\n" for message in messages}
    with path.open("rb") as file:
        lines = file.readlines()
    replace_file(path, [new.get(str((parse_row(line) or {}).get("id")), line) for line in lines])


def remove_lines(path: Path, messages: Container[str] = (), fragments: Container[str] = ()) -> None:
    """A message takes its fragments with it, and other lines keep their bytes."""

    def stays(line: bytes) -> bool:
        if row := parse_row(line):
            return str(row.get("id")) not in messages
        return not ((id := id_of_fragment(line)) and (id in messages or id in fragments))

    with path.open("rb") as file:
        lines = file.readlines()
    kept = list(filter(stays, lines))
    if kept and kept != lines:
        replace_file(path, kept)
    elif not kept:
        path.unlink()

"""The whole vault as one JSON Lines file, and back. Restoring adds to a vault, and never replaces what is there."""

import base64
import binascii
import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath

from plugin_core.errors import HoldoverError
from plugin_core.files import decode_text, replace_file
from plugin_core.jsonl import Row
from plugin_core.records import Message, derived_id
from plugin_core.redaction import redact
from plugin_core.store import Store
from plugin_core.vault import attachments, history, notes
from plugin_core.vault.layout import FORMAT, is_note_path

HEADER = "holdover_export"
_AT_ONCE = 500


def export_rows(store: Store) -> Iterator[Row]:
    store.refresh()
    vault = store.vault
    yield {HEADER: FORMAT}
    forgotten = iter(sorted(store.tombstones.bans()))
    while ids := list(islice(forgotten, 10_000)):
        yield {"type": "tombstones", "ids": ids}
    for name in sorted(vault.stamps("", notes.SUFFIXES)):
        path = vault.root / name
        yield {
            "type": "note",
            "file": name,
            "content": redact(decode_text(path.read_bytes())),
            "time": path.stat().st_mtime,
        }
    for name in sorted(vault.stamps(attachments.FOLDER, ("",))):
        yield {"type": "attachment", "file": name, "base64": attachments.encoded((vault.root / name).read_bytes())}
    for key in store.catalog.db.column("SELECT key FROM sessions ORDER BY key"):
        for message in store.catalog.messages("session_key = ? ORDER BY key", key):
            yield {"type": "message", **history.to_row(message)}


def check_row(row: Row) -> None:
    """Raises ValueError with what is wrong."""
    kind = row.get("type")
    if HEADER in row:
        if row[HEADER] != FORMAT:
            raise ValueError(f"it was exported in format {row[HEADER]}, and this holdover knows {FORMAT}; upgrade")
    elif kind == "message":
        if history.from_row(row) is None:
            raise ValueError("it is not a whole message")
    elif kind == "tombstones":
        if not isinstance(row.get("ids"), list) or not all(isinstance(id, str) and id.isalnum() for id in row["ids"]):
            raise ValueError("its ids are not a list of ids")
    elif kind in ("note", "attachment"):
        _file_in(row)
    else:
        raise ValueError(f"its type {str(kind)[:30]!r} is not one that an export has")


def restore(store: Store, rows: Iterator[Row]) -> Iterator[tuple[int, int]]:
    """Store checked rows a batch at a time, and give the items read and the items added for each."""
    store.refresh()
    while batch := list(islice(rows, _AT_ONCE)):
        counts: Counter[str] = Counter()
        messages = [
            _redacted(message) for row in batch if row.get("type") == "message" and (message := history.from_row(row))
        ]
        with store.locked():
            store.vault.prepare_to_write()
            for row in batch:
                if row.get("type") == "tombstones":
                    # What the other vault forgot is kept out from now on, but an import never deletes.
                    store.tombstones.add(id for id in row["ids"] if not store.catalog.file_of(id))
                elif row.get("type") in ("note", "attachment"):
                    counts.update(read=1, added=_restore_file(store, row))
        yield counts["read"] + len(messages), counts["added"] + len(store.add_messages(messages))
    store.refresh()


def is_item(row: Row) -> bool:
    return row.get("type") in ("note", "attachment", "message")


def to_line(row: Row) -> bytes:
    return json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n"


def _redacted(message: Message) -> Message:
    return replace(message, text=redact(message.text), speaker=redact(message.speaker), branch=redact(message.branch))


def _file_in(row: Row) -> tuple[str, bytes]:
    name = row.get("file")
    if not isinstance(name, str) or "\0" in name:
        raise ValueError("it has no file name")
    parts = PureWindowsPath(name).parts
    inside = parts and not PureWindowsPath(name).anchor and not any(part.startswith(".") for part in parts)
    name = "/".join(parts)
    if row["type"] == "note" and inside and is_note_path(name, notes.SUFFIXES) and isinstance(row.get("content"), str):
        return name, redact(row["content"]).encode()
    if row["type"] == "attachment" and inside and len(parts) > 1 and parts[0] == attachments.FOLDER:
        try:
            return name, attachments.redacted(base64.b64decode(row.get("base64", ""), validate=True))
        except (binascii.Error, TypeError) as error:
            raise ValueError("its content is not base64") from error
    raise ValueError(f"{name[:80]!r} is no place for a {row['type']}, or it has no content")


def _restore_file(store: Store, row: Row) -> bool:
    """A different file of the same name is kept, and this one goes beside it."""
    name, data = _file_in(row)
    forgotten = store.tombstones.ids()
    named = PurePosixPath(name)
    if (notes.id_in(decode_text(data), name) if row["type"] == "note" else named.parts[1]) in forgotten:
        return False
    for candidate in (named, named.with_stem(f"{named.stem}-{derived_id('', data.hex())[:6]}")):
        path: Path = store.vault.root / candidate
        if not path.resolve().is_relative_to(store.vault.root.resolve()):
            raise HoldoverError(f"{path} leads out of the vault through a link, so it was not written.")
        if not path.exists():
            replace_file(path, data)
            if isinstance(row.get("time"), int | float):
                os.utime(path, (row["time"], row["time"]))  # It is the date of a note that states none.
            return True
        if path.read_bytes() == data or redact(decode_text(path.read_bytes())).encode() == data:
            break
    return False

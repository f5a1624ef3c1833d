"""The whole vault as one JSON Lines file, and back. Restoring adds to a vault, and never replaces what is there."""

import base64
import binascii
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path, PurePosixPath, PureWindowsPath

from plugin_core.errors import HoldoverError
from plugin_core.records import Message, derived_id
from plugin_core.redaction import redact
from plugin_core.store.store import Destination, Store
from plugin_core.util.files import decode_text, replace_file
from plugin_core.util.jsonl import Row
from plugin_core.vault import attachments, history, notes
from plugin_core.vault.file_secrets import remove_secrets
from plugin_core.vault.layout import FORMAT, is_history_path, is_note_path

HEADER = "holdover_export"
_AT_ONCE = 500


def export_rows(store: Store, left_out: Callable[[str], object] = lambda problem: None) -> Iterator[Row]:
    """`left_out` is told of each file, folder or line that could not be read."""
    store.vault.check_present()
    store.refresh()
    vault = store.vault
    yield {HEADER: FORMAT}
    forgotten = iter(sorted(store.tombstones.bans()))
    while ids := list(islice(forgotten, 10_000)):
        yield {"type": "tombstones", "ids": ids}
    for folder, suffixes, row_for in (("", notes.SUFFIXES, _note_row), (attachments.FOLDER, ("",), _attachment_row)):
        for name in sorted(vault.stamps(folder, suffixes)):
            try:
                yield row_for(name, vault.root / name)
            except OSError as error:
                left_out(f"{vault.root / name}: it cannot be read ({error.strerror})")
    for problem in _passed_over(store):
        left_out(problem)
    for message in chain.from_iterable(store.catalog.all_sessions()):
        yield {"type": "message", **history.to_row(message)}


def check_row(row: Row) -> None:
    """Raises ValueError with what is wrong."""
    kind = row.get("type")
    if HEADER in row:
        if row[HEADER] != FORMAT:
            raise ValueError(f"it was exported in format {row[HEADER]!r}, and this holdover knows {FORMAT}; upgrade")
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


def restore(store: Store, destination: Destination, rows: Iterator[Row]) -> Iterator[tuple[int, int]]:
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
        yield counts["read"] + len(messages), counts["added"] + len(destination.add_messages(messages))
    store.refresh()


def is_item(row: Row) -> bool:
    return row.get("type") in ("note", "attachment", "message")


def to_line(row: Row) -> bytes:
    return json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n"


def _passed_over(store: Store) -> list[str]:
    """What the listing of the vault and the catalog of its history do not hold."""
    root = store.vault.root
    unread = store.mirror.files_with_problems()
    problems = [f"{root / name}: {problem}" for name, problem in unread if is_history_path(name)]
    problems += [
        f"{root / name}: its name is not UTF-8, so it is passed over. Rename it" for name in store.vault.misnamed()
    ]
    errors: list[OSError] = []
    for _, folders, _ in os.walk(root, onerror=errors.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
    closed = (error for error in errors if not isinstance(error, FileNotFoundError))
    return [*dict.fromkeys(problems), *(f"{error.filename}: it cannot be read ({error.strerror})" for error in closed)]


def _note_row(name: str, path: Path) -> Row:
    """The content is the note's text. Where the file is not just that text in UTF-8, its bytes go with it."""
    data = _clean_note(path.read_bytes())
    content = decode_text(data)
    row = {"type": "note", "file": name, "content": content, "time": path.stat().st_mtime}
    return row if content.encode() == data else row | {"base64": attachments.encoded(data)}


def _attachment_row(name: str, path: Path) -> Row:
    return {"type": "attachment", "file": name, "base64": attachments.encoded(path.read_bytes())}


def _clean_note(data: bytes) -> bytes:
    return remove_secrets(data, is_note=True)[0]


def _clean_attachment(data: bytes) -> bytes:
    return attachments.without_secrets(data)[0]


def _redacted(message: Message) -> Message:
    """It was redacted when it was stored, so a guess now would only make the copy differ."""
    text, speaker, branch = (redact(each, certain=True) for each in (message.text, message.speaker, message.branch))
    return replace(message, text=text, speaker=speaker, branch=branch)


def _file_in(row: Row) -> tuple[str, bytes]:
    name = row.get("file")
    if not isinstance(name, str) or "\0" in name:
        raise ValueError("it has no file name")
    # "Q: why.md" is a good name except on Windows, so only this system's idea of a drive counts.
    parts, hidden = Path(name).parts, any(part.startswith(".") for part in PureWindowsPath(name).parts)
    inside = parts and not (hidden or Path(name).anchor or PureWindowsPath(name).root)
    name = "/".join(parts)
    if row["type"] == "note" and inside and is_note_path(name, notes.SUFFIXES) and isinstance(row.get("content"), str):
        return name, _bytes_in(row) if "base64" in row else row["content"].encode(errors="replace")
    if row["type"] == "attachment" and inside and len(parts) > 1 and parts[0] == attachments.FOLDER:
        return name, _bytes_in(row)
    raise ValueError(f"{name[:80]!r} is no place for a {row['type']}, or it has no content")


def _bytes_in(row: Row) -> bytes:
    try:
        return base64.b64decode(row.get("base64", ""), validate=True)
    except (binascii.Error, TypeError) as error:
        raise ValueError("its content is not base64") from error


def _restore_file(store: Store, row: Row) -> bool:
    """A different file of the same name is kept, and this one goes beside it."""
    is_note = row["type"] == "note"
    clean = _clean_note if is_note else _clean_attachment
    name, exported = _file_in(row)
    data = clean(exported)
    forgotten = store.tombstones.ids()
    named = PurePosixPath(name)
    if (notes.id_in(decode_text(data), name) if is_note else named.parts[1]) in forgotten:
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
        if clean(present := path.read_bytes()) == data or (is_note and _same_words(present, exported)):
            break
    return False


def _same_words(present: bytes, exported: bytes) -> bool:
    """Older exports hold a note in UTF-8 with LF line ends, redacted by guesses too."""
    text = decode_text(present)
    return exported in (text.encode(), redact(text).encode())

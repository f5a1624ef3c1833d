"""`holdover rescan`: today's redaction rules, applied to what is already stored. Every id stays as it was."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.files import decode_text, read_limited, replace_file
from plugin_core.jsonl import parse_row
from plugin_core.redaction import redact
from plugin_core.store import Store
from plugin_core.text import slug
from plugin_core.vault import attachments, front_matter, history, notes

_REDACTED_FIELDS = ("text", "speaker", "branch")


@dataclass
class Rescanned:
    """How many of each were changed."""

    messages: int = 0
    notes: int = 0
    attachments: int = 0
    problems: list[str] = field(default_factory=list)


def rescan(store: Store) -> Rescanned:
    """The index's files are clean once the worker has caught up. One bad file never hides the others."""
    done, vault = Rescanned(), store.vault

    def changed(folder: str, suffixes: tuple[str, ...], clean: Callable[[Store, str], int]) -> Iterator[int]:
        for name in sorted(vault.stamps(folder, suffixes)):
            try:
                with store.locked():
                    yield clean(store, name)
            except (OSError, ValueError, HoldoverError) as error:
                done.problems.append(redact(f"{vault.root / name} was not rescanned: {error}"))

    with store.locked():
        vault.prepare_to_write()
        vault.remove_unfinished_files()
    store.refresh()
    done.messages = sum(changed(history.FOLDER, (".jsonl",), _clean_history))
    done.notes = sum(changed("", notes.SUFFIXES, _clean_note))
    done.attachments = sum(changed(attachments.FOLDER, ("",), _clean_attachment))
    store.refresh()
    store.state.drop_secrets()
    store.catalog.set_mark("purge", time.time())
    return done


def _clean_history(store: Store, name: str) -> int:
    path = store.vault.root / name
    with path.open("rb") as file:
        old = file.readlines()
    new = [_clean_line(line) for line in old]
    if new != old:
        # The whole session is catalogued again, since a message that is updated alone would move to its end.
        with store.catalog.db.transaction():
            store.catalog.remove(str(row.get("id")) for line in old if (row := parse_row(line)))
            store.catalog.db.run("DELETE FROM files WHERE name = ?", name)
        replace_file(path, new)
        store.refresh()
    return sum(before != after for before, after in zip(old, new, strict=True))


def _clean_line(line: bytes) -> bytes:
    row = parse_row(line)
    if row is None:  # Torn, but it may still hold a secret.
        torn = line.decode(errors="replace").removesuffix("\n")
        return line if redact(torn) == torn else f"{redact(torn)}\n".encode()
    clean = row | {name: redact(row[name]) for name in _REDACTED_FIELDS if isinstance(row.get(name), str)}
    return line if clean == row else json.dumps(clean, ensure_ascii=False).encode(errors="replace") + b"\n"


def _clean_note(store: Store, name: str) -> bool:
    path = store.vault.root / name
    original = path.read_bytes()
    old = decode_text(original)
    new = _clean_document(old)
    id = store.catalog.db.value("SELECT id FROM items WHERE file = ?", name) or notes.id_in(old, name)
    stem = _clean_stem(PurePosixPath(name).stem, old, new, id)
    if (new, stem) == (old, path.stem):
        return False
    if stem != path.stem and notes.id_in(new, "") != id:  # Its id came from the name that it is about to lose.
        new = front_matter.edit(new, {"id": id})
    replace_file(path.with_stem(stem), (new.replace("\n", "\r\n") if b"\r" in original else new).encode())
    if stem != path.stem:
        path.unlink()
    return True


def _clean_document(document: str) -> str:
    if redact(document) == document:
        return document
    # Fields go first and one by one: left unquoted, a marker would be read as a YAML list.
    with suppress(ValueError):
        fields = front_matter.parse(document)[0]
        changes = {name: clean for name, value in fields.items() if (clean := _clean_field(name, value)) != value}
        document = front_matter.edit(document, changes) if changes else document
    return redact(document)


def _clean_field(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_clean_field(name, each) for each in value]
    return redact(f"{name}: {value}").removeprefix(f"{name}: ") if isinstance(value, str) else value


def _clean_stem(stem: str, old: str, new: str, id: str) -> str:
    """Our file names quote their notes in lower case and cut short, where no rule would know the secret."""
    words = re.findall(r"[^\W_]+", redact(stem).lower())
    was, now = old.lower(), new.lower()
    kept = [word for word in words if word in now or word not in was]
    if kept == words and redact(stem) == stem:
        return stem
    return f"{slug(' '.join(word for word in kept if word != id[-6:]))}-{id[-6:]}"


def _clean_attachment(store: Store, name: str) -> bool:
    old = read_limited(store.vault.root / name, attachments.MAX_BYTES)
    if (new := attachments.redacted(old)) != old:
        replace_file(store.vault.root / name, new)
    return new != old

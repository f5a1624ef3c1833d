"""Notes: one Markdown file each, which people also write and edit."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.files import decode_text, replace_file
from plugin_core.records import GLOBAL, KINDS, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.text import clip_middle, one_line, slug
from plugin_core.times import iso, parse_time
from plugin_core.vault import front_matter
from plugin_core.vault.layout import Vault
from plugin_core.vault.links import links_in, targets_in

FOLDER = "notes"
SUFFIXES = (".md", ".markdown")
MAX_CHARACTERS = 1_000_000

RESERVED = frozenset({*Note.__dataclass_fields__, "created", "type", "pin", "description", "permalink"})
"""Front matter fields with a meaning of their own. Any other may name a relation."""

_TIMES = ("created", "valid_from", "valid_until")


def file_for(note: Note) -> str:
    folder = f"{FOLDER}/documents" if note.location else FOLDER
    return f"{folder}/{slug(note.title or note.summary or note.text)}-{note.id[-6:]}.md"


def is_named_by_us(name: str) -> bool:
    return bool(re.search(r"-[a-z2-7]{6}\.md$", name))


def write(path: Path, note: Note) -> None:
    fields = {"id": note.id, "kind": note.kind, "project": note.project or "global", "created": note.time}
    fields |= {
        name: value for name, value in vars(note).items() if name not in (*fields, "text", "time", "links") and value
    }
    replace_file(path, front_matter.render(_as_written(fields), note.text).encode())


def edit(path: Path, changes: Mapping[str, Any], text: str | None = None, added: str = "") -> None:
    """Change some fields, replace the text or add to it, and keep the rest of the file as its owner wrote it."""
    original = path.read_bytes()
    try:
        edited = front_matter.edit(decode_text(original), _as_written(changes), text)
    except ValueError as error:
        raise HoldoverError(f"Cannot change {path}: {error}. Make the change in an editor.") from error
    edited = f"{edited.rstrip()}{added}\n" if added else edited
    replace_file(path, (edited.replace("\n", "\r\n") if b"\r" in original else edited).encode())


def read(vault: Vault, name: str) -> tuple[Note, list[str]]:
    """The note, and what is wrong with its file. A person may have typed a secret, so what we copy is redacted."""
    path = vault.root / name
    with path.open("rb") as file:
        document = decode_text(file.read(MAX_CHARACTERS * 4))
    problems: list[str] = []
    try:
        fields, body = front_matter.parse(document)
    except ValueError as error:
        # Its project is unknown now. Filing it under its own name keeps it out of other projects' sessions.
        problems.append(f"{error}, so only a search of all projects finds it")
        fields, body = {"project": name}, document
    if len(body) > MAX_CHARACTERS:
        problems.append(f"it is over {MAX_CHARACTERS:,} characters, so part of it cannot be searched")

    def text(key: str) -> str:
        value = fields.get(key)
        return one_line(redact(value)) if isinstance(value, str) and value not in ("null", "~") else ""

    def time(key: str) -> float | None:
        try:
            return parse_time(text(key)) if text(key) else None
        except ValueError as error:
            problems.append(f"{key} is ignored: {error}")
            return None

    ours = re.fullmatch(r"n[a-z2-7]{12}", text("id").lower())
    kind = (text("kind") or text("type")).lower()
    if text("kind") and kind not in KINDS:
        problems.append(f"its kind is read as fact, since {kind[:30]!r} is none of {', '.join(KINDS)}")
    linking = {key: value for key, value in fields.items() if key not in RESERVED}
    note = Note(
        id=ours[0] if ours else id_from_name(name),
        text=clip_middle(redact(body), MAX_CHARACTERS).strip("\n").rstrip(),
        time=time("created") or path.stat().st_mtime,
        kind=kind if kind in KINDS else "fact",
        project=GLOBAL if text("project").lower() == "global" else text("project"),
        title=text("title") or ("" if ours else redact(path.stem)),
        summary=text("summary") or text("description"),
        tags=tuple(tag.lstrip("#") for tag in _listed(fields.get("tags"))),
        pinned=(text("pinned") or text("pin")).lower() in ("true", "yes", "y", "on", "1"),
        host=text("host"),
        session=text("session"),
        sources=_listed(fields.get("sources")),
        imported_from=text("imported_from"),
        supersedes=tuple(targets_in(fields.get("supersedes"))) or _listed(fields.get("supersedes")),
        superseded_by=next(iter(targets_in(fields.get("superseded_by"))), text("superseded_by")),
        valid_from=time("valid_from"),
        valid_until=time("valid_until"),
        aliases=(*_listed(fields.get("aliases")), *_listed(fields.get("permalink"))),
        # A fetched page's brackets are not its reader's links.
        links=tuple((name, redact(target)) for name, target in links_in(linking, "" if text("location") else body)),
        attachments=_listed(fields.get("attachments")),
        location=text("location"),
        sessions=_listed(fields.get("sessions")),
    )
    return note, problems


def linked_fields(path: Path) -> dict[str, list[str]]:
    """The front matter fields that hold links, with the names that they link to."""
    try:
        fields, _ = front_matter.parse(decode_text(path.read_bytes()))
    except ValueError:
        return {}
    return {key: names for key, value in fields.items() if key not in RESERVED and (names := targets_in(value))}


def id_in(document: str, name: str) -> str:
    stated = re.search(r"^id: *[\"']?(n[a-z2-7]{12})\b", document[:4_000], re.MULTILINE)
    return stated[1] if stated else id_from_name(name)


def id_from_name(name: str) -> str:
    """The id of a note whose file does not give one."""
    return derived_id("n", name)


def _listed(value: Any) -> tuple[str, ...]:
    values = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(one_line(redact(each)) for each in values if isinstance(each, str) and each.strip())


def _as_written(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: iso(value) if name in _TIMES and value is not None else value for name, value in fields.items()}

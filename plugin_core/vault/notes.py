"""Notes: one Markdown file each, which people also write and edit."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.records import GLOBAL, KINDS, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.util.files import decode_text, replace_file
from plugin_core.util.saved_text import decode
from plugin_core.util.text import clip_middle, one_line, slug
from plugin_core.util.times import iso, parse_time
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
    try:
        saved = decode(path.read_bytes())
        if "\0" in saved.raw:
            raise ValueError(saved.problem)
        edited = front_matter.edit(saved.text, _as_written(changes), text)
        if added:  # Line ends that are there already count towards the gap before it.
            edited += added.removeprefix("\n" * min(len(edited) - len(edited.rstrip("\n")), 2)) + "\n"
        replace_file(path, saved.rewritten(edited))
    except ValueError as error:
        raise HoldoverError(f"Cannot change {path}: {error}. Make the change in an editor.") from error
    except HoldoverError as error:
        raise HoldoverError(f"Cannot change {path}. {error}") from error


def read(vault: Vault, name: str) -> tuple[Note, list[str]]:
    """The note, and what is wrong with its file. A person may have typed a secret, so what we copy is redacted."""
    path = vault.root / name
    fields, body, problems = _parsed(path.read_bytes(), name)
    if len(body) > MAX_CHARACTERS:
        problems.append(f"it is over {MAX_CHARACTERS:,} characters, so part of it cannot be searched")

    def text(key: str) -> str:
        value = fields.get(key)
        return _words(value) if isinstance(value, str) else ""

    def exact(key: str) -> str:
        return _identifier(value) if isinstance(value := fields.get(key), str) else ""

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
    # A project is compared with a folder's name, so it is never tidied or redacted. Only lone surrogates must go.
    project = value.encode(errors="replace").decode() if isinstance(value := fields.get("project"), str) else ""
    linking = {key: value for key, value in fields.items() if key not in RESERVED}
    note = Note(
        id=ours[0] if ours else id_from_name(name),
        text=clip_middle(redact(body), MAX_CHARACTERS).strip("\n").rstrip(),
        time=time("created") or path.stat().st_mtime,
        kind=kind if kind in KINDS else "fact",
        project=GLOBAL if project.lower() == "global" else project,
        title=text("title") or ("" if ours else redact(path.stem)),
        summary=text("summary") or text("description"),
        tags=tuple(tag.lstrip("#") for tag in _listed(fields.get("tags"), redact)),
        pinned=(text("pinned") or text("pin")).lower() in ("true", "yes", "y", "on", "1"),
        host=exact("host"),
        session=exact("session"),
        sources=_listed(fields.get("sources"), _identifier),
        imported_from=exact("imported_from"),
        supersedes=tuple(targets_in(fields.get("supersedes"))) or _listed(fields.get("supersedes")),
        superseded_by=next(iter(targets_in(fields.get("superseded_by"))), text("superseded_by")),
        valid_from=time("valid_from"),
        valid_until=time("valid_until"),
        aliases=(*_listed(fields.get("aliases")), *_listed(fields.get("permalink"))),
        # A fetched page's brackets are not its reader's links.
        links=tuple((name, redact(target)) for name, target in links_in(linking, "" if text("location") else body)),
        attachments=_listed(fields.get("attachments"), _identifier),
        location=exact("location"),
        sessions=_listed(fields.get("sessions"), _identifier),
        folder=exact("folder").removeprefix("./").strip("/"),
    )
    return note, problems


def own_fields(path: Path) -> dict[str, Any]:
    """The front matter fields that mean nothing to us, and so may hold links."""
    try:
        fields, _ = front_matter.parse(decode_text(path.read_bytes()))
    except ValueError:
        return {}
    return {key: value for key, value in fields.items() if key not in RESERVED}


def id_in(document: str, name: str) -> str:
    stated = re.search(r"^id: *[\"']?(n[a-z2-7]{12})\b", document[:4_000], re.MULTILINE)
    return stated[1] if stated else id_from_name(name)


def id_from_name(name: str) -> str:
    """The id of a note whose file does not give one."""
    return derived_id("n", name)


def _parsed(data: bytes, name: str) -> tuple[dict[str, Any], str, list[str]]:
    """The fields, the body and the problems.

    Where the project cannot be read, filing the note under its own name keeps it out of other projects' sessions.
    """
    saved = decode(data)
    problems = [f"{saved.problem}. Save it as UTF-8"] if saved.problem else []
    document = saved.text[: MAX_CHARACTERS * 4]
    if "\0" in document.partition("\n")[0]:  # Broken UTF-16, which hides any front matter.
        return {"project": name}, document, problems
    try:
        return *front_matter.parse(document), problems
    except ValueError as error:
        return {"project": name}, document, [*problems, f"{error}, so only a search of all projects finds it"]


def _words(value: str) -> str:
    return one_line(redact(value))


def _identifier(value: str) -> str:
    """It is compared with other copies of itself, so its spaces stay, and so does a part that only looks random."""
    return redact(value, certain=True)


def _listed(value: Any, clean: Callable[[str], str] = _words) -> tuple[str, ...]:
    values = map(str.strip, value.split(",")) if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(clean(value) for value in values if isinstance(value, str) and value.strip())


def _as_written(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: iso(value) if name in _TIMES and value is not None else value for name, value in fields.items()}

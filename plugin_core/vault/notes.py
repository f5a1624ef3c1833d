"""Notes: one Markdown file each, which people also write and edit."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.language.properties import YES
from plugin_core.records import CARD, GLOBAL, KINDS, Note, derived_id, is_message_id
from plugin_core.redaction import redact
from plugin_core.rules.checks.form import BadCheck, checked
from plugin_core.util.files import decode_text, replace_file
from plugin_core.util.saved_text import decode
from plugin_core.util.text import clip_middle, one_line, slug
from plugin_core.util.times import iso, parse_local_time
from plugin_core.vault import front_matter, templates
from plugin_core.vault.dormancy import TEMPLATE, dormancy_of
from plugin_core.vault.layout import Vault
from plugin_core.vault.links import entries_in, links_in, targets_in, with_links_changed, without_links
from plugin_core.vault.properties import properties_in

FOLDER = "notes"
SUFFIXES = (".md", ".markdown")
MAX_CHARACTERS = 1_000_000

_NOT_FIELDS = ("text", "time", "links", "properties", "dormancy")
RESERVED = frozenset({*Note.__dataclass_fields__, "created", "type", "pin", "description", "permalink"}) - {
    *_NOT_FIELDS
}
"""Front matter fields with a meaning of their own. Any other is a property, and may name a relation."""
_PROVENANCE = ("host", "session", "sessions", "sources", "location", "folder", "files", "quote", "confirmed_by")
"""In a note that we did not write, these are more likely a server's name, a reading list or a town."""

_TIMES = ("created", "valid_from", "valid_until")


def file_for(note: Note) -> str:
    folder = f"{FOLDER}/documents" if note.location else f"{FOLDER}/cards" if note.kind == CARD else FOLDER
    return f"{folder}/{slug(note.title or note.summary or note.text)}-{note.id[-6:]}.md"


def is_named_by_us(name: str) -> bool:
    return bool(re.search(r"-[a-z2-7]{6}\.md$", name))


def write(path: Path, note: Note) -> None:
    fields = {"id": note.id, "kind": note.kind, "project": note.project or "global", "created": note.time}
    fields |= {name: value for name, value in vars(note).items() if name not in (*fields, *_NOT_FIELDS) and value}
    fields |= {name: value for name, value in note.properties if name != "id" and re.fullmatch(r"[\w.]+", name)}
    replace_file(path, front_matter.render(_as_written(fields), note.text).encode())


def edit(path: Path, changes: Mapping[str, Any], text: str | None = None, added: str = "") -> None:
    """Change some fields, replace the text or add to it, and keep the rest of the file as its owner wrote it."""
    try:
        saved = decode(path.read_bytes())
        if "\0" in saved.raw:
            raise ValueError(saved.problem)
        if "project" in changes and _is_own_project(front_matter.parse(saved.text)[0].get("project")):
            if changes["project"] != "global":
                raise ValueError("its project field is a link or a list of yours, which would be lost")
            changes = {name: value for name, value in changes.items() if name != "project"}
        edited = front_matter.edit(saved.text, _as_written(changes), text)
        if added:  # Line ends that are there already count towards the gap before it.
            edited += added.removeprefix("\n" * min(len(edited) - len(edited.rstrip("\n")), 2)) + "\n"
        replace_file(path, saved.rewritten(edited))
    except ValueError as error:
        raise HoldoverError(f"Cannot change {path}: {error}. Make the change in an editor.") from error
    except HoldoverError as error:
        raise HoldoverError(f"Cannot change {path}. {error}") from error


def change_links(path: Path, new_target: Callable[[str], str | None]) -> None:
    """`new_target` gives a link's new name, nothing to take it out, or None to leave it."""
    changes: dict[str, Any] = {}
    with suppress(ValueError):  # Front matter that is broken, or a field that holds more than a list.
        fields, body = front_matter.parse(decode_text(path.read_bytes()))
        for name, value in fields.items():
            if any(new_target(target) is not None for target in targets_in(value)):
                left = (without_links(each, lambda target: new_target(target) == "") for each in entries_in(value))
                entries = [with_links_changed(each, new_target) for each in left if each]
                changes[name] = (entries[0] if entries and isinstance(value, str) else entries) or None
        if (text := with_links_changed(body, new_target)) != body or changes:
            edit(path, changes, None if text == body else text.removesuffix("\n"))


def read(vault: Vault, name: str, template_places: Sequence[str] = ()) -> tuple[Note, list[str]]:
    """The note, and what is wrong with its file. A person may have typed a secret, so what we copy is redacted."""
    path = vault.root / name
    fields, body, problems, is_unfilled = _parsed(path.read_bytes(), name)
    if len(body) > MAX_CHARACTERS:
        problems.append(f"it is over {MAX_CHARACTERS:,} characters, so part of it cannot be searched")

    def text(key: str) -> str:
        value = fields.get(key)
        return _words(value) if isinstance(value, str) else ""

    def exact(key: str) -> str:
        return _identifier(value) if isinstance(value := fields.get(key), str) else ""

    def time(key: str) -> float | None:
        try:
            return parse_local_time(text(key).strip("[]")) if text(key) else None
        except ValueError as error:
            problems.append(f"{key} is ignored: {error}")
            return None

    ours = re.fullmatch(r"n[a-z2-7]{12}", text("id").lower())
    has_own_project = _is_own_project(fields.get("project"))
    # A task of somebody's own project is not one for every session's brief, and only we make threads.
    kind = text("kind").lower() or ("" if has_own_project else text("type").lower().replace("thread", ""))
    is_known = kind in KINDS or bool(ours and kind == CARD)
    if text("kind") and not is_known:
        problems.append(f"its kind is read as fact, since {kind[:30]!r} is none of {', '.join(KINDS)}")
    # A project is compared with a folder's name, so it is never tidied or redacted. Only lone surrogates must go.
    project = value.encode(errors="replace").decode() if isinstance(value := fields.get("project"), str) else ""
    location = exact("location") if ours or text("kind") == "document" else ""
    check, has_check = "", kind == "preference" and _is_a_check(fields.get("check"))
    try:
        check = checked(fields["check"]) if has_check else ""
    except BadCheck as error:
        problems.append(f"its check is ignored, since {error}")
    is_own = dict.fromkeys(_PROVENANCE, not ours) | {
        "check": not has_check,
        "id": not ours,
        "kind": not is_known,
        "type": text("type").lower() != kind or kind not in KINDS,
        "project": has_own_project or (not ours and project != name and _reads_as_title(project)),
    }
    own = {key: value for key, value in fields.items() if is_own.get(key, key not in RESERVED)}
    note = Note(
        id=ours[0] if ours else id_from_name(name),
        text=clip_middle(redact(body), MAX_CHARACTERS).strip("\n").rstrip(),
        time=time("created") or path.stat().st_mtime,
        kind=kind if is_known else "fact",
        project=GLOBAL if has_own_project or project.lower() == "global" else project,
        title=text("title") or ("" if ours else redact(path.stem)),
        summary=text("summary") or text("description"),
        tags=tuple(tag.lstrip("#") for tag in _listed(fields.get("tags"), redact)),
        pinned=bool(YES.matches(text("pinned") or text("pin"))),
        host=exact("host"),
        session=exact("session"),
        sources=tuple(each for each in _listed(fields.get("sources"), _identifier) if ours or is_message_id(each)),
        files=_listed(fields.get("files"), _identifier) if ours else (),
        quote=text("quote") if ours else "",
        confirmed_by=text("confirmed_by") if ours else "",
        check=check,
        check_author=exact("check_author"),
        file_agrees=exact("file_agrees"),
        file_disagrees=exact("file_disagrees"),
        saved_by=exact("saved_by") if ours else "",
        imported_from=exact("imported_from"),
        supersedes=tuple(targets_in(fields.get("supersedes"))) or _listed(fields.get("supersedes")),
        superseded_by=next(iter(targets_in(fields.get("superseded_by"))), text("superseded_by")),
        valid_from=time("valid_from"),
        valid_until=time("valid_until"),
        aliases=(*_listed(fields.get("aliases")), *_listed(fields.get("permalink"))),
        # A fetched page's brackets are not its reader's links.
        links=tuple((name, redact(target)) for name, target in links_in(own, "" if location else body)),
        attachments=_listed(fields.get("attachments"), _identifier),
        location=location,
        sessions=_listed(fields.get("sessions"), _identifier),
        folder=exact("folder").removeprefix("./").strip("/"),
        properties=properties_in(own),
    )
    if templates.is_among_templates(name, template_places) or (is_unfilled and not ours):
        return replace(note, dormancy=TEMPLATE), []  # What is wrong with it is put right when it is filled in.
    return replace(note, dormancy=dormancy_of(note, name, bool(ours))), problems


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


def _parsed(data: bytes, name: str) -> tuple[dict[str, Any], str, list[str], bool]:
    """The fields, the body, the problems, and whether it has a template's placeholders.

    Where the project cannot be read, filing the note under its own name keeps it out of other projects' sessions.
    """
    saved = decode(data)
    problems = [f"{saved.problem}. Save it as UTF-8"] if saved.problem else []
    document = saved.text[: MAX_CHARACTERS * 4]
    if "\0" in document.partition("\n")[0]:  # Broken UTF-16, which hides any front matter.
        return {"project": name}, document, problems, False
    block = front_matter.block_of(document)
    try:
        fields, body = front_matter.parse(templates.with_plain_fields(document, block))
    except ValueError as error:
        fields, body = {"project": name}, document
        problems.append(f"{error}, so only a search of all projects finds it")
    return fields, body, problems, templates.is_unfilled(block, body)


def _is_own_project(value: Any) -> bool:
    """A link or a list names a project of the person's, such as a house move. Ours are repositories and folders."""
    return isinstance(value, list | dict) or (isinstance(value, str) and value.startswith("[["))


def _is_a_check(value: Any) -> bool:
    """Plain words under that name are a property of the person's."""
    return isinstance(value, dict) or (isinstance(value, str) and value.startswith("{"))


def _reads_as_title(project: str) -> bool:
    """Such as "Website relaunch". The `project` setting could give that name too, so the note stays filed under it."""
    is_ours = project.lower() == "global" or re.search(r"[/\\]", project)
    return not is_ours and (" " in project or project != project.lower())


def _words(value: str) -> str:
    return one_line(redact(value))


def _identifier(value: str) -> str:
    """It is compared with other copies of itself, so its spaces stay, and so does a part that only looks random."""
    return redact(value, certain=True)


def _listed(value: Any, clean: Callable[[str], str] = _words) -> tuple[str, ...]:
    values = map(str.strip, value.split(",")) if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(clean(value) for value in values if isinstance(value, str) and value.strip())


def _as_written(fields: Mapping[str, Any]) -> dict[str, Any]:
    written = {name: iso(value) if name in _TIMES and value is not None else value for name, value in fields.items()}
    return written | ({"check": json.loads(fields["check"])} if _is_a_check(fields.get("check")) else {})

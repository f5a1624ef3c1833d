"""Reading and deleting a note's attachments. Each is known by its path in the vault, which its note lists."""

import mimetypes
from pathlib import Path
from typing import NotRequired, TypedDict

from plugin_core.calls.arguments import Offset
from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.records import Note
from plugin_core.redaction import redact
from plugin_core.store import queries
from plugin_core.util.files import read_limited
from plugin_core.util.text import clip
from plugin_core.vault import attachments, notes

PART_CHARACTERS = 40_000
_LARGEST_IMAGE_BYTES = 2**20
# Those that models can be shown, by how each begins. One that is not what it is called would fail the host's request.
_IMAGES = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8\xff", "image/gif": b"GIF8", "image/webp": b"RIFF"}


class Attachment(TypedDict):
    id: str
    note: str
    file: str
    bytes: int
    media_type: str
    text: str | None
    """One part of it, if it is text."""
    has_more: bool
    base64: str | None
    """All of it, if it is a small image."""
    link: NotRequired[str]
    link_seconds: NotRequired[int]
    """From a server: where all of it can be fetched, and for how long."""


class Detached(TypedDict):
    id: str
    note: str


def read_attachment(call: Call, id: str, offset: Offset = 0) -> Attachment:
    """`offset` counts parts of its text."""
    note, path = attachment_at(call, id)
    data = read_limited(path, attachments.MAX_BYTES)
    media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
    is_image = media_type in _IMAGES and data.startswith(_IMAGES[media_type])
    text = None if is_image else attachments.text_of(data)
    start, stop = offset * PART_CHARACTERS, (offset + 1) * PART_CHARACTERS
    # Its owner may have edited it since it was stored. A secret may lie across two parts, so each is cut afterwards.
    text = text and redact(text[: stop + PART_CHARACTERS], certain=True) + text[stop + PART_CHARACTERS :]
    return {
        "id": id.strip(),
        "note": note.id,
        "file": str(path),
        "bytes": len(data),
        "media_type": media_type,
        "text": text and text[start:stop],
        "has_more": len(text or "") > stop,
        "base64": attachments.encoded(data) if is_image and len(data) <= _LARGEST_IMAGE_BYTES else None,
    }


def detach(call: Call, id: str) -> Detached:
    """Delete one attachment for good. Its note stays."""
    call.catch_up()
    store, name = call.store, id.strip()
    with store.locked():
        holders = _holders(call, name)
        for note in holders:
            call.check_may_change(note)
        store.vault.prepare_to_write()
        store.tombstones.add_for_sync([notes.id_from_name(name)])  # Or a sync would take it for an accident.
        if path := attachments.path_of(store.vault, name):
            path.unlink()
        for note in holders:
            store.edit_note(note.id, {"attachments": [each for each in note.attachments if each != name] or None})
    call.runtime.changed()
    return {"id": name, "note": holders[0].id}


def attachment_at(call: Call, name: str) -> tuple[Note, Path]:
    call.catch_up()
    note = _holders(call, name.strip())[0]
    if not (path := attachments.path_of(call.store.vault, name.strip())):
        raise HoldoverError(f"The note {note.id} lists {clip(name, 120)!r}, but the vault has no such file.")
    return note, path


def _holders(call: Call, name: str) -> list[Note]:
    if not (found := [note for note in queries.notes_with_attachment(call.catalog, name) if call.sees(note.project)]):
        raise HoldoverError(f"No note has the attachment {clip(name, 120)!r}. Reading a note lists its attachments.")
    return found

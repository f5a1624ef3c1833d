"""Memories and lists of them, as the data that operations return."""

import json
from collections.abc import Sequence
from typing import TypedDict, cast

from plugin_core.calls.call import Data
from plugin_core.errors import HoldoverError
from plugin_core.records import (
    Item,
    Message,
    Note,
    Status,
    author_of,
    derived_id,
    properties_line,
)
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import Standing, standings
from plugin_core.util.text import clip, clip_middle, one_line
from plugin_core.util.times import iso

DEFAULT_LIMIT, MAX_LIMIT = 20, 100
LISTED_CHARACTERS = 20_000
_SUMMARY_CHARACTERS = 160


class Described(TypedDict):
    """What every note and message has in a result. `_describe` adds the fields of each."""

    id: str
    kind: str
    text: str
    summary: str
    project: str | None
    time: str
    status: Status


class Page(TypedDict):
    total_count: int
    has_more: bool


def described(catalog: Catalog, items: Sequence[Item], as_of: float | None = None) -> list[Described]:
    standing = standings(catalog, items, as_of)
    return [cast(Described, _describe(item, standing[item.id])) for item in items]


def check_page(limit: int, offset: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise HoldoverError(f"The limit must be from 1 to {MAX_LIMIT}. Use offset to get more.")
    if not 0 <= offset < 2**31:
        raise HoldoverError("The offset must be 0 or more.")


def paging(total: int, limit: int, offset: int) -> Page:
    return {"total_count": total, "has_more": offset + limit < total}


def summary_of(item: Item) -> str:
    """A note's own one line, or else the start of its text."""
    given = item.summary if isinstance(item, Note) else ""
    text = item.text or (properties_line(item.properties) if isinstance(item, Note) else "")
    return given or clip(one_line(text[: _SUMMARY_CHARACTERS * 4]), _SUMMARY_CHARACTERS)


def version_of(note: Note) -> str:
    """It differs once anything has changed that an editor of the note was shown."""
    return derived_id("v", note.title, note.summary, note.text, note.kind, note.tags, note.superseded_by)


def _describe(item: Item, standing: Standing) -> Data:
    shared = {
        "id": item.id,
        "kind": item.kind,
        "text": clip_middle(item.text, LISTED_CHARACTERS),
        "summary": summary_of(item),
        "project": item.project or None,
        "host": item.host or None,
        "session": item.session or None,
        "author": author_of(item) or None,
        "message_id": None,
        "time": iso(item.time),
        "status": standing.status,
        "superseded_by": standing.superseded_by or None,
    }
    if isinstance(item, Message):
        own = {"message_id": item.message_id or None, "role": item.role, "speaker": item.speaker or None}
        return (
            shared | own | {"exit_code": item.exit_code, "branch": item.branch or None, "folder": item.folder or None}
        )
    return shared | {
        "title": item.title or None,
        "tags": list(item.tags),
        "properties": dict(item.properties),
        "pinned": item.pinned,
        "folder": item.folder or None,
        "sources": list(item.sources),
        "files": list(item.files),
        "quote": item.quote or None,
        "check": json.loads(item.check) if item.check else None,
        "is_candidate": item.is_candidate,
        "valid_from": None if item.valid_from is None else iso(item.valid_from),
        "valid_until": None if item.valid_until is None else iso(item.valid_until),
        "location": item.location or None,
        "attachments": list(item.attachments),
    }

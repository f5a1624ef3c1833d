"""Memories and lists of them, as the data that operations return."""

import json
from collections.abc import Sequence
from typing import TypedDict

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
from plugin_core.store.links import Edge
from plugin_core.store.standing import Standing, standings
from plugin_core.util.text import clip, clip_middle, one_line
from plugin_core.util.times import iso

LISTED_CHARACTERS = 20_000
_SUMMARY_CHARACTERS = 160
_SESSION_START = 13
"""The first 13 characters of a UUID that begins with the time, as Codex's do, give the millisecond."""


class OfAMessage(TypedDict, total=False):
    role: str
    speaker: str | None
    exit_code: int | None
    branch: str | None


class OfANote(TypedDict, total=False):
    title: str | None
    tags: list[str]
    properties: dict[str, str]
    pinned: bool
    sources: list[str]
    files: list[str]
    quote: str | None
    check: dict[str, object] | None
    is_candidate: bool
    valid_from: str | None
    valid_until: str | None
    location: str | None
    attachments: list[str]


class Described(OfAMessage, OfANote):
    """A note or a message."""

    id: str
    kind: str
    text: str
    summary: str
    project: str | None
    host: str | None
    session: str | None
    author: str | None
    message_id: str | None
    folder: str | None
    time: str
    status: Status
    superseded_by: str | None


class Link(TypedDict):
    source: str
    relation: str
    target: str


class Page(TypedDict):
    total_count: int
    has_more: bool


def described(catalog: Catalog, items: Sequence[Item], as_of: float | None = None) -> list[Described]:
    standing = standings(catalog, items, as_of)
    return [_describe(item, standing[item.id]) for item in items]


def as_link(edge: Edge) -> Link:
    return {"source": edge.source, "relation": edge.relation, "target": edge.target}


def paging(total: int, limit: int, offset: int) -> Page:
    return {"total_count": total, "has_more": offset + limit < total}


def summary_of(item: Item) -> str:
    """A note's own one line, or else the start of its text."""
    given = item.summary if isinstance(item, Note) else ""
    text = item.text or (properties_line(item.properties) if isinstance(item, Note) else "")
    return given or clip(one_line(text[: _SUMMARY_CHARACTERS * 4]), _SUMMARY_CHARACTERS)


def whereabouts(item: Described) -> list[str]:
    """Its branch and its session, for a hit's heading. The start of a long name is enough to open the session by."""
    owner, slash, name = (item["session"] or "").rpartition("/")
    session = f"{owner}{slash}{name[:_SESSION_START] if len(name) > 2 * _SESSION_START else name}"
    return [*([f"on {branch}"] if (branch := item.get("branch")) else []), *([f"session {session}"] if name else [])]


def version_of(note: Note) -> str:
    """It differs once anything has changed that an editor of the note was shown."""
    return derived_id("v", note.title, note.summary, note.text, note.kind, note.tags, note.superseded_by)


def _describe(item: Item, standing: Standing) -> Described:
    shared: Described = {
        "id": item.id,
        "kind": item.kind,
        "text": clip_middle(item.text, LISTED_CHARACTERS),
        "summary": summary_of(item),
        "project": item.project or None,
        "host": item.host or None,
        "session": item.session or None,
        "author": author_of(item) or None,
        "message_id": (item.message_id or None) if isinstance(item, Message) else None,
        "folder": item.folder or None,
        "time": iso(item.time),
        "status": standing.status,
        "superseded_by": standing.superseded_by or None,
    }
    if isinstance(item, Message):
        return {
            **shared,
            "role": item.role,
            "speaker": item.speaker or None,
            "exit_code": item.exit_code,
            "branch": item.branch or None,
        }
    return {
        **shared,
        "title": item.title or None,
        "tags": list(item.tags),
        "properties": dict(item.properties),
        "pinned": item.pinned,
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

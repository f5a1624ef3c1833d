"""Who is asking, and how items are looked up and described for them."""

import re
from dataclasses import dataclass
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.memory import Memory
from plugin_core.projects import Project, project_given
from plugin_core.records import Item, Message
from plugin_core.settings import Settings
from plugin_core.standing import Standing
from plugin_core.store import Store
from plugin_core.text import clip
from plugin_core.times import iso

Data = dict[str, Any]


@dataclass(frozen=True)
class Call:
    memory: Memory
    settings: Settings
    folder: str
    host: str = ""

    @property
    def store(self) -> Store:
        return self.memory.store

    def project(self, given: str | None = None) -> Project:
        return project_given(given, self.folder, self.store.catalog.projects() if given else [], self.settings)

    def item(self, id: str) -> Item:
        """By its id, however that was copied: with brackets, in capitals, or with the rest of its label."""
        match = re.search(r"\b[mn][a-z2-7]{12}\b", id.lower())
        if not match or not (item := self.store.catalog.get(match[0])):
            raise HoldoverError(f"No memory has the id {clip(id, 40)!r}. Search with recall to get one.")
        return item


def describe(item: Item, standing: Standing) -> Data:
    shared = {
        "id": item.id,
        "kind": item.kind,
        "text": item.text,
        "project": item.project or None,
        "host": item.host or None,
        "session": item.session or None,
        "message_id": None,
        "time": iso(item.time),
        "status": standing.status,
        "superseded_by": standing.superseded_by or None,
    }
    if isinstance(item, Message):
        return shared | {
            "message_id": item.message_id or None,
            "role": item.role,
            "speaker": item.speaker or None,
            "exit_code": item.exit_code,
        }
    return shared | {
        "title": item.title or None,
        "summary": item.summary or None,
        "tags": list(item.tags),
        "pinned": item.pinned,
        "sources": list(item.sources),
        "valid_from": None if item.valid_from is None else iso(item.valid_from),
        "valid_until": None if item.valid_until is None else iso(item.valid_until),
    }

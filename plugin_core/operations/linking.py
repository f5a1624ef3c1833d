"""Turning links that a caller adds or removes into changes to a note's front matter."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.graph import named
from plugin_core.operations.call import Call
from plugin_core.operations.note_fields import checked_line
from plugin_core.records import Item, Note
from plugin_core.vault import notes
from plugin_core.vault.links import link_name, relation_name


def link_fields(call: Call, note: Note, link: Sequence[str], unlink: Sequence[str]) -> dict[str, Any]:
    """Links go into the front matter, in the form that Obsidian follows."""
    written = notes.linked_fields(call.store.vault.root / (call.catalog.file_of(note.id) or ""))
    fields: dict[str, list[str]] = {}
    for relation, target in (_parsed_link(call, each) for each in link):
        names = fields.setdefault(relation or "related", written.get(relation or "related", []))
        if not any(_is_named(call, target, name) for name in names):
            names.append(_name_for(call, target))
    for relation, target in (_parsed_link(call, each) for each in unlink):
        holding = [key for key, names in written.items() if any(_is_named(call, target, name) for name in names)]
        holders = [key for key in holding if relation in ("", key)]
        if not holders:
            raise HoldoverError(f"The front matter of {note.id} has no such link. One in the text goes with the text.")
        fields |= {key: [name for name in written[key] if not _is_named(call, target, name)] for key in holders}
    return {relation: [f"[[{name}]]" for name in names] or None for relation, names in fields.items()}


def _parsed_link(call: Call, text: str) -> tuple[str, Item]:
    relation, _, target = text.partition(":") if ":" in text else ("", "", text)
    if (relation := relation_name(checked_line(relation))[:40]) in (*notes.RESERVED, "source"):
        raise HoldoverError(f"{relation} is a note's own field. Choose another relation, such as refines or cites.")
    return relation, call.item(target)


def _is_named(call: Call, item: Item, name: str) -> bool:
    return link_name(name) == item.id or item.id in named(call.catalog, name)


def _name_for(call: Call, target: Item) -> str:
    """Its file's name where that is enough to find it, and else its id."""
    stem = PurePosixPath(call.catalog.file_of(target.id) or "").stem
    usable = named(call.catalog, stem) == [target.id] and target.project in call.project().scope
    return stem if usable and not re.search(r"[\[\]|#]", stem) else target.id

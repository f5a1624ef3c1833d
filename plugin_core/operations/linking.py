"""Turning links that a caller adds or removes into changes to a note's front matter."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.graph import named
from plugin_core.operations.call import Call
from plugin_core.operations.note_fields import checked_line
from plugin_core.records import Item, Note
from plugin_core.vault import notes
from plugin_core.vault.links import entries_in, link_name, relation_name, targets_in, without_links


def link_fields(call: Call, note: Note, link: Sequence[str], unlink: Sequence[str]) -> dict[str, Any]:
    """Links go into the front matter, in the form that Obsidian follows."""
    written = notes.own_fields(call.store.vault.root / (call.catalog.file_of(note.id) or ""))
    fields: dict[str, list[str]] = {}

    def entries(relation: str) -> list[str]:
        """What the field holds already stays: a link's heading or label, and words that are no link."""
        try:
            return fields.get(relation, entries_in(written.get(relation, "")))
        except ValueError as error:
            raise HoldoverError(f"Cannot change {relation} in {note.id}: {error}. Do it in an editor.") from error

    for relation, target in (_parsed_link(call, each) for each in link):
        relation = relation or "related"
        is_new = not any(_is_named(call, target, name) for name in targets_in(entries(relation)))
        fields[relation] = entries(relation) + ([f"[[{_name_for(call, target)}]]"] if is_new else [])
    for relation, target in (_parsed_link(call, each) for each in unlink):
        is_target = partial(_is_named, call, target)
        holders = [key for key in written if relation in ("", key) and any(map(is_target, targets_in(written[key])))]
        if not holders:
            raise HoldoverError(f"The front matter of {note.id} has no such link. One in the text goes with the text.")
        fields |= {key: [rest for each in entries(key) if (rest := without_links(each, is_target))] for key in holders}
    return {relation: values or None for relation, values in fields.items()}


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

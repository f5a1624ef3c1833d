"""Walking the links between notes, and adding or removing them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any, Unpack

from plugin_core.calls.arguments import DEFAULT_LIMIT, About, Id, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, Link, Page, as_link, described, paging
from plugin_core.calls.selection import Filters, filter_for
from plugin_core.errors import HoldoverError
from plugin_core.operations.note_fields import checked_line
from plugin_core.records import Item, Note
from plugin_core.store import queries
from plugin_core.store.links import Edge, edges_of, named
from plugin_core.store.standing import corrected_edges, corrections_of
from plugin_core.vault import notes
from plugin_core.vault.links import entries_in, link_name, relation_name, targets_in, without_links

MAX_DEPTH = 5
_MOST_WALKED = 2_000
_MOST_DRAWN = 500
_NEIGHBOURS, _NEIGHBOUR_SIMILARITY = 5, 0.4


class Graph(Page):
    nodes: list[Described]
    edges: list[Link]


class Reached(Described):
    depth: int


class Neighbourhood(Page):
    nodes: list[Reached]
    edges: list[Link]
    start: Described
    similar: list[Described]


def explore(
    call: Call,
    id: Id,
    depth: Annotated[
        int, About(f"How many links to follow, up to {MAX_DEPTH}.", "N", within=range(1, MAX_DEPTH + 1))
    ] = 1,
    relation: Annotated[str, About("Only links of this type.", "R")] = "",
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Neighbourhood:
    """What is within `depth` links, in either direction, nearest first; and unlinked notes on the same subject."""
    call.catch_up()
    start = call.item(id)
    reached: dict[str, tuple[Item, int]] = {start.id: (start, 0)}
    edges: dict[Edge, None] = {}
    for distance in range(1, depth + 1):
        frontier = [id for id, (_, steps) in reached.items() if steps == distance - 1]
        found = corrected_edges(call.catalog, frontier, call.sees)
        found = [edge for edge in found if relation_name(relation) in ("", edge.relation)]
        edges |= dict.fromkeys(found)
        new = [id for edge in found for id in (edge.source, edge.target) if id not in reached]
        room = new[: max(_MOST_WALKED - len(reached), 0)]
        reached |= {item.id: (item, distance) for item in call.catalog.with_ids(room) if call.sees(item.project)}

    page = list(reached.values())[1:][offset : offset + limit]
    shown = {start.id, *(item.id for item, _ in page)}
    nodes = described(call.catalog, [item for item, _ in page])
    return {
        "start": described(call.catalog, [start])[0],
        "nodes": [{**node, "depth": reached[node["id"]][1]} for node in nodes],
        "edges": [as_link(edge) for edge in edges if {edge.source, edge.target} <= shown],
        "similar": described(call.catalog, [each for each in neighbours(call, start) if each.id not in reached]),
        **paging(len(reached) - 1, limit, offset),
    }


def neighbours(call: Call, item: Item) -> list[Item]:
    """The notes that are nearest in meaning. They are worked out when asked for, and stored only on request."""
    scope = call.project(item.project or None).scope
    close = call.runtime.engine().similar_notes(item.text, scope)
    ids = [each.id for each in close if each.id != item.id and (each.similarity or 0) >= _NEIGHBOUR_SIMILARITY]
    return sorted(call.catalog.with_ids(ids[:_NEIGHBOURS]), key=lambda each: ids.index(each.id))


def graph(call: Call, **filters: Unpack[Filters]) -> Graph:
    """The newest notes and the links among them, for drawing."""
    call.catch_up()
    filter = filter_for(call, filters | {"kinds": filters.get("kinds") or ["note"]})
    filter = replace(filter, kinds=tuple(kind for kind in filter.kinds if kind != "message") or ("",))
    notes, total = (
        queries.newest_items(call.catalog, filter, _MOST_DRAWN),
        sum(queries.counts_by_kind(call.catalog, filter).values()),
    )
    ids = {note.id for note in notes}
    return {
        "nodes": [{**node, "text": node["summary"]} for node in described(call.catalog, notes)],
        "edges": [
            as_link(edge) for edge in corrected_edges(call.catalog, ids, call.sees) if {edge.source, edge.target} <= ids
        ],
        **paging(total, _MOST_DRAWN, 0),
    }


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

    for relation, target in (_parsed_link(call, given_link) for given_link in link):
        relation = relation or "related"
        is_new = not any(_is_named(call, target, name) for name in targets_in(entries(relation)))
        fields[relation] = entries(relation) + ([f"[[{_name_for(call, target)}]]"] if is_new else [])
    for relation, target in (_parsed_link(call, given_link) for given_link in unlink):
        is_target = partial(_is_named, call, target)
        holders = [key for key in written if relation in ("", key) and any(map(is_target, targets_in(written[key])))]
        if not holders:
            raise HoldoverError(f"The front matter of {note.id} has no such link. One in the text goes with the text.")
        fields |= {key: [rest for each in entries(key) if (rest := without_links(each, is_target))] for key in holders}
    return {relation: values or None for relation, values in fields.items()}


def fields_to_keep_links(call: Call, note: Note, new_title: str | None) -> dict[str, Any]:
    """If other notes link to it by the title that it is losing, that title stays as an alias."""
    old = link_name(note.title)
    if not old or old in map(link_name, (new_title or "", *note.aliases)):
        return {}
    sources = call.catalog.with_ids({edge.source for edge in edges_of(call.catalog, [note.id])} - {note.id})
    names = (
        name
        for other in sources
        if isinstance(other, Note) and call.sees(other.project)
        for name in (*(target for _, target in other.links), *other.supersedes, other.superseded_by)
    )
    return {"aliases": [*note.aliases, note.title]} if old in map(link_name, names) else {}


def _parsed_link(call: Call, text: str) -> tuple[str, Item]:
    relation, _, target = text.partition(":") if ":" in text else ("", "", text)
    if (relation := relation_name(checked_line(relation))[:40]) in (*notes.RESERVED, "source"):
        raise HoldoverError(f"{relation} is a note's own field. Choose another relation, such as refines or cites.")
    return relation, call.item(target)


def _is_named(call: Call, item: Item, name: str) -> bool:
    """A link to an earlier version of a note is a link to it."""
    earlier = call.catalog.with_ids(ids := named(call.catalog, name))
    corrections = corrections_of(call.catalog, earlier, sees=call.sees).values()
    return item.id in (link_name(name), *ids, *(note.id for note in corrections))


def _name_for(call: Call, target: Item) -> str:
    """Its file's name where that is enough to find it, and else its id."""
    stem = PurePosixPath(call.catalog.file_of(target.id) or "").stem
    usable = named(call.catalog, stem) == [target.id] and target.project in call.project().scope
    return stem if usable and not re.search(r"[\[\]|#]", stem) else target.id

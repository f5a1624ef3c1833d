"""Walking the links between notes."""

from dataclasses import asdict, replace
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.graph import Edge, edges_of
from plugin_core.operations.call import Call, Data
from plugin_core.operations.results import DEFAULT_LIMIT, check_page, described, paging
from plugin_core.operations.selection import Selection
from plugin_core.records import Item
from plugin_core.vault.links import relation_name

MAX_DEPTH = 5
_MOST_WALKED = 2_000
_MOST_DRAWN = 500
_NEIGHBOURS, _NEIGHBOUR_SIMILARITY = 5, 0.4


def explore(
    call: Call, id: str, depth: int = 1, relation: str = "", limit: int = DEFAULT_LIMIT, offset: int = 0
) -> Data:
    """What is within `depth` links, in either direction, nearest first; and unlinked notes on the same subject."""
    if not 1 <= depth <= MAX_DEPTH:
        raise HoldoverError(f"The depth must be from 1 to {MAX_DEPTH}.")
    check_page(limit, offset)
    call.catch_up()
    start = call.item(id)
    reached: dict[str, tuple[Item, int]] = {start.id: (start, 0)}
    edges: dict[Edge, None] = {}
    for distance in range(1, depth + 1):
        frontier = [id for id, (_, steps) in reached.items() if steps == distance - 1]
        found = [edge for edge in edges_of(call.catalog, frontier) if relation_name(relation) in ("", edge.relation)]
        edges |= dict.fromkeys(found)
        new = [id for edge in found for id in (edge.source, edge.target) if id not in reached]
        room = new[: max(_MOST_WALKED - len(reached), 0)]
        reached |= {item.id: (item, distance) for item in call.catalog.with_ids(room) if call.sees(item.project)}

    page = list(reached.values())[1:][offset : offset + limit]
    shown = {start.id, *(item.id for item, _ in page)}
    nodes = described(call.catalog, [item for item, _ in page])
    return {
        "start": described(call.catalog, [start])[0],
        "nodes": [node | {"depth": reached[node["id"]][1]} for node in nodes],
        "edges": [asdict(edge) for edge in edges if {edge.source, edge.target} <= shown],
        "similar": described(call.catalog, [each for each in neighbours(call, start) if each.id not in reached]),
        **paging(len(reached) - 1, limit, offset),
    }


def neighbours(call: Call, item: Item) -> list[Item]:
    """The notes that are nearest in meaning. They are worked out when asked for, and stored only on request."""
    scope = call.project(item.project or None).scope
    close = call.memory.engine().similar_notes(item.text, scope)
    ids = [each.id for each in close if each.id != item.id and (each.similarity or 0) >= _NEIGHBOUR_SIMILARITY]
    return sorted(call.catalog.with_ids(ids[:_NEIGHBOURS]), key=lambda each: ids.index(each.id))


def graph(call: Call, **filters: Any) -> Data:
    """The newest notes and the links among them, for drawing."""
    call.catch_up()
    selection = Selection(**filters)
    condition, values = selection.sql(replace(selection, kinds=selection.kinds or ("note",)).filter(call))
    notes = call.catalog.notes(f"{condition} ORDER BY time DESC LIMIT {_MOST_DRAWN}", *values)
    total = call.catalog.db.value(f"SELECT count(*) FROM items WHERE kind != 'message' AND {condition}", *values)
    ids = {note.id for note in notes}
    return {
        "nodes": [node | {"text": node["summary"]} for node in described(call.catalog, notes)],
        "edges": [asdict(edge) for edge in edges_of(call.catalog, ids) if {edge.source, edge.target} <= ids],
        **paging(total, _MOST_DRAWN, 0),
    }

"""Whether a memory still holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from plugin_core.catalog import Catalog
from plugin_core.records import Item, Note, Status


@dataclass(frozen=True)
class Standing:
    status: Status = "current"
    superseded_by: str = ""


def standings(catalog: Catalog, items: Sequence[Item], at: float) -> dict[str, Standing]:
    """How each item stood at the time `at`."""
    successors = catalog.successors(item.id for item in items)
    return {item.id: _standing(catalog, item, successors.get(item.id, ""), at) for item in items}


def current(catalog: Catalog, items: Sequence[Item], at: float) -> set[str]:
    return {id for id, standing in standings(catalog, items, at).items() if standing.status == "current"}


def _standing(catalog: Catalog, item: Item, successor_id: str, at: float) -> Standing:
    if successor_id:
        successor = catalog.get(successor_id)
        if not isinstance(successor, Note) or (successor.valid_from or 0) <= at:
            return Standing("superseded", successor_id)
    if isinstance(item, Note):
        if item.valid_from is not None and at < item.valid_from:
            return Standing("not yet valid")
        if item.valid_until is not None and item.valid_until <= at:
            return Standing("expired")
    return Standing()

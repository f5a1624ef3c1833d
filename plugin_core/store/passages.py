"""The text that stands for a chunk when a model reads it."""

import json
from collections.abc import Sequence

from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.store.chunks import MAX_CHARACTERS

_LEAD_IN = 200
_PASSAGE = """
SELECT chunks.key, place, substr(json_extract(record, '$.text'), start + 1, stop - start), speaker,
       json_extract(record, '$.title') FROM chunks JOIN items ON items.key = item
"""


def passages(catalog: Catalog, keys: Sequence[int]) -> dict[int, str]:
    """A chunk of conversation comes with the end of the one before it: "Seven. Eight trips it." says little alone."""
    rows = catalog.db.rows(f"{_PASSAGE} WHERE chunks.key {IN_LIST}", json.dumps(list(keys)))
    places = json.dumps([place - 1 for _, place, *_ in rows if place])
    before = {place + 1: text for _, place, text, *_ in catalog.db.rows(f"{_PASSAGE} WHERE place {IN_LIST}", places)}
    found = {}
    for key, place, text, speaker, title in rows:
        heading = f"{speaker or title}: " if speaker or title else ""
        lead_in = before.get(place, "")[-_LEAD_IN:] if len(text) < MAX_CHARACTERS // 2 else ""
        found[key] = f"{lead_in}\n{heading}{text}".strip()
    return found

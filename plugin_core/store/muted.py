"""The catalog's copy of what is muted. Hooks ask for it, so it is one row."""

import json
from collections.abc import Iterable
from functools import lru_cache

from plugin_core.store.catalog import Catalog
from plugin_core.vault.mutes import muted_in, person_tag

MUTED = "marked as not useful"
"""In the recall log, why such an item was held back."""
_MARK = "muted"


def muted_ids(catalog: Catalog, owner: str) -> frozenset[str]:
    """`owner` is a project's `everywhere`, which on a server names the person."""
    return _parsed(copy, owner) if (copy := catalog.mark(_MARK)) else frozenset()


def copy_mutes(catalog: Catalog, tombstones: Iterable[str]) -> None:
    muted = muted_in(tombstones)
    catalog.set_mark(_MARK, json.dumps(muted) if muted else None)


@lru_cache(maxsize=16)
def _parsed(copy: str, owner: str) -> frozenset[str]:
    return frozenset(json.loads(copy).get(person_tag(owner), ()))

"""What is muted: whole items, and single sentences that say what the person has muted, corrected or taken back.

Hooks ask for it, so the catalog has a copy in one row.
"""

import json
from collections.abc import Iterable, Set
from dataclasses import replace
from functools import lru_cache

from plugin_core.language.echoes import without_sentences
from plugin_core.language.typed import sentences_of
from plugin_core.projects import Project
from plugin_core.records import SPOKEN_ROLES, Item, Message, derived_id
from plugin_core.store.catalog import Catalog
from plugin_core.store.makers import others_ids
from plugin_core.util.times import now
from plugin_core.vault.mutes import muted_in, person_tag

MUTED = "marked as not useful"
"""In the recall log, why such an item was held back."""
_MARK = "muted"
_CORRECTED = """
SELECT target FROM links CROSS JOIN items ON key = item WHERE relation = 'supersedes' AND +target GLOB 'm*'
AND NOT EXISTS (SELECT 1 FROM items WHERE id = target) AND coalesce(json_extract(record, '$.valid_from'), 0) <= ?
"""
"""A correction lists sentences beside the whole items that it supersedes, so they hold again once it is gone."""


def muted_ids(catalog: Catalog, owner: str) -> frozenset[str]:
    """`owner` is a project's `everywhere`, which on a server names the person."""
    muted = _parsed(copy, owner) if (copy := catalog.mark(_MARK)) else frozenset()
    return muted.union(corrected) if (corrected := catalog.db.column(_CORRECTED, now())) else muted


def withheld_ids(catalog: Catalog, project: Project) -> frozenset[str]:
    """All that a session of this project is not told unasked, though it is filed in its scope."""
    strays = (others_ids(catalog, each) for each in (project, *project.workspace))
    return muted_ids(catalog, project.everywhere).union(*filter(None, strays))


def is_corrected(catalog: Catalog, message: Item) -> bool:
    """Whether a note supersedes some of its sentences."""
    sql = "SELECT 1 FROM links WHERE target = ? AND relation = 'supersedes'"
    return bool(catalog.db.value(sql, ids_for_sentences(message, ())[0]))


def ids_for_sentences(message: Item, sentences: Iterable[str]) -> list[str]:
    """Muting these mutes those sentences. The first says that the message has any, which spares looking at others."""
    return [derived_id("m", message.id, sentence) for sentence in ("", *sentences)]


def as_given(message: Message, muted: Set[str]) -> Message | None:
    """Without its muted sentences, or None if it has no others. With none muted, it is the very same object."""
    if not muted or message.role not in SPOKEN_ROLES or ids_for_sentences(message, ())[0] not in muted:
        return message
    sentences = sentences_of(message.text)
    ids = ids_for_sentences(message, sentences)[1:]
    if not (unwanted := {sentence for sentence, id in zip(sentences, ids, strict=True) if id in muted}):
        return message
    return replace(message, text=rest) if (rest := without_sentences(message.text, unwanted)) else None


def is_whole(item: Item, muted: Set[str]) -> bool:
    """Whether none of its sentences is muted."""
    return not isinstance(item, Message) or as_given(item, muted) is item


def copy_mutes(catalog: Catalog, tombstones: Iterable[str]) -> None:
    muted = muted_in(tombstones)
    catalog.set_mark(_MARK, json.dumps(muted) if muted else None)


@lru_cache(maxsize=16)
def _parsed(copy: str, owner: str) -> frozenset[str]:
    return frozenset(json.loads(copy).get(person_tag(owner), ()))

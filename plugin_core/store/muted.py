"""What is muted: whole items, and the sentences of a prompt that stated a rule which the person has taken back.

Hooks ask for it, so the catalog has a copy in one row.
"""

import json
from collections.abc import Iterable, Set
from dataclasses import replace
from functools import lru_cache

from plugin_core.language.typed import sentences_of
from plugin_core.records import Item, Message, derived_id
from plugin_core.store.catalog import Catalog
from plugin_core.vault.mutes import muted_in, person_tag

MUTED = "marked as not useful"
"""In the recall log, why such an item was held back."""
_MARK = "muted"


def muted_ids(catalog: Catalog, owner: str) -> frozenset[str]:
    """`owner` is a project's `everywhere`, which on a server names the person."""
    return _parsed(copy, owner) if (copy := catalog.mark(_MARK)) else frozenset()


def ids_for_sentences(prompt: Message, sentences: Iterable[str]) -> list[str]:
    """Muting these mutes those sentences. The first says that the prompt has any, which spares looking at others."""
    return [derived_id("m", prompt.id, sentence) for sentence in ("", *sentences)]


def as_given(message: Message, muted: Set[str]) -> Message | None:
    """Without its muted sentences, or None if it has no others. With none muted, it is the very same object."""
    if not muted or message.role != "user" or ids_for_sentences(message, ())[0] not in muted:
        return message
    sentences = sentences_of(message.text)
    ids = ids_for_sentences(message, sentences)[1:]
    kept = [sentence for sentence, id in zip(sentences, ids, strict=True) if id not in muted]
    return message if kept == sentences else replace(message, text="\n".join(kept)) if kept else None


def is_whole(item: Item, muted: Set[str]) -> bool:
    """Whether none of its sentences is muted."""
    return not isinstance(item, Message) or as_given(item, muted) is item


def copy_mutes(catalog: Catalog, tombstones: Iterable[str]) -> None:
    muted = muted_in(tombstones)
    catalog.set_mark(_MARK, json.dumps(muted) if muted else None)


@lru_cache(maxsize=16)
def _parsed(copy: str, owner: str) -> frozenset[str]:
    return frozenset(json.loads(copy).get(person_tag(owner), ()))

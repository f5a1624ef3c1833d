"""What a forgotten message said besides the thing to forget.

It is stored as a new message, so that the old one's tombstone holds against backups and other machines as any does.
"""

from collections.abc import Container, Mapping
from dataclasses import replace

from plugin_core.language.typed import sentences_of
from plugin_core.records import LESSON, Message, Note, derived_id
from plugin_core.rules import rulebook
from plugin_core.store import queries
from plugin_core.store.links import edges_to, ids_naming
from plugin_core.store.muted import ids_for_sentences
from plugin_core.store.store import Store
from plugin_core.vault.mutes import lines_to_pass_on


def keep_remainders(store: Store, texts: Mapping[Message, str], forgotten: Container[str]) -> None:
    """Each takes the place of its message, which is about to be erased."""
    kept: dict[str, str] = {}
    for old in sorted(texts, key=lambda each: list(queries.roles_in_session_of(store.catalog, each.id)).index(each.id)):
        order = [kept.get(id, id) for id in queries.roles_in_session_of(store.catalog, old.id)]
        kept[old.id] = id = derived_id("m", old.id, texts[old])
        after = next((each for each in reversed(order[: order.index(old.id)]) if each not in forgotten), id)
        store.add_messages([new := replace(old, id=id, text=texts[old], message_id="", after=after)])
        _pass_on(store, old, new, forgotten)


def _pass_on(store: Store, old: Message, new: Message, forgotten: Container[str]) -> None:
    """What cited, superseded, muted or banned the message does the same to its remainder."""
    sentences = sentences_of(new.text)
    ids = dict(zip(ids_for_sentences(old, sentences), ids_for_sentences(new, sentences), strict=True))
    bans = {rulebook.evidence_ban(old.id, kind): rulebook.evidence_ban(new.id, kind) for kind in ("rule", LESSON)}
    lines, marker = store.tombstones.ids(), ids_for_sentences(old, ())[0]
    ids[old.id] = new.id
    store.tombstones.add([*lines_to_pass_on(lines, ids), *(bans[ban] for ban in bans.keys() & lines)])
    naming = [edge.source for edge in edges_to(store.catalog, [old.id])]
    naming += ids_naming(store.catalog, marker)
    for note in store.catalog.with_ids(set(naming)):
        if isinstance(note, Note) and note.id not in forgotten:
            fields = {"sources": note.sources, "supersedes": note.supersedes}
            changed = {name: each for name, each in fields.items() if not ids.keys().isdisjoint(each)}
            store.edit_note(note.id, {name: [ids.get(id, id) for id in each] for name, each in changed.items()})

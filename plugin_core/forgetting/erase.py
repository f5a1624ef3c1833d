"""Taking memories out for good: which tombstones that needs, and which other files go or must stay."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from plugin_core.forgetting.remainders import keep_remainders
from plugin_core.forgetting.unlinking import remove_names
from plugin_core.records import RULE, Item, Message, Note, is_message_id
from plugin_core.rules import rulebook
from plugin_core.store.links import edges_of
from plugin_core.store.standing import successors_of
from plugin_core.store.store import Store
from plugin_core.util.text import one_line
from plugin_core.vault import conflicts, notes


def erase(
    store: Store, items: Sequence[Item], bans: Sequence[str] = (), remainders: Mapping[Message, str] | None = None
) -> None:
    """The tombstones precede any deletion, so the store's next refresh finishes what a crash began.

    `remainders` has the text to keep of some of the messages.
    """
    with store.locked():
        store.vault.prepare_to_write()
        doomed = [item for item in items if isinstance(item, Note)]
        ids = {item.id for item in items} | second_versions(store, doomed)
        # An id that comes from a file's name gets no tombstone, which would delete the next file of that name.
        by_name = {id for id in ids if id[0] == "n" and id == notes.id_from_name(store.catalog.file_of(id) or "")}
        _detach_copies(store, doomed, ids)
        keep_remainders(store, remainders or {}, ids)
        remove_names(store, doomed, ids)
        _close_gaps_in_corrections(store, doomed, ids)
        _drop_evidence(store, ids)
        origins = [item.origin for item in items if isinstance(item, Message)]
        spent = [ban for note in doomed for ban in rulebook.bans_for(note)]
        store.tombstones.add([*(ids - by_name), *origins, *bans, *spent])
        store.tombstones.add_for_sync(by_name)
        store.purge_forgotten(ids)


def second_versions(store: Store, doomed: list[Note]) -> set[str]:
    """What a sync, ours or a folder service's, has left beside these notes' files."""
    catalog = store.catalog
    originals = {catalog.file_of(note.id) for note in doomed}
    names = [name for name in store.mirror.conflicts() if conflicts.original_name(name) in originals] if doomed else []
    ids = {id for name in names for id in catalog.ids_in(name)}
    for note in doomed:
        stem = PurePosixPath(catalog.file_of(note.id) or "").stem
        for name in catalog.files_of([note.id]):
            # Each service has its own ending, such as " 2" or " (1)". A copy that was reworded is a new note.
            least = 0.7 if PurePosixPath(name).name.startswith(stem) else 1.0
            copies = catalog.with_ids(catalog.ids_in(name))
            ids |= {copy.id for copy in copies if _likeness(copy.text, note.text) >= least}
    return ids


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.split()[:2_000], other.split()[:2_000]).ratio()


def _detach_copies(store: Store, doomed: list[Note], ids: set[str]) -> None:
    """A copied file still holds its original's id, and would be deleted for it."""
    for name in store.catalog.files_of(note.id for note in doomed):
        for id in set(store.catalog.ids_in(name)) - ids:
            store.edit_note(id, {"id": id})


def _drop_evidence(store: Store, ids: set[str]) -> None:
    """A rule that was said at other times too outlasts the message."""
    citing = {edge.source for edge in edges_of(store.catalog, ids) if edge.relation == "source"} - ids
    for note in store.catalog.with_ids(citing):
        if isinstance(note, Note) and note.kind == RULE and (left := [id for id in note.sources if id not in ids]):
            sources = store.catalog.with_ids(left)
            changes: dict[str, object] = {"sources": left}
            if not any(note.quote[:-1] in one_line(source.text) for source in sources):
                changes["quote"] = None
            if note.session and sources and note.session not in (source.session for source in sources):
                changes |= {"host": sources[0].host, "session": sources[0].session}
            store.edit_note(note.id, changes)


def _close_gaps_in_corrections(store: Store, doomed: list[Note], ids: set[str]) -> None:
    """What a forgotten note had superseded passes to that note's own successor, or is current again."""
    catalog = store.catalog
    for note in doomed:
        heir = next((successor for successor in successors_of(catalog, note.id) if successor.id not in ids), None)
        edges = edges_of(catalog, [note.id])
        for old in {edge.source for edge in edges if edge.relation == "superseded_by"} - ids:
            store.edit_note(old, {"superseded_by": heir.id if heir else None})
        replaced = {edge.target for edge in edges if edge.relation == "supersedes"} - ids
        replaced |= {name for name in note.supersedes if is_message_id(name)} - ids  # Single sentences have no edges.
        if heir and replaced:
            store.edit_note(heir.id, {"supersedes": sorted(replaced.union(heir.supersedes) - ids)})

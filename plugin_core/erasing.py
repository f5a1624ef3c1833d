"""Taking memories out for good: which tombstones that needs, and which other files go or must stay."""

from collections.abc import Sequence
from contextlib import suppress

from plugin_core.errors import HoldoverError
from plugin_core.records import Item, Message, Note
from plugin_core.store import Store
from plugin_core.vault import conflicts, notes


def erase(store: Store, items: Sequence[Item]) -> None:
    """The tombstones come first, so the store's next refresh finishes what a crash began."""
    with store.locked():
        store.vault.prepare_to_write()
        ids = {item.id for item in items}
        ids |= _second_versions(store, ids)
        # An id that comes from a file's name gets no tombstone, which would delete the next file of that name.
        by_name = {note.id for note in store.catalog.notes() if _is_known_by_name(store, note)}
        for id in by_name - ids:
            _detach_copy(store, id, ids)
        store.tombstones.add([*(ids - by_name), *(item.origin for item in items if isinstance(item, Message))])
        store.tombstones.add_for_sync(ids & by_name)
        store.purge_forgotten(ids)


def _second_versions(store: Store, ids: set[str]) -> set[str]:
    originals = {store.catalog.file_of(id) for id in ids}
    names = [name for name in store.mirror.conflicts() if conflicts.original_name(name) in originals]
    return {id for name in names for id in store.catalog.db.column("SELECT id FROM items WHERE file = ?", name)}


def _is_known_by_name(store: Store, note: Note) -> bool:
    return note.id == notes.id_from_name(store.catalog.file_of(note.id) or "")


def _detach_copy(store: Store, id: str, originals: set[str]) -> None:
    """A copied file still holds its original's id, and would be deleted for it once that is forgotten."""
    with suppress(OSError, HoldoverError):
        if notes.read(store.vault, store.catalog.file_of(id) or "")[0].id in originals:
            store.edit_note(id, {"id": id})

"""Taking a forgotten note's name out of other notes: their links to it, and the title that it handed on."""

from collections.abc import Mapping, Set
from contextlib import suppress
from pathlib import PurePosixPath

from plugin_core.errors import HoldoverError
from plugin_core.records import Note
from plugin_core.store.links import edges_to, named
from plugin_core.store.standing import successors_of
from plugin_core.store.store import Store
from plugin_core.store.traces import clear_traces
from plugin_core.util.text import slug
from plugin_core.vault import notes


def remove_names(store: Store, doomed: list[Note], ids: Set[str]) -> None:
    """A link to a note that was corrected leads to the correction from now on."""
    catalog = store.catalog
    heirs = {note.id: [each for each in successors_of(catalog, note.id) if each.id not in ids] for note in doomed}
    for note in (note for note in doomed if note.title and not _was_handed_its_title(store, note, ids)):
        for heir in heirs[note.id]:
            if heir.title == note.title and not _file_is_named_after(store, heir, heir.title):
                clear_traces(store.state, catalog, [heir])
                store.edit_note(heir.id, {"title": None})
    _relink(store, {id: left[0].id if left else "" for id, left in heirs.items()}, ids)


def _was_handed_its_title(store: Store, note: Note, ids: Set[str]) -> bool:
    others = set(named(store.catalog, note.title)) - ids
    return any(note.id in (each.id for each in successors_of(store.catalog, id)) for id in others)


def _file_is_named_after(store: Store, note: Note, words: str) -> bool:
    """A file is named when its note is saved, which is before any title is handed on."""
    name = store.catalog.file_of(note.id) or ""
    return not notes.is_named_by_us(name) or PurePosixPath(name).stem == f"{slug(words)}-{note.id[-6:]}"


def _relink(store: Store, new_targets: Mapping[str, str], ids: Set[str]) -> None:
    catalog = store.catalog
    edges = edges_to(catalog, new_targets)
    for note in catalog.with_ids({edge.source for edge in edges} - ids):

        def new_target(name: str, project: str = note.project) -> str | None:
            meant = catalog.with_ids(named(catalog, name))
            near = [each for each in meant if each.project in (project, "")] or meant
            return new_targets[near[0].id] if near and all(each.id in new_targets for each in near) else None

        if isinstance(note, Note) and (name := catalog.file_of(note.id)):
            quotes_its_text = notes.is_named_by_us(name) and _file_is_named_after(store, note, note.text)
            with suppress(HoldoverError):  # A file that cannot be changed safely must not stop the forgetting.
                notes.change_links(store.vault.root / name, new_target)
            store.mirror.follow(name)
            if isinstance(changed := catalog.get(note.id), Note) and changed.text != note.text:
                clear_traces(store.state, catalog, [note])
                if quotes_its_text:
                    _rename(store, changed, name, ids)


def _rename(store: Store, note: Note, name: str, ids: Set[str]) -> None:
    if (new := str(PurePosixPath(name).with_name(PurePosixPath(notes.file_for(note)).name))) != name:
        _relink(store, {note.id: note.id}, ids | {note.id})
        (store.vault.root / name).rename(store.vault.root / new)
        store.mirror.follow(new)
        store.mirror.follow(name)

"""Applying tombstones to the files themselves.

The catalog knows one file for each id. After a merge there may be more: a note renamed here and edited there, its
second version, or one message captured on two machines.
"""

from collections.abc import Iterable

from plugin_core.files import decode_text
from plugin_core.sync.merging import remove
from plugin_core.sync.repository import Files, Repository
from plugin_core.vault import attachments, conflicts, history, notes, tombstones
from plugin_core.vault.layout import Vault, is_in, is_note_path


def forgotten_by_name(repository: Repository, base: Files, theirs: Files, lines: frozenset[str]) -> set[str]:
    """The notes with no id of their own that either side has forgotten since `base`, and has not written anew."""
    with repository.reading() as read:
        known = b"\n".join(read(hash) or b"" for name, hash in base.items() if is_in(tombstones.FOLDER, name))
    ids = tombstones.ids_for_sync(lines - set(decode_text(known).split()))
    named = (name for name in base if ids and notes.id_from_name(name) in ids)
    return {name for name in named if name not in theirs or not (repository.vault.root / name).exists()}


def drop_forgotten(vault: Vault, names: Iterable[str], forgotten: frozenset[str]) -> None:
    for name in names if forgotten else ():
        path = vault.root / name
        if not path.is_file():
            continue
        if is_in(history.FOLDER, name):
            history.remove_lines(path, forgotten)
            if not path.exists():
                remove(vault, name)
        elif not forgotten.isdisjoint(_ids_of(vault, name)):
            remove(vault, name)


def _ids_of(vault: Vault, name: str) -> tuple[str, ...]:
    if is_in(attachments.FOLDER, name):
        return (name.split("/")[1],)
    if not is_note_path(name, notes.SUFFIXES):
        return ()
    document = decode_text((vault.root / name).read_bytes())
    return notes.id_in(document, conflicts.original_name(name)), notes.id_from_name(name)

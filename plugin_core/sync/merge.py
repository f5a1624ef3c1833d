"""Bringing the remote's changes and tombstones into the vault. Doing it again after an interruption is harmless."""

from collections.abc import Iterable
from contextlib import suppress

from plugin_core.sync.outgoing import as_sent
from plugin_core.sync.repository import Files, Repository
from plugin_core.util.files import decode_text, replace_file
from plugin_core.util.jsonl import parse_row
from plugin_core.vault import attachments, conflicts, front_matter, history, notes, tombstones
from plugin_core.vault.layout import Vault, is_history_path, is_in, is_note_path


def differing(one: Files, other: Files) -> set[str]:
    return {name for name, _ in one.items() ^ other.items()}


def only_grows(name: str) -> bool:
    return is_history_path(name) or is_in(tombstones.FOLDER, name)


def merge(repository: Repository, names: set[str], base: Files, theirs: Files) -> None:
    vault = repository.vault
    with repository.reading() as read:
        # Deletions first: where case is ignored, a renamed file's two names are one.
        for name in sorted(names, key=lambda name: (name in theirs, name)):
            path = vault.root / name
            ours = path.read_bytes() if path.is_file() else None
            merged = _merged(repository, name, read(base.get(name)), ours, read(theirs.get(name)))
            if merged is None and ours is not None:
                remove(vault, name)
            elif merged is not None and merged != ours:
                replace_file(path, merged)


def restore(repository: Repository, names: list[str], base: Files) -> None:
    with repository.reading() as read:
        for name in names:
            replace_file(repository.vault.root / name, read(base[name]) or b"")


def remove(vault: Vault, name: str) -> None:
    """With the folder that it leaves empty, whose name may be a project's."""
    (vault.root / name).unlink(missing_ok=True)
    if name.count("/") > 1:
        with suppress(OSError):
            (vault.root / name).parent.rmdir()


def _merged(
    repository: Repository, name: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> bytes | None:
    if ours == theirs:
        return ours
    if is_in(tombstones.FOLDER, name):
        return _merged_lines(b"", theirs or b"", ours or b"")  # Nothing is ever unforgotten.
    if is_history_path(name):
        return _merged_history(base or b"", theirs or b"", ours or b"") or None
    sent = ours and as_sent(name, ours)  # A secret that stayed here is no edit, and must not be written over.
    if sent == theirs:
        return ours
    if ours == base or (sent == base and theirs is None):
        return theirs
    if ours is None or theirs is None:  # An edit outlives a deletion. Only a tombstone outranks it.
        return theirs if ours is None else ours
    # Superseding or pinning here and rewording there is no disagreement. Two rewordings may be, however far apart.
    wordings = {_body(each) for each in (base or b"", sent or b"", theirs)}
    if base and len(wordings) < 3 and (both := repository.merge_text(base, ours, theirs)):
        return both
    replace_file(repository.vault.root / conflicts.copy_name(name, ours), ours)
    return theirs


def _merged_history(base: bytes, theirs: bytes, ours: bytes) -> bytes:
    """Every message that either side has. Tombstones are applied afterwards, and nothing else takes one out."""
    before, their_lines, our_lines = map(history.lines_by_id, (base, theirs, ours))

    def best(id: str) -> bytes:
        """An old backup must not undo a rescan or a correction. Otherwise the side that changed the line is right."""
        versions = [lines[id] for lines in (their_lines, our_lines) if id in lines]
        return max(versions, key=lambda line: (line.count(b"[redacted:"), b'"folder":' in line, line != before.get(id)))

    ids = their_lines | our_lines
    lines = _merged_lines(base, theirs, ours).splitlines()
    damaged = [
        line for line in lines if "id" not in (parse_row(line) or {}) and history.id_of_fragment(line) not in ids
    ]
    return b"".join(line + b"\n" for line in (*map(best, ids), *damaged))


def _merged_lines(base: bytes, first: bytes, second: bytes) -> bytes:
    """Every line that either side added, and none that either took out."""
    one, other = first.splitlines(), second.splitlines()
    removed = set(base.splitlines()) - (set(one) & set(other))
    return b"".join(line + b"\n" for line in dict.fromkeys(one + other) if line not in removed)


def _body(content: bytes) -> str | bytes:
    try:
        return front_matter.parse(decode_text(content))[1]
    except ValueError:
        return content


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
        if is_history_path(name):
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

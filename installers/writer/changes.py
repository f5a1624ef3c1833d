"""Working out the exact bytes that installing or uninstalling would leave in each file. Nothing here writes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from installers.edits import Edit, Entry, File, Required, is_our_file, is_our_value
from installers.protocol import Context, Installer
from installers.writer import entries
from installers.writer.formats import Document, dotted, read_if_present
from installers.writer.receipt import Origin, Receipt, backup_folder, backup_name, digest, parse_receipt, receipt_path
from plugin_core.errors import HoldoverError
from plugin_core.util.files import decode_text


@dataclass(frozen=True)
class Change:
    """A file's content before and after. None means that there is no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    needs_backup: bool = False

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "edit"


@dataclass
class Changeset:
    """All that is to happen to one host."""

    backups: Path
    receipt_path: Path
    old_receipt: bytes | None
    changes: list[Change] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """A sentence for each edit whose place is taken by something of the user's."""
    interim_receipt: Receipt = field(default_factory=Receipt)
    """Covers the old files and the new, for the run that follows an interrupted one."""
    final_receipt: Receipt | None = None


def to_install(installer: Installer, context: Context) -> Changeset:
    return _work_out(installer, context, wanted=installer.plan(context), unwanted=[])


def to_restore(installer: Installer, context: Context) -> Changeset:
    """What would put back the last install as it was made, by whichever release."""
    receipt = parse_receipt(read_if_present(receipt_path(installer, context)))
    return _work_out(installer, context, wanted=receipt.edits or installer.plan(context), unwanted=[])


def to_uninstall(installer: Installer, context: Context) -> Changeset:
    return _work_out(installer, context, wanted=[], unwanted=installer.plan(context))


def _work_out(installer: Installer, context: Context, wanted: list[Edit], unwanted: list[Edit]) -> Changeset:
    path = receipt_path(installer, context)
    changeset = Changeset(backup_folder(installer, context), path, read_if_present(path))
    old = parse_receipt(changeset.old_receipt)
    unwanted = [edit for edit in old.edits if not any(_succeeds(new, edit) for new in wanted)] + unwanted
    origins, folders = dict(old.origins), set(old.folders)

    for path, edits in _by_path(wanted + unwanted).items():
        before = read_if_present(path)
        keep = [edit for edit in edits if edit in wanted]
        if isinstance(edits[0], File):
            change = _own_file(edits[0], before, bool(keep), old, changeset.skipped)
            if before is not None and not any(edit.path == path for edit in old.edits) and _is_ours(edits[0], before):
                folders |= _folders_between(installer.folder(context), path)
        else:
            gone = [edit for edit in edits if edit not in wanted]
            change = _shared_file(path, before, _entries(keep), _entries(gone), origins, changeset)
        if change.after != before:
            changeset.changes.append(change)
        if change.after is not None:
            folders |= {str(folder) for folder in Path(os.path.realpath(path)).parents if not folder.exists()}

    changeset.interim_receipt = Receipt(str(context.python), wanted + unwanted, origins, sorted(folders))
    if wanted:
        changeset.final_receipt = replace(changeset.interim_receipt, edits=wanted)
    return changeset


def _own_file(file: File, before: bytes | None, keep: bool, receipt: Receipt, skipped: list[str]) -> Change:
    as_written = [edit.text.encode() for edit in (file, *receipt.edits) if isinstance(edit, File)]
    if before is None or before in as_written or _is_ours(file, before):
        after = file.text.encode() if keep else None
        return Change(file.path, before, after, needs_backup=before not in as_written)
    if keep:
        skipped.append(f"Left {file.path} alone: it is your own file. Move it and install again to get holdover's.")
    return Change(file.path, before, before)


def _shared_file(
    path: Path,
    before: bytes | None,
    wanted: list[Entry],
    unwanted: list[Entry],
    origins: dict[str, Origin],
    changeset: Changeset,
) -> Change:
    """Also brings `origins` up to date."""
    origin = origins.get(str(path))
    original = None
    if origin and origin.backup:
        original = read_if_present(changeset.backups / origin.backup)
        if original is None or backup_name(path, original) != origin.backup:
            origin = None
    if origin is None:
        original = b""  # With nothing known, the file stays and the containers that we leave empty go.
    untouched = origin is not None and before is not None and digest(before) in origin.versions
    if not wanted:
        # Going back to the backup undoes even what an edit cannot, such as the layout of a container that was empty.
        after = _without(path, original if untouched else before, unwanted, original)
        return Change(path, before, after)

    document = Document(path, before or b"")
    fresh = not any(entries.locate(document, entry) for entry in wanted + unwanted)
    entries.remove(document, unwanted, Document(path, original or b""))
    for entry in wanted:
        if not entries.add(document, entry):
            changeset.skipped.append(f"Left {dotted(entry.keys)} in {path} alone: it is set to something else.")
    after = document.content()
    if after != before and (origin is None or fresh):
        origins[str(path)] = Origin(None if before is None else backup_name(path, before), [digest(after)])
        return Change(path, before, after, needs_backup=True)
    if after != before and origin and untouched:
        origins[str(path)] = Origin(origin.backup, [*origin.versions, digest(after)])
    return Change(path, before, after, needs_backup=not untouched)


def _without(path: Path, content: bytes | None, unwanted: list[Entry], original: bytes | None) -> bytes | None:
    if content is None:
        return None
    try:
        document = Document(path, content)
    except HoldoverError:
        if "holdover" in decode_text(content):
            raise
        return content  # Broken, but with nothing of ours in it.
    entries.remove(document, unwanted, Document(path, original or b""))
    required = {entry.keys[0] for entry in unwanted if isinstance(entry, Required)}
    has_comments = any(sign in document.content() for sign in (b"#", b"//", b"/*"))
    if original is None and document.data.keys() <= required and not has_comments:
        return None
    return document.content()


def _succeeds(new: Edit, old: Edit) -> bool:
    """Whether the new edit takes the old one's place, so that nothing needs removing first."""
    if isinstance(new, File) or isinstance(old, File):
        return new.path == old.path
    return replace(old, value=new.value) == new and is_our_value(old.value, new.value)


def _is_ours(file: File, content: bytes) -> bool:
    return not file.shared and is_our_file(decode_text(content), file.text)


def _folders_between(top: Path, path: Path) -> set[str]:
    """With no record of who made the folders around a file of ours, they go when they are empty."""
    return {os.path.realpath(folder) for folder in path.parents if top in folder.parents and not folder.is_symlink()}


def _by_path(edits: Sequence[Edit]) -> dict[Path, list[Edit]]:
    return {edit.path: [each for each in edits if each.path == edit.path] for edit in edits}


def _entries(edits: Sequence[Edit]) -> list[Entry]:
    return [edit for edit in edits if not isinstance(edit, File)]

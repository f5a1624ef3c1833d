"""Making one host's changes: all of them, or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from installers.writer.backups import back_up, clear_backups
from installers.writer.changes import Change, Changeset
from installers.writer.formats import read_if_present
from installers.writer.receipt import render_receipt
from plugin_core.errors import HoldoverError
from plugin_core.util.files import make_private_folder, replace_file


def apply(changeset: Changeset) -> list[Path]:
    """Returns the backups that it made."""
    has_traces = changeset.old_receipt is not None or any(changeset.backups.glob("[!.]*"))
    if not (changeset.changes or changeset.final_receipt or has_traces):
        return []
    interim = render_receipt(changeset.interim_receipt)
    final = render_receipt(changeset.final_receipt) if changeset.final_receipt else None
    try:
        with _lock(changeset.backups):
            backups = back_up(changeset)
            try:
                # The receipt goes first and is settled last: wherever a run is killed, the next knows what to undo.
                _write_all([Change(changeset.receipt_path, changeset.old_receipt, interim), *changeset.changes])
            finally:
                _tidy(changeset)
            _write(Change(changeset.receipt_path, interim, final))
            if final is None:
                clear_backups(changeset)
    except OSError as error:
        raise HoldoverError(f"Cannot write in {changeset.backups}: {error.strerror}.") from None
    return backups


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    make_private_folder(folder)
    try:
        with FileLock(folder / ".lock", timeout=10, mode=0o600):
            yield
    except Timeout:
        raise HoldoverError("Another holdover install or uninstall is running. Try again when it ends.") from None


def _write_all(changes: list[Change]) -> None:
    begun: list[tuple[Change, int | None]] = []
    try:
        for change in changes:
            begun.append((change, change.path.stat().st_mode & 0o7777 if change.path.exists() else None))
            _write(change)
    except BaseException:
        for change, mode in reversed(begun):
            # If undoing fails too, the receipt stays, and the next run picks up from there.
            if read_if_present(change.path) == change.after:
                _write(Change(change.path, change.after, change.before), mode)
        raise


def _write(change: Change, mode: int | None = None) -> None:
    if read_if_present(change.path) != change.before:
        raise HoldoverError(f"{change.path} changed while holdover was working, so it was left alone. Try again.")
    try:
        if change.after is None:
            # The target, not the link: a symlink that dangled before the install should dangle again.
            Path(os.path.realpath(change.path)).unlink(missing_ok=True)
        elif change.after != change.before:
            replace_file(change.path, change.after, mode)
    except OSError as error:
        raise HoldoverError(f"Cannot write {change.path}: {error.strerror}.") from None


def _tidy(changeset: Changeset) -> None:
    """Remove the temporary files of a run that was killed, and the folders of ours that are now empty."""
    receipt = changeset.interim_receipt
    for folder in {changeset.backups, *(Path(os.path.realpath(edit.path)).parent for edit in receipt.edits)}:
        for leftover in folder.glob(".holdover-*.tmp"):
            leftover.unlink(missing_ok=True)
    for change in changeset.changes:
        if change.path.suffix == ".py" and not change.path.exists():
            _remove_bytecode(change.path)
    for made in sorted(receipt.folders, reverse=True):
        with suppress(OSError):
            os.rmdir(made)


def _remove_bytecode(module: Path) -> None:
    """A host that imported our module left this beside it."""
    cache = module.with_name("__pycache__")
    with suppress(OSError):
        for compiled in cache.glob(f"{module.stem}.*.pyc"):
            compiled.unlink()
        cache.rmdir()

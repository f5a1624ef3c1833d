"""Copies of the files that an install changes. They hold whatever keys those held, so they end with the install."""

from pathlib import Path

from installers.edits import File
from installers.writer.changes import Changeset
from installers.writer.receipt import backup_name, digest, parse_receipt
from plugin_core.util.files import replace_file
from plugin_core.vault.file_secrets import remove_secrets


def back_up(changeset: Changeset) -> list[Path]:
    backups = []
    for change in changeset.changes:
        if change.needs_backup and change.before is not None:
            backups.append(changeset.backups / backup_name(change.path, change.before))
            replace_file(backups[-1], change.before, mode=0o600)
    return backups


def clear_backups(changeset: Changeset) -> None:
    """After an uninstall. What a person added to a file of ours is nowhere else, so that stays, less its secrets."""
    receipts = set(changeset.backups.glob("receipt-*.json"))  # Those of the host's other profiles.
    needed = {origin.backup for path in receipts for origin in parse_receipt(path.read_bytes()).origins.values()}
    ours = [edit.path for edit in changeset.interim_receipt.edits if isinstance(edit, File)]
    for backup in set(changeset.backups.glob("[!.]*")) - receipts:
        if backup.name in needed or not backup.is_file():
            continue
        if any(_is_copy_of(path, backup) for path in ours):
            replace_file(backup, remove_secrets(backup.read_bytes(), certain=False)[0], mode=0o600)
        else:
            backup.unlink()


def _is_copy_of(path: Path, backup: Path) -> bool:
    stem, _, suffix = backup_name(path, b"").partition(digest(b""))
    return backup.name.startswith(stem) and backup.name.endswith(suffix)

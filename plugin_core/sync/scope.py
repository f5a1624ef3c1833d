"""Which files travel. A vault may share its folder with other things, and a remote may hold anything."""

import os
from pathlib import Path

from plugin_core.vault import attachments, history, notes, tombstones
from plugin_core.vault.layout import Vault, is_note_path

_SUFFIXES = {history.FOLDER: (".jsonl",), tombstones.FOLDER: (".txt",), attachments.FOLDER: ("",)}
_NOT_IN_A_NAME = "\\:" if os.name == "nt" else ""


def local_names(vault: Vault) -> set[str]:
    places = {"": notes.SUFFIXES, **_SUFFIXES}
    return {name for folder, suffixes in places.items() for name in vault.stamps(folder, suffixes)}


def travels(vault: Vault, name: str) -> bool:
    """Nothing hidden, and nothing through a symlink, so a remote cannot make us read or write outside the vault."""
    parts = name.split("/")
    if any(not part or part.startswith(".") for part in parts) or any(sign in name for sign in _NOT_IN_A_NAME):
        return False
    if not (is_note_path(name, notes.SUFFIXES) or (parts[1:] and name.lower().endswith(_SUFFIXES.get(parts[0], ())))):
        return False
    return not any(Path(vault.root, *parts[: depth + 1]).is_symlink() for depth in range(len(parts)))

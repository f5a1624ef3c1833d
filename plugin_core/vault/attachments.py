"""Files that belong to a note. Each note has a folder of its own, which goes when the note is forgotten."""

import base64
import re
from pathlib import Path

from plugin_core.redaction import redact
from plugin_core.util.files import decode_text, replace_file
from plugin_core.util.text import slug
from plugin_core.vault.file_secrets import Finding, remove_secrets
from plugin_core.vault.layout import Vault

FOLDER = "attachments"
MAX_BYTES = 20 * 2**20

# Control characters that no editor or terminal writes. A PDF may have none, but its offsets forbid any change.
_BINARY = re.compile(r"\A%PDF|[\x00-\x06\x0e-\x19\x1c-\x1f]")


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def is_name(text: str) -> bool:
    return text.strip().startswith(f"{FOLDER}/")


def path_of(vault: Vault, name: str) -> Path | None:
    """None unless it is a plain file in some note's folder. Front matter could list any path, or a symlink."""
    path = vault.root.resolve() / name
    is_in_place = re.fullmatch(rf"{FOLDER}/n[a-z2-7]{{12}}/[^./\\\0][^/\\\0]*", name) and path.is_file()
    return path if is_in_place and path.resolve().parent == (vault.root / FOLDER).resolve() / path.parent.name else None


def text_of(data: bytes) -> str | None:
    text = decode_text(data)
    return None if _BINARY.search(text) else text


def redacted(data: bytes) -> bytes:
    """For a new copy. Its owner still has the original, so what only looks like a secret goes too."""
    return without_secrets(data, certain=False)[0]


def without_secrets(data: bytes, certain: bool = True) -> tuple[bytes, list[Finding]]:
    """Plain text changes only where a secret stood. Any other file keeps its bytes."""
    return (data, []) if text_of(data) is None else remove_secrets(data, certain=certain)


def store(vault: Vault, id: str, name: str, data: bytes) -> str:
    """Its path in the vault. It never replaces another file. `data` is redacted already."""
    stem, dot, suffix = redact(name).rpartition(".")
    stem, suffix = (slug(stem, 80), f".{slug(suffix, 10)}") if dot and stem else (slug(suffix, 80), "")
    number = 1
    while True:
        stored = f"{FOLDER}/{slug(id)}/{stem}{'' if number == 1 else f'-{number}'}{suffix}"
        path = vault.root / stored
        if not path.exists() or path.read_bytes() == data:
            replace_file(path, data)
            return stored
        number += 1

"""Files that belong to a note. Each note has a folder of its own, which goes when the note is forgotten."""

import base64

from plugin_core.files import decode_text, is_text, replace_file
from plugin_core.redaction import redact
from plugin_core.text import slug
from plugin_core.vault.layout import Vault

FOLDER = "attachments"
MAX_BYTES = 20 * 2**20


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def redacted(data: bytes) -> bytes:
    """Only text can be redacted. Any other file, and text with no secret in it, keeps its bytes."""
    if is_text(data) and (clean := redact(text := decode_text(data))) != text:
        return clean.encode()
    return data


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

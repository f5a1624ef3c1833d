"""What leaves the machine of a note. A person may have typed a secret into it, and their own file stays as it is."""

from plugin_core.util.files import decode_text
from plugin_core.vault import front_matter, notes
from plugin_core.vault.file_secrets import remove_secrets
from plugin_core.vault.layout import is_note_path


def may_hold_secrets(name: str) -> bool:
    """History and attachments were redacted when they were stored."""
    return is_note_path(name, notes.SUFFIXES)


def as_sent(name: str, content: bytes) -> bytes:
    if not may_hold_secrets(name):
        return content
    certain, likely = (remove_secrets(content, is_note=True, certain=each)[0] for each in (True, False))
    # In front matter, an id or a path that only looks random must stay whole.
    return likely if len({front_matter.block_of(decode_text(each)) for each in (certain, likely)}) == 1 else certain

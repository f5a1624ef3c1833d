"""The second version of a file that two machines edited while apart. It lies beside the first until someone chooses."""

import hashlib
import posixpath
import re

# After "." in any sorted listing, so that every machine gives a note's id to the first version.
_MARK = "_conflict-"
_IN_A_NAME = re.compile(
    rf"(?:{_MARK}[0-9a-f]{{8}}"
    r"| \([^()/]*conflicted copy[^()/]*\)(?: \(\d+\))?"  # Dropbox, Nextcloud and Obsidian Sync.
    r"|\.sync-conflict-\d{8}-\d{6}-\w+"  # Syncthing.
    r"){1,12}(?=(?:\.[^./]*)?$)",
    re.IGNORECASE,
)
GLOB = "*[Cc]onflict*"


def copy_name(name: str, content: bytes) -> str:
    """Named after its content, so that doing a merge again makes no further copy."""
    stem, suffix = posixpath.splitext(original_name(name))
    return f"{stem}{_MARK}{hashlib.sha256(content).hexdigest()[:8]}{suffix}"


def original_name(name: str) -> str:
    return _IN_A_NAME.sub("", name)

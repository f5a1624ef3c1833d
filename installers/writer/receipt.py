"""What an install remembers, so that uninstalling can restore the very bytes and an upgrade can clear out the old.

Our entries are recognised without it. A lost receipt costs only tidiness: an empty file or folder may stay behind.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from installers.edits import Edit, File, Item, Member, Required
from installers.protocol import Context, Installer

_KINDS = {kind.__name__: kind for kind in (File, Member, Item, Required)}


@dataclass(frozen=True)
class Origin:
    """Where a shared file stood before we first changed it."""

    backup: str | None
    """The name of its backup, or None if there was no such file."""
    versions: list[str]
    """Digests of its contents for as long as nobody but us had changed it since."""


@dataclass(frozen=True)
class Receipt:
    python: str = ""
    edits: list[Edit] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    """The folders that we made."""


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def backup_folder(installer: Installer, context: Context) -> Path:
    return context.holdover_home / "backups" / installer.NAME


def backup_name(path: Path, content: bytes) -> str:
    """Named after its content, so no backup ever replaces a different one."""
    return f"{path.stem.lstrip('.')}.{digest(content)}{path.suffix}"


def receipt_path(installer: Installer, context: Context) -> Path:
    place = digest(os.fsencode(installer.folder(context)))
    return backup_folder(installer, context) / f"receipt-{place}.json"


def parse_receipt(content: bytes | None) -> Receipt:
    """A receipt that is missing or damaged counts as an empty one."""
    try:
        data = json.loads(content or b"")
        origins = {path: Origin(**origin) for path, origin in data["origins"].items()}
        return Receipt(data["python"], [_parse_edit(**edit) for edit in data["edits"]], origins, list(data["folders"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return Receipt()


def render_receipt(receipt: Receipt) -> bytes:
    edits = [{"kind": type(edit).__name__, **asdict(edit)} for edit in receipt.edits]
    return json.dumps({**asdict(receipt), "edits": edits}, indent=2, default=str).encode()


def _parse_edit(kind: str, path: str, **fields: Any) -> Edit:
    if "keys" in fields:
        fields["keys"] = tuple(fields["keys"])
    edit: Edit = _KINDS[kind](Path(path), **fields)
    return edit

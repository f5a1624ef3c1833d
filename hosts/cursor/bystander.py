"""Cursor also runs the hooks that it finds installed for Claude Code, and gives them its own payloads.

Where ours are installed in Cursor itself, that second call is passed over.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from hosts.cursor.hooks import workspace_root
from hosts.cursor.places import NAME, cursor_home
from hosts.protocol import Payload
from hosts.shared.reading import STRING_OR_COMMENT
from plugin_core.util.files import decode_text

_OUR_HOOK = re.compile(rf"(-m|import) holdover\.hook\b.* {NAME}\b")


def is_from_cursor(payload: Payload) -> bool:
    """The environment would not tell: Cursor sets CLAUDE_PROJECT_DIR too."""
    return "cursor_version" in payload


def is_heard_natively(payload: Payload) -> bool:
    root = workspace_root(payload)
    folders = [cursor_home(os.environ), *([Path(root, ".cursor")] if root else [])]
    return any(_runs_our_hook(folder / "hooks.json") for folder in folders)


def _runs_our_hook(path: Path) -> bool:
    with suppress(OSError):
        tokens = STRING_OR_COMMENT.findall(decode_text(path.read_bytes()))
        return any(token.startswith('"') and _OUR_HOOK.search(token) for token in tokens)
    return False

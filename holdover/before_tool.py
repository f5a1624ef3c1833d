"""The hook client before a tool's call: `python -I -c "import holdover.before_tool as t; t.main()" HOST`.

It runs before every command and edit, and few of those concern a check. So it looks for the checks' cues in the bytes
that it is sent, and goes on as `holdover.hook` only if it finds one.
"""

import os
import sys

from holdover import hook

_EDIT_MARKS = (b'_path"', b'filepath"', b'"path', b"*** begin patch")
"""How hosts name the file of an edit."""


def main() -> None:
    hook.main(sys.argv[1:], is_wanted=_is_wanted)


def _is_wanted(home: str, payload: bytes) -> bool:
    # Cursor runs Claude Code's hooks, and may deny a call on any answer but "allow". It passes over a hook that fails.
    if b'"cursor_version":' in payload.replace(b"\0", b""):
        os._exit(1)
    return holds_a_cue(home, payload)


def holds_a_cue(home: str, payload: bytes) -> bool:
    """plugin_core/rules/checks/cues.py writes the file: on each line, words that must all be there."""
    try:
        with open(os.path.join(home, "index", "cues"), "rb") as file:
            lines = file.read().splitlines()
    except OSError:
        return True
    if not lines:
        return False
    # PowerShell may pass it on as UTF-16.
    words = payload.replace(b"\0", b"").lower().replace(b"transcript_path", b"")
    words += b"<edit>" if any(mark in words for mark in _EDIT_MARKS) else b""
    return any(all(word in words for word in line.split(b"\t")) for line in lines)

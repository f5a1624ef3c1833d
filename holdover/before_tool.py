"""The hook client for a call that is about to be made: `python -I -c "import holdover.before_tool as t; t.main()" HOST`.

It runs before every command and edit, and few of those concern a check. So it looks for the checks' cues in the bytes
that it is sent, and goes on as `holdover.hook` only if it finds one. It is not started by `-m`, which costs 4 ms.
"""

import os
import sys

from holdover import hook


def main() -> None:
    try:
        hook.main(sys.argv[1:], is_wanted=_holds_a_cue)
    finally:
        os._exit(0)


def _holds_a_cue(home: str, payload: bytes) -> bool:
    """plugin_core/checks/cues.py writes the file: on each line, words that must all be there."""
    try:
        with open(os.path.join(home, "index", "cues"), "rb") as file:
            lines = file.read().splitlines()
    except OSError:
        return True
    lowered = payload.replace(b"\0", b"").lower() if lines else b""  # PowerShell may pass it on as UTF-16.
    return any(all(word in lowered for word in line.split(b"\t")) for line in lines)

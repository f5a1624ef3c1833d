"""Which sessions are open now. Each running Claude Code keeps a file that names its own."""

import os
import sys
from contextlib import suppress

from hosts.shared.reading import object_in
from plugin_core.events import Transcript


def is_open_twice(transcript: Transcript) -> bool:
    running = 0
    for path in (transcript.path.parent.parent.parent / "sessions").glob("*.json"):
        with suppress(OSError, OverflowError):
            about = object_in(path.read_bytes())
            if about.get("sessionId") == transcript.session and isinstance(pid := about.get("pid"), int) and pid > 0:
                if sys.platform != "win32":  # There, any signal would end it.
                    os.kill(pid, 0)  # One that was killed has left its file.
                running += 1
    return running > 1

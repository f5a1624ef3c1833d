"""Whether any agent's session is open. Its MCP server holds a lock, which the system lets go however that ends."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from plugin_core.home import Home
from plugin_core.util.files import make_private_folder


@contextmanager
def session_open(home: Home) -> Iterator[None]:
    """On a home that cannot be written, the tools must still start, and say what is wrong when they are called."""
    with ExitStack() as held:
        with suppress(OSError):
            make_private_folder(home.run)
            held.enter_context(FileLock(home.run / f"session-{os.urandom(8).hex()}.lock", mode=0o600))
        yield


def any_session_open(home: Home) -> bool:
    """It also clears away the locks of those that have ended."""
    return sum(map(_is_held, list(home.run.glob("session-*.lock")))) > 0


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0, mode=0o600):
            pass
        path.unlink(missing_ok=True)
    except Timeout:
        return True
    except OSError:
        pass
    return False

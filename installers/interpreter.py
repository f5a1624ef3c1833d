"""Whether an interpreter is fit to be written into a host's configuration."""

import re
import subprocess
from pathlib import Path

from plugin_core.errors import HoldoverError

_THROWAWAY = re.compile(
    r"/(archive|builds|environments)-v\d+/"  # uvx and `uv run --with`, wherever uv's cache is
    r"|/(pipx|\.?cache)/[0-9a-f]{15}/",  # `pipx run`
    re.IGNORECASE,
)
_FIX = (
    "Install holdover for good with `uv tool install`, `pipx install` or `python3 scripts/install.py`, "
    "then run `holdover install` again."
)


def check_interpreter(python: Path) -> None:
    """Raise HoldoverError if hooks that name this interpreter would fail, now or once a cache is cleaned."""
    if _THROWAWAY.search(python.as_posix()):
        raise HoldoverError(
            f"holdover is running in a temporary environment ({python}), which hosts cannot keep. {_FIX}"
        )
    if not _imports_holdover(python):
        raise HoldoverError(
            f"Hosts start holdover with `{python} -I`, and that cannot import it "
            f"(-I ignores `pip install --user` and PYTHONPATH). {_FIX}"
        )


def _imports_holdover(python: Path) -> bool:
    command = [str(python), "-I", "-B", "-c", "import holdover.hook"]
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False

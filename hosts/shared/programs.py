"""Finding a host's program from a process that may have next to no PATH, and running it within a time limit."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from plugin_core.errors import HoldoverError, RateLimited
from plugin_core.redaction import redact
from plugin_core.util.text import clip, one_line

_FOLDERS_IN_HOME = (
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".volta/bin",
    ".bun/bin",
    ".local/share/pnpm",
    "Library/pnpm",
    ".local/share/mise/shims",
    ".asdf/shims",
    ".nvm/versions/node/*/bin",
    ".local/share/fnm/aliases/default/bin",
    ".nix-profile/bin",
    "AppData/Roaming/npm",
)
_SYSTEM_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin", "/bin")
# Whoever started the worker gave it a project's variables too. These alone are the same in every project.
_OF_THE_MACHINE = """
HOME USER LOGNAME LANG LC_ALL TZ TMPDIR TEMP TMP USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA
PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT WINDIR COMSPEC PATHEXT
"""
_NO_WINDOW = 0x08000000


@dataclass(frozen=True)
class Program:
    path: str
    environment: Mapping[str, str]
    folder: Path
    """An empty one to run in, so that no project's settings or instructions apply."""
    deadline: float

    def run(
        self, arguments: Sequence[str], text: str = "", variables: Mapping[str, str] | None = None
    ) -> "subprocess.CompletedProcess[str]":
        """`text` goes to standard input, where other users cannot see it as they can see arguments."""
        pipe, name = subprocess.PIPE, Path(self.path).stem
        try:
            process = subprocess.Popen(
                [self.path, *arguments],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self.folder,
                env={**self.environment, **(variables or {})},
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
                creationflags=_NO_WINDOW if sys.platform == "win32" else 0,
            )
        except OSError as error:
            raise HoldoverError(f"{self.path} could not be started ({error.strerror}). Install it again.") from error
        try:
            output, errors = process.communicate(text, max(self.deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            _end(process)
            raise HoldoverError(f"`{name}` did not answer in time, and was ended.") from TimeoutError()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def failure(self, said: str) -> HoldoverError:
        return HoldoverError(f"{self._failed(said)} Check that it is signed in and up to date.")

    def limited(self, said: str, seconds: float | None) -> RateLimited:
        return RateLimited(self._failed(said), seconds)

    def _failed(self, said: str) -> str:
        reason = clip(one_line(redact(said[-2_000:])), 300) or "it gave no reason"
        return f"`{Path(self.path).stem}` failed: {reason.rstrip('.')}."


@lru_cache(maxsize=32)
def find(name: str, path: str, period: float) -> str:
    """On that PATH, or where installers usually put it. The worker's own PATH may be a project's, so it comes late.

    The answer is kept until `period` changes. It is empty if there is no such program.
    """
    usual = [str(found) for pattern in _FOLDERS_IN_HOME for found in sorted(Path.home().glob(pattern), reverse=True)]
    folders = [*_folders_in(path), *usual, *_folders_in(os.environ.get("PATH", "")), *_SYSTEM_FOLDERS]
    return shutil.which(name, path=os.pathsep.join(folders)) or ""


def prepare(path: str, variables: Mapping[str, str], folder: Path, seconds: float) -> Program:
    """It gets these variables and the machine's own, and no others."""
    inherited = {name: os.environ[name] for name in _OF_THE_MACHINE.split() if name in os.environ}
    # What npm installs is a script, which needs the `node` that is beside it.
    folders = [os.path.dirname(path), *_folders_in(variables.get("PATH", "")), *_SYSTEM_FOLDERS]
    # An organisation can force hooks on. Ours then still do nothing.
    own = {"HOLDOVER_CAPTURE": "false", "HOLDOVER_RECALL": "false", "PATH": os.pathsep.join(dict.fromkeys(folders))}
    return Program(path, {**inherited, **variables, **own}, folder, time.monotonic() + seconds)


def _folders_in(path: str) -> list[str]:
    return list(filter(os.path.isabs, path.split(os.pathsep)))


def _end(process: "subprocess.Popen[str]") -> None:
    """With its children, since the program may be a wrapper around the real one."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=5)

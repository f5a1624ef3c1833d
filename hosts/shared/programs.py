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
from pathlib import Path

from plugin_core.errors import HoldoverError
from plugin_core.redaction import redact
from plugin_core.util.files import replace_file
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
# The worker inherits the variables of the session whose hook started it, which are not the new agent's own.
_OF_ANOTHER_SESSION = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
)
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
        name, reason = Path(self.path).stem, clip(one_line(redact(said[-2_000:])), 300) or "it gave no reason"
        return HoldoverError(f"`{name}` failed: {reason.rstrip('.')}. Check that it is signed in and up to date.")


def locate(name: str, environment: Mapping[str, str], record: Path, folder: Path, seconds: float) -> Program:
    """On the PATH, or where `note_location` last saw it, or where installers usually put it."""
    noted = record.read_text("utf-8", "surrogateescape").splitlines() if record.exists() else []
    usual = [str(found) for pattern in _FOLDERS_IN_HOME for found in sorted(Path.home().glob(pattern), reverse=True)]
    folders = [*_path_of(environment), *noted, *usual, *_SYSTEM_FOLDERS]
    if not (path := shutil.which(name, path=os.pathsep.join(folders))):
        raise HoldoverError(f"`{name}` was not found. Install it, then run `holdover distil` in a shell that has it.")
    # What npm installs is a script, which needs the `node` that is beside it.
    search = os.pathsep.join(dict.fromkeys([os.path.dirname(path), *folders]))
    kept = {name: value for name, value in environment.items() if not name.startswith(_OF_ANOTHER_SESSION)}
    # An organisation can force hooks on. Ours then still do nothing.
    silenced = {"HOLDOVER_CAPTURE": "false", "HOLDOVER_RECALL": "false"}
    return Program(path, kept | silenced | {"PATH": search}, folder, time.monotonic() + seconds)


def note_location(name: str, environment: Mapping[str, str], record: Path) -> None:
    """For a later process that lacks this one's PATH."""
    search = os.pathsep.join(_path_of(environment))
    if path := shutil.which(name, path=search):
        # Some version managers give each shell a link of its own to the folder.
        folders = [
            os.path.realpath(os.path.dirname(each)) for each in (path, shutil.which("node", path=search)) if each
        ]
        content = "\n".join(folders).encode("utf-8", "surrogateescape")
        with suppress(OSError):
            if not record.exists() or record.read_bytes() != content:
                replace_file(record, content)


def _path_of(environment: Mapping[str, str]) -> list[str]:
    return list(filter(os.path.isabs, environment.get("PATH", "").split(os.pathsep)))


def _end(process: "subprocess.Popen[str]") -> None:
    """With its children, since the program may be a wrapper around the real one."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=5)

"""Fetching a model into `models/`, in the layout of fastembed's cache. It fails fast where fastembed would retry."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock

from plugin_core.errors import HoldoverError
from plugin_core.search.models import hub_process
from plugin_core.util.files import make_private_folder

_TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_PROBE_SECONDS = 4
_STALL_SECONDS = 60.0


@dataclass(frozen=True)
class Repository:
    """A model's files on the Hugging Face hub."""

    name: str
    files: tuple[str, ...]

    def folder(self, models: Path) -> Path:
        return models / f"models--{self.name.replace('/', '--')}"

    def downloaded(self, models: Path) -> Path | None:
        snapshots = self.folder(models).glob("snapshots/*")
        return next((each for each in snapshots if all((each / name).exists() for name in self._needed)), None)

    def download(self, models: Path, show_progress: bool = False) -> Path:
        make_private_folder(Path(os.path.realpath(models)))
        with FileLock(models / "download.lock", mode=0o600):
            if found := self.downloaded(models):
                return found
            try:
                return self._fetch(models, show_progress)
            except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
                reason = str(error).strip().partition("\n")[0] or type(error).__name__
                raise HoldoverError(f"Could not download {self.name}: {reason}") from error

    def is_damaged(self, folder: Path) -> bool:
        return not all(_is_sound(folder / name) for name in self._needed)

    def discard(self, models: Path) -> None:
        shutil.rmtree(self.folder(models), ignore_errors=True)

    @property
    def _needed(self) -> tuple[str, ...]:
        return (*self.files, "config.json", "tokenizer.json", "tokenizer_config.json")

    def _fetch(self, models: Path, show_progress: bool) -> Path:
        self._probe_hub()
        arguments = (self.folder(models), self.name, _STALL_SECONDS, *_TOKENIZER_FILES, *self.files)
        with subprocess.Popen(
            [sys.executable, "-I", hub_process.__file__, *map(str, arguments)],
            stdin=subprocess.PIPE,  # It ends when this closes.
            stdout=subprocess.PIPE,
            stderr=None if show_progress else subprocess.DEVNULL,
            creationflags=0 if show_progress else getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            assert process.stdout
            said = os.fsdecode(process.stdout.read())
            status = process.wait()
        if status:
            raise OSError(said or f"its process ended with {status}")
        folder = Path(said)
        shutil.rmtree(models / ".locks", ignore_errors=True)  # The hub's client leaves them, open to other users.
        if missing := [name for name in self._needed if not (folder / name).exists()]:
            raise FileNotFoundError(f"it has no {missing[0]}")
        return folder

    def _probe_hub(self) -> None:
        """With no network, this fails sooner than the download would."""
        from anyio import to_thread
        from huggingface_hub import model_info

        from plugin_core.network.http import within

        ask = partial(model_info, self.name, timeout=_PROBE_SECONDS)
        try:
            within(_PROBE_SECONDS, to_thread.run_sync(ask, abandon_on_cancel=True))
        except TimeoutError:
            raise TimeoutError("the hub did not answer in time") from None


def _is_sound(path: Path) -> bool:
    """The cache links each name to a file that is named by its hash, except where the system has no links."""
    data, name = path.read_bytes(), path.resolve().name
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
        as_in_git = hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False)
        return name in (hashlib.sha256(data).hexdigest(), as_in_git.hexdigest())
    try:
        return bool(data) and (path.suffix != ".json" or json.loads(data) is not None)
    except ValueError:
        return False

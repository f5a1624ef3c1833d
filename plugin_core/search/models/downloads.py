"""Fetching a model into `models/`, in the layout of fastembed's cache. It fails fast where fastembed would retry."""

import logging
import os
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock

from plugin_core.errors import HoldoverError
from plugin_core.util.files import make_private_folder

_TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_PROBE_SECONDS = 4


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

    def discard(self, models: Path) -> None:
        shutil.rmtree(self.folder(models), ignore_errors=True)

    @property
    def _needed(self) -> tuple[str, ...]:
        return (*self.files, "config.json", "tokenizer.json", "tokenizer_config.json")

    def _fetch(self, models: Path, show_progress: bool) -> Path:
        import huggingface_hub
        from huggingface_hub.utils.tqdm import disable_progress_bars, enable_progress_bars

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        (enable_progress_bars if show_progress else disable_progress_bars)()
        self._probe_hub()
        patterns = [*_TOKENIZER_FILES, *self.files]
        folder = Path(huggingface_hub.snapshot_download(self.name, cache_dir=models, allow_patterns=patterns))
        shutil.rmtree(models / ".locks", ignore_errors=True)  # The hub's client leaves them, open to other users.
        if missing := [name for name in self._needed if not (folder / name).exists()]:
            raise FileNotFoundError(f"it has no {missing[0]}")
        return folder

    def _probe_hub(self) -> None:
        """The download itself has no time limit, since a large model on a slow line is no fault."""
        from anyio import to_thread
        from huggingface_hub import model_info

        from plugin_core.network.http import within

        ask = partial(model_info, self.name, timeout=_PROBE_SECONDS)
        try:
            within(_PROBE_SECONDS, to_thread.run_sync(ask, abandon_on_cancel=True))
        except TimeoutError:
            raise TimeoutError("the hub did not answer in time") from None

"""One download from the Hugging Face hub, as a script: `hub_process.py FOLDER REPOSITORY SECONDS FILE...`.

The hub's client cannot be interrupted, and some of its requests have no time limit. A process of its own can be ended.
It prints the snapshot's folder, or why there is none.
"""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

_CHUNK_BYTES = 2**16


def main(folder: Path, repository: str, stall_seconds: float, files: list[str]) -> NoReturn:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Progress is told by what reaches the disk. Xet holds that back, and so would the usual chunks of 10 MB.
    os.environ["HF_HUB_DISABLE_XET"] = "1"
    from huggingface_hub import constants, snapshot_download

    constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    threading.Thread(target=_end_when_stalled, args=(folder, stall_seconds), daemon=True).start()
    try:
        _end(0, snapshot_download(repository, cache_dir=folder.parent, allow_patterns=files))
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
        _end(1, str(error).strip() or type(error).__name__)


def _end_when_stalled(folder: Path, seconds: float) -> NoReturn:
    """A large model on a slow line is no fault, so the whole has no limit."""
    size, changed = _size_of(folder), time.monotonic()
    while time.monotonic() - changed < seconds:
        time.sleep(0.25)
        if size != (size := _size_of(folder)):
            changed = time.monotonic()
    _end(1, f"next to nothing arrived for {seconds:g} s")


def _size_of(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # It was renamed on being finished.
            size += path.stat().st_size
    return size


def _end_with_parent() -> NoReturn:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _end(status: int, words: object) -> NoReturn:
    os.write(sys.stdout.fileno(), os.fsencode(str(words)))
    os._exit(status)  # An orderly exit would wait for the threads that hang.


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]), sys.argv[4:])

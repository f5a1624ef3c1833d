"""Reading text as people save it, and writing files that are private and never half-written."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from plugin_core.errors import HoldoverError
from plugin_core.util.saved_text import decode


def decode_text(data: bytes) -> str:
    """Text with LF line ends, whatever the bytes."""
    return decode(data).text


def decode_or_refuse(data: bytes, name: object) -> str:
    """For text that will be stored, where garbled letters would stay. The refusal calls it by `name`."""
    return decode(data).checked_text(name)


def read_limited(path: Path, limit: int) -> bytes:
    if not path.is_file():  # A pipe or a device would never end.
        raise HoldoverError(f"{path} is not a file.")
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise HoldoverError(f"{path} is over {limit // 2**20} MB, which is the limit.")
    return data


def make_private_folder(folder: Path) -> None:
    """Create a folder and its missing parents, each for the owner alone."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def replace_file(path: Path, data: bytes | Iterable[bytes], mode: int | None = None) -> None:
    """Write a whole file atomically, through any symlink. It keeps its mode; a new file is owner-only."""
    path = Path(os.path.realpath(path))
    make_private_folder(path.parent)
    if mode is None:
        mode = path.stat().st_mode & 0o7777 if path.exists() else 0o600
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".holdover-", suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(descriptor)
        os.chmod(temporary, mode)
        _move_over(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def _move_over(source: str, target: Path) -> None:
    """Windows refuses while the target is open, as it is for a moment in a reader, a virus scanner or a sync client."""
    try:
        os.replace(source, target)
    except PermissionError:
        from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential  # Slow for a hook.

        Retrying(
            retry=retry_if_exception_type(PermissionError),
            wait=wait_exponential(0.01),
            stop=stop_after_delay(1),
            reraise=True,
        )(os.replace, source, target)


def append_lines(path: Path, lines: list[str]) -> None:
    """Append durably. A last line that a crash left unfinished is closed first, so it cannot swallow ours."""
    make_private_folder(path.parent)
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        torn = False
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            torn = file.read(1) != b"\n"
        file.write((("\n" if torn else "") + "".join(line + "\n" for line in lines)).encode())
        file.flush()
        os.fsync(file.fileno())

"""Reading text as people save it, and writing files that are private and never half-written."""

import codecs
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from plugin_core.errors import HoldoverError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(data: bytes) -> str:
    """The encoding that the start of a file declares or betrays; UTF-8 when it does neither."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and data[1] == data[3] == 0 and data[0] and data[2]:
        return "utf-16-le"
    if len(data) >= 4 and data[0] == data[2] == 0 and data[1] and data[3]:
        return "utf-16-be"
    return "utf-8"


def decode_text(data: bytes) -> str:
    """Text with LF line ends. Bytes that are not Unicode are read as Windows-1252, which old editors write."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_text(data: bytes) -> bool:
    if encoding_of(data) != "utf-8":
        return True
    return b"\0" not in data and not data.startswith(b"%PDF")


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
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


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

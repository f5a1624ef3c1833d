"""A vault's folders, and its format version."""

import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plugin_core.errors import HoldoverError
from plugin_core.files import decode_text, replace_file
from plugin_core.home import Home

FORMAT = 1
FORMAT_FILE = "holdover-format"
# Notes may be anywhere else in the vault, so that a folder of Markdown that exists already can serve as one.
_WITHOUT_NOTES = ("history", "tombstones", "attachments")


@dataclass(frozen=True)
class Vault:
    root: Path
    machine: str
    """Part of the name of every file that we append to, so that two machines never write the same one."""

    def prepare_to_write(self) -> None:
        marker = self.root / FORMAT_FILE
        if not marker.exists():
            replace_file(marker, f"{FORMAT}\n".encode())
        self.check_format()

    def check_format(self) -> None:
        marker = self.root / FORMAT_FILE
        found = decode_text(marker.read_bytes()).strip() if marker.exists() else str(FORMAT)
        if not found.isdecimal():
            raise HoldoverError(f"{marker} should hold the vault's format number. Restore it; this release's is 1.")
        if int(found) > FORMAT:
            raise HoldoverError(
                f"The vault at {self.root} has format {found}, and this holdover knows {FORMAT}, "
                "so it will not write there. Upgrade holdover."
            )

    def remove_unfinished_files(self) -> None:
        """A writer that was killed leaves a hidden copy, which must not outlive the text. Needs the write lock."""
        for leftover in self.root.rglob(".holdover-*.tmp"):
            leftover.unlink(missing_ok=True)

    def stamps(self, folder: str, suffixes: tuple[str, ...]) -> dict[str, str]:
        """Each file below `folder` by its path in the vault, with a stamp that changes whenever the file does."""
        return dict(self._walk(folder, suffixes))

    def stamp(self, name: str) -> str:
        try:
            return _stamp(os.stat(self.root / name))
        except FileNotFoundError:
            return ""

    def misnamed(self) -> list[str]:
        """Files and folders that `stamps` leaves out for their names, with each bad byte written as an escape."""
        names = (path.relative_to(self.root) for path in self.root.rglob("*") if not _is_unicode(path.name))
        return sorted(os.fsencode(name).decode(errors="backslashreplace") for name in names)

    def _walk(self, folder: str, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        try:
            entries = [each for each in os.scandir(os.path.join(self.root, folder)) if _is_listed(each.name)]
        except (FileNotFoundError, NotADirectoryError):
            return
        for entry in entries:
            name = f"{folder}/{entry.name}" if folder else entry.name
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from () if name in _WITHOUT_NOTES else self._walk(name, suffixes)
                elif entry.name.lower().endswith(suffixes) and entry.is_file():
                    yield name, _stamp(entry.stat())
            except OSError:  # Gone since the listing, or not ours to read. It must not hide the others.
                continue


def is_in(folder: str, name: str) -> bool:
    return name.startswith(f"{folder}/")


def is_note_path(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and name.partition("/")[0].lower() not in _WITHOUT_NOTES


def machine_id(home: Home) -> str:
    path = home.root / "machine"
    if not path.exists():
        replace_file(path, secrets.token_hex(4).encode())
    return "".join(filter(str.isalnum, decode_text(path.read_bytes()))) or "local"


def _is_listed(name: str) -> bool:
    return not name.startswith(".") and _is_unicode(name)


def _is_unicode(name: str) -> bool:
    """The catalog could not store any other."""
    return name.isascii() or not any("\ud800" <= each <= "\udfff" for each in name)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"

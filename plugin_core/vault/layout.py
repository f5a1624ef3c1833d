"""A vault's folders, and its format version."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.records import derived_id
from plugin_core.util.files import append_lines, decode_text, replace_file

FORMAT = 1
FORMAT_FILE = "holdover-format"
# Notes may be anywhere else in the vault, so that a folder of Markdown that exists already can serve as one.
_WITHOUT_NOTES = ("tombstones", "attachments")
_SIGNS_OF_A_VAULT = (FORMAT_FILE, "notes", "history", *_WITHOUT_NOTES)
_PROJECT_HISTORY = re.compile(r"history/[^/]*-[a-z2-7]{6}")

Pace = Callable[[int], object]
"""Is told how many entries a walk has looked at. It may wait, or raise an error to end the walk."""


class AbsentVault(HoldoverError):
    """The vault was there before, and is not now. Its drive may not be connected."""


@dataclass(frozen=True)
class Vault:
    root: Path
    machine: str
    """Part of the name of every file that we append to, so that two machines never write the same one."""
    record: Path | None = None
    """A file outside the vault, which exists once the vault has been seen. It holds a copy of the tombstones."""

    @classmethod
    def of(cls, home: Home, root: Path) -> "Vault":
        place = root.relative_to(home.root) if root.is_relative_to(home.root) else root  # A home may be moved.
        return cls(root, machine_id(home), home.vaults / f"{derived_id('', str(place))}.txt")

    @property
    def is_absent(self) -> bool:
        """An unmounted drive leaves an empty folder or none. Writing there would start a second vault."""
        known = self.record is not None and self.record.exists()
        return known and not any(os.path.exists(self.root / name) for name in _SIGNS_OF_A_VAULT)

    def check_present(self) -> None:
        if self.is_absent:
            raise AbsentVault(
                f"The vault at {self.root} is missing, so nothing can be saved. If it is on a drive, connect that, "
                "and capture will catch up. If you moved it, correct the `vault` setting. If it is lost, run "
                "`holdover sync REMOTE`, or `holdover reindex --rebuild-vault` to write it again from the index."
            )

    def prepare_to_write(self) -> None:
        self.check_present()
        self.create()
        self.check_format()

    def create(self) -> None:
        if not (self.root / FORMAT_FILE).exists():
            replace_file(self.root / FORMAT_FILE, f"{FORMAT}\n".encode())
        self.record_as_seen()

    def record_as_seen(self) -> None:
        if self.record and not self.record.exists():
            append_lines(self.record, [])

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
        for name in self.hidden_files():
            if fnmatch(name.rpartition("/")[2], ".holdover-*.tmp"):
                (self.root / name).unlink(missing_ok=True)

    def evicted_files(self) -> set[str]:
        """To save space, iCloud puts `.NAME.icloud` in the place of a file. That file is not deleted."""
        placeholders = (name for name in self.hidden_files() if name.endswith(".icloud"))
        names = (re.sub(r"(?<![^/])\.([^/]*)\.icloud$", r"\1", name) for name in placeholders)
        return {name for name in names if not self.stamp(name)}

    def hidden_files(self) -> Iterator[str]:
        for folder, inner, names in os.walk(self.root):
            inner[:] = filter(_is_listed, inner)
            hidden = (Path(folder, name) for name in names if name.startswith("."))
            yield from (path.relative_to(self.root).as_posix() for path in hidden)

    def stamps(self, folder: str, suffixes: tuple[str, ...], pace: Pace = lambda _: None) -> dict[str, str]:
        """Each file below `folder` by its path in the vault, with a stamp that changes whenever the file does."""
        stamps = {}
        for number, (name, entry) in enumerate(self._walk(folder, for_notes=not folder)):
            pace(number)
            with suppress(OSError):  # Gone since the listing, or not ours to read. It must not hide the others.
                if name.lower().endswith(suffixes) and entry.is_file():
                    stamps[name] = _stamp(entry.stat())
        return stamps

    def stamp(self, name: str) -> str:
        try:
            return _stamp(os.stat(self.root / name))
        except FileNotFoundError:
            return ""

    def misnamed(self) -> list[str]:
        """Files and folders that `stamps` leaves out for their names, with each bad byte written as an escape."""
        names = (path.relative_to(self.root) for path in self.root.rglob("*") if not _is_unicode(path.name))
        return sorted(os.fsencode(name).decode(errors="backslashreplace") for name in names)

    def _walk(self, folder: str, for_notes: bool) -> Iterator[tuple[str, os.DirEntry[str]]]:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(os.path.join(self.root, folder)) as entries:
            for entry in (entry for entry in entries if _is_listed(entry.name)):
                name = f"{folder}/{entry.name}" if folder else entry.name
                yield name, entry
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False) and not (for_notes and self._is_without_notes(name)):
                        yield from self._walk(name, for_notes)

    def _is_without_notes(self, folder: str) -> bool:
        """`history` may be a folder of the person's too, so only our own folders in it are passed over."""
        if not _PROJECT_HISTORY.fullmatch(folder):
            return folder in _WITHOUT_NOTES
        with os.scandir(os.path.join(self.root, folder)) as entries:
            return any(entry.name.endswith(".jsonl") for entry in entries)


def is_in(folder: str, name: str) -> bool:
    return name.startswith(f"{folder}/")


def is_history_path(name: str) -> bool:
    return is_in("history", name) and name.lower().endswith(".jsonl")


def is_in_project_history(name: str) -> bool:
    return bool(_PROJECT_HISTORY.fullmatch(name.rpartition("/")[0]))


def is_note_path(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and name.partition("/")[0] not in _WITHOUT_NOTES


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

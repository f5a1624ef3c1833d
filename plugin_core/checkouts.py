"""Which names a checkout has had, so that it keeps its memory when its remote or its folder changes.

The record is a file of its own, since state.db may be thrown away. Nothing is written into a repository.
"""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import chain, count, takewhile
from pathlib import Path

from plugin_core.home import Home
from plugin_core.records import derived_id
from plugin_core.util.files import append_lines
from plugin_core.util.jsonl import read_segments


@dataclass(frozen=True)
class Checkout:
    """A repository or a plain folder, as it was last seen."""

    folder: str
    is_repository: bool
    marks: list[str]
    """Any one of them tells it from another that takes its place."""
    places: list[str]
    """The names that its folders gave it, which no unrelated checkout gets. The first never changes."""
    names: list[str]
    """What its work has been filed under, latest first."""


class Checkouts:
    def __init__(self, home: Home | None) -> None:
        self._file = home.checkouts if home else None
        self._known: Sequence[Checkout] = ()
        with suppress(OSError):
            if self._file:
                status = self._file.stat()
                self._known = _read(self._file, (status.st_mtime_ns, status.st_size))
        self._repositories = [each for each in self._known if each.is_repository]
        self._folders = [each for each in self._known if not each.is_repository]

    def names_of_repository(self, git: Path, upstream: Sequence[str], holds: Callable[[Path], bool]) -> list[str]:
        """Best first. `upstream` has its remote's names, and `holds` tells whether a folder is part of it."""
        folder, marks = str(git.parent if git.name == ".git" else git), _marks_of(git)
        alike = [each for each in self._repositories if not set(marks).isdisjoint(each.marks)]
        moved = (each for each in alike if set(marks).isdisjoint(_marks_of(_git_in(each.folder))))
        known = next(chain((each for each in alike if each.folder == folder), moved), None)
        # `git init` makes a repository of the folders that are there. A clone brings its own.
        earlier = [known] if known else [] if b"\tclone: " in _first_log_line(git) else self._plain_folders(holds)
        return self._seen(folder, True, marks, upstream, earlier)

    def names_of_folder(self, folder: Path) -> list[str]:
        """For one that is in no repository. If it is gone, its sessions belong to the checkout that it was in."""
        if not (marks := _marks_of_folder(folder)):
            home = os.path.realpath(Path.home())  # Under git it holds dotfiles, and not all that is below it.
            for place in takewhile(home.__ne__, map(str, (folder, *folder.parents))):
                if was := [each for each in self._repositories if place in (each.folder, *each.places)]:
                    return self.with_former_names([*was[-1].names, *was[-1].places])
            return [str(folder)]
        # Where it had become part of a repository, only the very same folder is itself again once that is gone.
        known = [each for each in self._folders if each.folder == str(folder)]
        known = [each for each in known if each.marks == marks or not self._is_adopted(each)]
        return self._seen(str(folder), False, marks, (), known[-1:])

    def with_former_names(self, names: Sequence[str]) -> list[str]:
        """What any checkout was called before it took this name. It goes one way: two forks do not become one."""
        former = (each.names[each.names.index(names[0]) :] for each in self._known if names[0] in each.names)
        return list(dict.fromkeys(chain(names, *former)))

    def _plain_folders(self, holds: Callable[[Path], bool]) -> list[Checkout]:
        there = (each for each in self._folders if each.marks == _marks_of_folder(Path(each.folder)))
        return [each for each in there if holds(Path(each.folder)) and not self._is_adopted(each)]

    def _is_adopted(self, folder: Checkout) -> bool:
        return any(folder.places[0] in each.places for each in self._repositories)

    def _seen(
        self, folder: str, is_repository: bool, marks: list[str], upstream: Sequence[str], earlier: list[Checkout]
    ) -> list[str]:
        places = [place for each in earlier for place in each.places]
        taken = {place for each in self._known for place in each.places}.difference(places)
        place = next(name for name in chain([folder], (f"{folder} ({n})" for n in count(2))) if name not in taken)
        names = chain(upstream[:1] or [place], *(each.names for each in earlier))
        seen = Checkout(folder, is_repository, marks, list(dict.fromkeys([*places, place])), list(dict.fromkeys(names)))
        if self._file and earlier != [seen]:
            with suppress(OSError):  # On a full disk it still has its names, and is recorded later.
                append_lines(self._file, [json.dumps(asdict(seen))])
        return self.with_former_names([*upstream, place, *seen.names, *seen.places])


@lru_cache(maxsize=4)
def _read(file: Path, stamp: object) -> list[Checkout]:
    """Each one's last line, in the order of those."""
    known: dict[tuple[bool, str], Checkout] = {}
    for row in (row for segment in read_segments(file) for row in segment.rows):
        with suppress(KeyError, IndexError, TypeError):
            checkout = Checkout(row["folder"], row["is_repository"], row["marks"], row["places"], row["names"])
            known.pop(key := (checkout.is_repository, checkout.places[0]), None)
            known[key] = checkout
    return list(known.values())


def _marks_of(git: Path) -> list[str]:
    """Git writes `description` once, and a move keeps its time. A copy keeps the log, which git trims now and then."""
    marks = [derived_id("", line.hex())] if (line := _first_log_line(git)) else []
    with suppress(OSError):
        if (made := (git / "description").stat().st_mtime_ns) % 10**9:  # An archive gives many the same whole second.
            return [*marks, str(made)]
    return marks + _marks_of_folder(git)


def _marks_of_folder(folder: Path) -> list[str]:
    try:
        return [f"inode {folder.stat().st_ino}"]
    except (OSError, ValueError):
        return []


def _git_in(folder: str) -> Path:
    return Path(folder, ".git") if os.path.isdir(os.path.join(folder, ".git")) else Path(folder)


def _first_log_line(git: Path) -> bytes:
    try:
        with (git / "logs" / "HEAD").open("rb") as log:
            return log.readline(1_000)
    except OSError:
        return b""

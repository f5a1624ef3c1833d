"""Which names a checkout has had, so that it keeps its memory when its remote or its folder changes.

The record is a file of its own, since state.db may be thrown away. Nothing is written into a repository.
"""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property, lru_cache
from itertools import chain, count, islice, takewhile
from pathlib import Path
from typing import Any

from plugin_core.home import Home
from plugin_core.records import derived_id
from plugin_core.util.files import append_lines
from plugin_core.util.jsonl import read_segments
from plugin_core.util.times import now

RENAMES = "renames"
"""The vault's folder in which `sync` leaves what each machine knows of earlier names."""
_CONTENTS_KEPT = 8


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
    left: dict[str, float] = field(default_factory=dict)
    """When it gave up each of the earlier ones."""
    trees: list[str] = field(default_factory=list)
    """The `folder_id` of each folder that it has been in, and of the worktrees that it had as it gave up a name."""
    contents: list[str] = field(default_factory=list)
    """Marks of a few of the files beside `.git`. While one of them is there, so is the work, whatever became of git."""


@dataclass(frozen=True)
class Tenure:
    """A checkout's use of a name that it, or another, has given up. Clones of one template share a name for a while."""

    name: str
    trees: tuple[str, ...]
    until: float | None
    is_ours: bool
    """Whether that checkout is now part of the project that asks."""


def folder_id(folder: object) -> str:
    """A hash, since a tenure may leave the machine."""
    return derived_id("", str(folder))


class Checkouts:
    def __init__(self, home: Home | None, vault: Path | None = None) -> None:
        self._vault = vault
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
        earlier = list(islice(chain((each for each in alike if each.folder == folder), moved), 1))
        # `git init` makes a repository of the folders that are there. A clone brings its own.
        if not earlier and b"\tclone: " not in _first_log_line(git):
            earlier = self._still_in(folder) or self._plain_folders(holds)
        return self._seen(folder, True, marks, upstream, earlier)

    def names_of_folder(self, folder: Path) -> list[str]:
        """For one that is in no repository. If it is gone, its sessions belong to the checkout that it was in."""
        if not (marks := _marks_of_folder(folder)):
            home = os.path.realpath(Path.home())  # Under git it holds dotfiles, and not all that is below it.
            for place in takewhile(home.__ne__, map(str, (folder, *folder.parents))):
                if was := [each for each in self._repositories if place in (each.folder, *each.places)]:
                    return self.with_former_names([*was[-1].names, *was[-1].places])
            return [str(folder)]
        if was := self._still_in(str(folder)):
            return self._seen(str(folder), True, was[0].marks, (), was)
        # Where it had become part of a repository, only the very same folder is itself again once that is gone.
        known = [each for each in self._folders if each.folder == str(folder)]
        known = [each for each in known if each.marks == marks or not self._is_adopted(each)]
        return self._seen(str(folder), False, marks, (), known[-1:])

    def with_former_names(self, names: Sequence[str]) -> list[str]:
        """What the checkouts that now have this name were called before, on any machine."""
        here = (each.names for each in self._known if each.names[0] == names[0])
        return list(dict.fromkeys(chain(names, *here, (each.name for each in self._synced.get(names[0], ())))))

    def folders(self) -> list[tuple[str, str]]:
        """The present name of each checkout, with the folder that it was last seen in."""
        return [(each.names[0], each.folder) for each in self._known]

    def renamed(self) -> list[str]:
        """The present names that a change has touched. Nothing may be filed under them yet."""
        left = {name for each in self._repositories for name in each.left}
        return [each.names[0] for each in self._repositories if not left.isdisjoint(each.names)]

    def tenures(self, name: str) -> list[Tenure]:
        """For the project that now has this name. A folder's name that only its own checkouts had is simply its own."""
        ours, found = [each for each in self._repositories if each.names[0] == name], []
        for used in self.with_former_names([name]):
            here = self._tenures_under(used, name)
            if any(used in each.places for each in ours) and all(each.is_ours for each in here):
                continue
            # Of a checkout that is here too, the vault's word that it is another's may be out of date.
            seen = {tree for each in here for tree in each.trees}
            there = (each for each in self._synced.get(name, ()) if each.is_ours or seen.isdisjoint(each.trees))
            both = [*here, *(each for each in there if each.name == used)]
            if any(each.until for each in both) and any(each.is_ours for each in both):
                found += both
        return found

    def earlier_tenures(self, name: str) -> list[Tenure]:
        return [each for used in self.with_former_names([name])[1:] for each in self._tenures_under(used, name)]

    def _tenures_under(self, used: str, asking: str) -> list[Tenure]:
        users = (each for each in self._repositories if used in each.names)
        return [Tenure(used, tuple(each.trees), each.left.get(used), each.names[0] == asking) for each in users]

    @cached_property
    def _synced(self) -> dict[str, list[Tenure]]:
        """By the project's present name."""
        found: dict[str, list[Tenure]] = {}
        for file in sorted((self._vault / RENAMES).glob("*.json")) if self._vault else ():
            with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
                for name, rows in json.loads(file.read_bytes()).items():
                    found.setdefault(name, []).extend(map(_tenure_in, rows))
        return found

    def _still_in(self, folder: str) -> list[Checkout]:
        """The repository whose files are in this folder, though its `.git` is not."""
        there = (each for each in reversed(self._repositories) if each.folder == folder)
        return list(islice((each for each in there if _has_any(folder, each.contents)), 1))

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
        names = list(dict.fromkeys(chain(upstream[:1] or [place], *(each.names for each in earlier))))
        before = {name: time for each in earlier for name, time in each.left.items()}
        left = {name: before.get(name, now()) for name in names[1:]}
        folders = [folder, *(_worktrees_of(_git_in(folder)) if left != before else ())]
        trees = sorted({*map(folder_id, folders)}.union(*(each.trees for each in earlier)))
        contents = next((each.contents for each in earlier if _has_any(folder, each.contents)), None)
        contents = (contents or _contents_of(folder)) if is_repository else []
        places = list(dict.fromkeys([*places, place]))
        seen = Checkout(folder, is_repository, marks, places, names, left, trees, contents)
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
            checkout = Checkout(**{each.name: row[each.name] for each in fields(Checkout) if each.name in row})
            known.pop(key := (checkout.is_repository, checkout.places[0]), None)
            known[key] = checkout
    return list(known.values())


def _tenure_in(row: dict[str, Any]) -> Tenure:
    until = None if row["until"] is None else float(row["until"])
    return Tenure(str(row["name"]), tuple(map(str, row["trees"])), until, bool(row["is_ours"]))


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


def _contents_of(folder: str) -> list[str]:
    """Those that have gone longest unchanged, and so are likeliest to stay. No copy has a file's time of change."""
    with suppress(OSError), os.scandir(folder) as entries:
        files = (each for each in entries if each.name != ".git")
        found = sorted((each.stat(follow_symlinks=False).st_ctime_ns, each.inode()) for each in files)
        return [f"{inode} {changed}" for changed, inode in found[:_CONTENTS_KEPT]]
    return []


def _has_any(folder: str, contents: list[str]) -> bool:
    wanted = dict(mark.split() for mark in contents)
    with suppress(OSError), os.scandir(folder) as entries:
        alike = (each for each in entries if str(each.inode()) in wanted)
        return any(wanted[str(each.inode())] == str(each.stat(follow_symlinks=False).st_ctime_ns) for each in alike)
    return False


def _git_in(folder: str) -> Path:
    return Path(folder, ".git") if os.path.isdir(os.path.join(folder, ".git")) else Path(folder)


def _worktrees_of(git: Path) -> list[str]:
    try:
        links = [file.parent / os.fsdecode(file.read_bytes().strip()) for file in git.glob("worktrees/*/gitdir")]
    except OSError:
        return []
    return [os.path.realpath(link.parent) for link in links]


def _first_log_line(git: Path) -> bytes:
    try:
        with (git / "logs" / "HEAD").open("rb") as log:
            return log.readline(1_000)
    except OSError:
        return b""

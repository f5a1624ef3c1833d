"""Which folder's project a session's turns are filed under, as the session moves about."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from plugin_core.events import Entry
from plugin_core.projects import is_in_repository, same_repository, top_of


@dataclass(frozen=True)
class Stay:
    """Turns in a row that belong to one folder."""

    folder: str
    visited: frozenset[str]
    """All the folders that they worked in. A pause in any of them holds."""
    entries: list[Entry]
    edited: frozenset[str] = frozenset()
    """The folders of the files that they edited, which may be paused by their paths."""


def begins_turn(entry: Entry) -> bool:
    is_handed_plan = entry.role == "assistant" and entry.formerly is not None and entry.formerly.role == "user"
    return is_handed_plan or (entry.role == "user" and not entry.within_turn)


def folder_to_file_under(first: str, present: str, cwd: str) -> str:
    """A session stays put while the agent moves below its folder or above it, unless it enters another repository."""
    if not os.path.isabs(cwd):  # On a server, it is a project's name.
        return cwd or present
    for folder in filter(None, (first, present)):
        if cwd == folder or (Path(cwd).is_relative_to(folder) and same_repository(cwd, folder)):
            return folder
    return present if Path(present).is_relative_to(cwd) and not is_in_repository(cwd) else cwd


def folders_whose_switches_hold(first: str, *folders: str) -> set[str]:
    """A repository inside the folder that the session began in, such as a submodule, does not end that one's pause."""
    is_inside = first and any(Path(folder).is_relative_to(first) for folder in folders)
    return {*folders, first} if is_inside else set(folders)


def stays_in(entries: Sequence[Entry], first: str, present: str, unfinished: str) -> list[Stay]:
    """A turn is kept whole, under the folder where it edited most. `unfinished` is that of the turn before.

    `present` is the session's folder, for the entries that name none.
    """
    in_repository, is_same, stays = cache(is_in_repository), cache(same_repository), list[Stay]()
    repository_of = cache(lambda folder: str(top_of(Path(folder)) or ""))

    @cache
    def folder_after(folder: str, cwd: str) -> str:
        return folder_to_file_under(first, folder, cwd) if cwd == present or os.path.isdir(cwd) else folder

    def owner_of(edited: str, visited: list[str]) -> str:
        """A file that lies outside all of them, such as a dotfile, says nothing of what the turn was about."""
        if not (top := repository_of(edited)):
            return next((each for each in visited if Path(edited).is_relative_to(each)), "")
        known = [each for each in (*visited, first) if os.path.isabs(each)]
        is_below = any(map(Path(top).is_relative_to, known))
        return next((each for each in known if is_same(each, top)), top if is_below else "")

    folder = filed = unfinished or first
    for turn in _turns(entries):
        visited, edited = [unfinished] if unfinished and not begins_turn(turn[0]) else [], []
        for entry in turn:
            visited.append(folder := folder_after(folder, entry.cwd) if entry.cwd else present)
            if entry.role == "edit" and os.path.isabs(file := os.path.join(entry.cwd or folder, entry.text)):
                edited.append(os.path.dirname(os.path.normpath(file)))
        visited = list(dict.fromkeys(visited))
        edits = Counter(filter(None, (owner_of(each, visited) for each in edited)))
        # Looking into a clone elsewhere does not move a turn. Entering one of the repositories in a plain folder does.
        entered = [each for each in visited if each == filed or Path(each).is_relative_to(visited[0])]
        filed = max(
            [*edits, *entered], key=lambda each: (edits[each], in_repository(each), each == filed, each == visited[0])
        )
        stay = Stay(filed, frozenset([*visited, *filter(None, map(repository_of, edited))]), turn, frozenset(edited))
        if stays and replace(stays[-1], entries=turn) == stay:
            stays[-1].entries.extend(turn)
        else:
            stays.append(stay)
    return stays


def _turns(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    turn: list[Entry] = []
    for entry in entries:
        if turn and begins_turn(entry):
            yield turn
            turn = []
        turn.append(entry)
    if turn:
        yield turn

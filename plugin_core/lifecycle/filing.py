"""Which folder's project a session's turns are filed under, as the session moves about."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
    """A turn is kept whole, under the last repository that it worked in. `unfinished` is that of the turn before.

    `present` is the session's folder, for the entries that name none.
    """
    in_repository, stays = cache(is_in_repository), list[Stay]()

    @cache
    def folder_after(folder: str, cwd: str) -> str:
        return folder_to_file_under(first, folder, cwd) if cwd == present or os.path.isdir(cwd) else folder

    folder = unfinished or first
    for turn in _turns(entries):
        visited = [unfinished] if unfinished and not begins_turn(turn[0]) else []
        for entry in turn:
            folder = folder_after(folder, entry.cwd) if entry.cwd else present
            # From a folder that holds several repositories, an agent edits their files without entering them.
            is_outside = entry.role == "edit" and not in_repository(folder)
            visited.append((is_outside and _repository_of(os.path.join(entry.cwd or folder, entry.text))) or folder)
        filed = next(filter(in_repository, reversed(visited)), folder)
        if stays and (stays[-1].folder, stays[-1].visited) == (filed, frozenset(visited)):
            stays[-1].entries.extend(turn)
        else:
            stays.append(Stay(filed, frozenset(visited), turn))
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


def _repository_of(file: str) -> str:
    return str(top_of(Path(os.path.normpath(file)).parent) or "") if os.path.isabs(file) else ""

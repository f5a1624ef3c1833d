"""What a person has marked as not useful. It stays in the vault and in searches, but no agent is given it unasked.

Each change is a line among the tombstones, so it is synced, exported and kept through a restore as they are. Those
lines are never taken out, so each counts the changes to its item so far: after an odd number, the item is muted.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from plugin_core.records import derived_id

_PREFIX = "mute"
_LINE = re.compile(rf"{_PREFIX}(?P<person>[a-z2-7]{{12}})(?P<id>[mn][a-z2-7]{{12}})(?P<changes>\d{{1,9}})")


def person_tag(owner: str) -> str:
    """On a server, each person mutes for themselves alone."""
    return derived_id("", "mute", owner)


def muted_in(lines: Iterable[str]) -> dict[str, list[str]]:
    """The muted ids, by person's tag."""
    muted = defaultdict(list)
    for (person, id), changes in sorted(_changes_in(lines).items()):
        if changes % 2:
            muted[person].append(id)
    return muted


def lines_to_add(lines: Iterable[str], owner: str, ids: Iterable[str], is_muted: bool) -> list[str]:
    person, known = person_tag(owner), _changes_in(lines)
    counts = {id: known.get((person, id), 0) for id in ids}
    return [f"{_PREFIX}{person}{id}{changes + 1}" for id, changes in counts.items() if changes % 2 != is_muted]


def lines_to_pass_on(lines: Iterable[str], heirs: Mapping[str, str]) -> list[str]:
    """They mute each of the new ids for whoever has muted the old one."""
    return [f"{_PREFIX}{person}{heirs[id]}1" for person, ids in muted_in(lines).items() for id in ids if id in heirs]


def _changes_in(lines: Iterable[str]) -> dict[tuple[str, str], int]:
    changes: dict[tuple[str, str], int] = {}
    for match in filter(None, (_LINE.fullmatch(line) for line in lines if line.startswith(_PREFIX))):
        key = match["person"], match["id"]
        changes[key] = max(changes.get(key, 0), int(match["changes"]))
    return changes

"""Turns that the person took back, by /rewind or by editing an earlier prompt.

Nothing is written when that happens. But each row names its parent, and the next prompt's is in a turn that another
follows already. Parallel tool calls branch the chain too, though only within a turn.

A second terminal on the session branches it in just the same way. So a turn that is read while two are open is never
undone, and one that the session carries on from after all is restored.
"""

import zlib
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from hosts.shared.reading import text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row

_MOST_TURNS = 200
_MOST_ROWS_OF_A_TURN = 2000
_MARK_CHARACTERS = 9


class _Turn(TypedDict):
    number: int
    follows: int
    rows: str
    """A mark for each row. Whole uuids would make the cursor four times the size."""
    message_ids: list[str]
    is_undone: bool
    is_concurrent: bool


class Changes(NamedTuple):
    """Ids of entries."""

    undone: list[str]
    restored: list[str]


def follow_chain(
    row: Row, is_prompt: bool, message_ids: list[str], cursor: Cursor, is_open_twice: Callable[[], bool]
) -> Changes:
    """Add a row and its entries' ids to the chain, and tell what that shows of earlier entries."""
    changes = Changes([], [])
    if "parentUuid" not in row or not text_at(row, "uuid"):
        return changes
    turns: list[_Turn] = cursor.setdefault("turn_tree", [])
    own, parent = _mark(text_at(row, "uuid")), _mark(text_at(row, "parentUuid"))
    if any(own in turn["rows"] for turn in turns):
        return changes  # Some releases write earlier rows again when they resume.
    found = next((turn for turn in reversed(turns) if parent in turn["rows"]), None)
    # A compaction begins a new chain, and undoes nothing. So does any other root but a new first prompt.
    is_new_root = not row["parentUuid"] and (found is None or not is_prompt)
    if not turns or is_new_root or row.get("subtype") == "compact_boundary":
        turns[:] = [found := _turn(0, -1, parent if is_prompt else "")]
    turn = found or turns[-1]
    if is_prompt or row.get("type") == "assistant":
        changes.restored.extend(_restore(turns, turn))
    if is_prompt:
        changes.undone.extend(_undo_after(turns, turn))
        turn = _turn(turns[-1]["number"] + 1, turn["number"])
        turn["is_concurrent"] = is_open_twice()
        turns[:] = [*turns[-_MOST_TURNS:], turn]
    turn["rows"] = (turn["rows"] + own)[-_MOST_ROWS_OF_A_TURN * _MARK_CHARACTERS :]
    if "forkedFrom" not in row:  # What a fork copied still stands in the session that it came from.
        turn["message_ids"] += message_ids
        del turn["message_ids"][1:-_MOST_ROWS_OF_A_TURN]
    return changes


def _turn(number: int, follows: int, rows: str = "") -> _Turn:
    return _Turn(number=number, follows=follows, rows=rows, message_ids=[], is_undone=False, is_concurrent=False)


def _undo_after(turns: list[_Turn], last_kept: _Turn) -> list[str]:
    ids, left = [], {last_kept["number"]}
    for turn in turns:
        if turn["follows"] in left and not (turn["is_undone"] or turn["is_concurrent"]):
            left.add(turn["number"])
            turn["is_undone"] = True
            ids += turn["message_ids"]
    return ids


def _restore(turns: list[_Turn], continued: _Turn) -> list[str]:
    ids, wanted = [], continued["number"]
    for turn in reversed(turns) if continued["is_undone"] else ():
        if turn["number"] == wanted and turn["is_undone"]:
            turn["is_undone"], turn["is_concurrent"], wanted = False, True, turn["follows"]
            ids += turn["message_ids"]
    return ids


def _mark(uuid: str) -> str:
    return f"{zlib.crc32(uuid.encode(errors='replace')):08x} "

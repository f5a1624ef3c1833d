"""Turns that the person took back, by /rewind or by editing an earlier prompt.

Nothing is written when that happens. But each row names its parent, and the next prompt's is in an earlier turn than
the last. Parallel tool calls branch the chain too, though only within a turn.
"""

import zlib
from typing import TypedDict

from hosts.shared.reading import text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row

_MOST_TURNS = 200
_MOST_ROWS_OF_A_TURN = 2000
_MARK_CHARACTERS = 9


class _Turn(TypedDict):
    rows: str
    """A mark for each row. Whole uuids would make the cursor four times the size."""
    message_ids: list[str]


def undone_by(row: Row, is_prompt: bool, message_ids: list[str], cursor: Cursor) -> list[str]:
    """Add a row and its entries' ids to the chain, and give the ids of the entries that it shows to be undone."""
    if "parentUuid" not in row or not text_at(row, "uuid"):
        return []
    turns: list[_Turn] = cursor.setdefault("chain", [])
    own, parent = _mark(text_at(row, "uuid")), _mark(text_at(row, "parentUuid"))
    if own in cursor.get("undone_rows", "") or any(own in turn["rows"] for turn in turns):
        return []  # Some releases write earlier rows again when they resume.
    index = next((n for n in reversed(range(len(turns))) if parent in turns[n]["rows"]), None)
    # A compaction begins a new chain, and undoes nothing. So does any other root but a new first prompt.
    is_new_root = not row["parentUuid"] and (index is None or not is_prompt)
    if not turns or is_new_root or row.get("subtype") == "compact_boundary":
        turns[:], index = [_Turn(rows=parent if is_prompt else "", message_ids=[])], 0
    elif index is None:
        index = len(turns) - 1
    undone: list[_Turn] = []
    if is_prompt:
        undone = turns[index + 1 :]
        turns[:], index = [*turns[: index + 1][-_MOST_TURNS:], _Turn(rows="", message_ids=[])], -1
        cursor["undone_rows"] = _latest(cursor.get("undone_rows", "") + "".join(turn["rows"] for turn in undone))
    turn = turns[index]
    turn["rows"] = _latest(turn["rows"] + own)
    if "forkedFrom" not in row:  # What a fork copied still stands in the session that it came from.
        turn["message_ids"] += message_ids
        del turn["message_ids"][1:-_MOST_ROWS_OF_A_TURN]
    return [id for turn in undone for id in turn["message_ids"]]


def _mark(uuid: str) -> str:
    return f"{zlib.crc32(uuid.encode(errors='replace')):08x} "


def _latest(marks: str) -> str:
    return marks[-_MOST_ROWS_OF_A_TURN * _MARK_CHARACTERS :]

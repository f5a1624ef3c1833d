"""Turns that the person took back. Either way is rare, so the rollouts are read again to find their entries."""

from dataclasses import replace
from pathlib import Path

from hosts.codex.files import earlier_rollouts, history_base, rollout_id, session_meta
from hosts.codex.rows import kind_of, replay
from hosts.shared.reading import dict_at
from plugin_core.events import Cursor, Transcript


def rolled_back(transcript: Transcript) -> dict[int, list[str]]:
    """Older releases append a row that drops the last turns. The ids that each drops, by its row's number."""
    cursor = _fresh_cursor(transcript.path)
    turns: list[list[str]] = []
    dropped, begun = {}, 0
    for row, entries in replay(transcript, cursor):
        turns += [[] for _ in range(cursor.get("turns", 0) - begun)]
        begun = cursor.get("turns", 0)
        if turns:
            turns[-1] += [entry.message_id for entry in entries]
        if kind_of(row) == "thread_rolled_back":
            count = dict_at(row, "payload").get("num_turns")
            kept = max(len(turns) - count, 0) if isinstance(count, int) else len(turns)
            dropped[cursor["row"]] = [id for turn in turns[kept:] for id in turn]
            del turns[kept:]
    return dropped


def reverted(transcript: Transcript) -> list[str]:
    """Current releases go on in a new file, which names the row where it leaves an earlier one. The ids left behind."""
    if not (earlier := earlier_rollouts(transcript.path)):
        return []
    kept_until: dict[str, int] = {}
    path = transcript.path
    while (base := history_base(path)) and rollout_id(base[0]) not in kept_until:
        path, kept_until[rollout_id(base[0])] = base
    return [
        entry.message_id
        for path in earlier
        for row, entries in replay(replace(transcript, path=path), _fresh_cursor(path))
        if isinstance(row.get("ordinal"), int) and row["ordinal"] >= kept_until.get(rollout_id(path), 0)
        for entry in entries
    ]


def _fresh_cursor(path: Path) -> Cursor:
    return {"paginated": session_meta(path).get("history_mode") == "paginated"}

"""Codex's threads, read from their rollouts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hosts.codex.files import codex_home, history_base, rollouts_in, segments, session_meta, thread_of
from hosts.codex.rows import entries_in, kind_of, replay, text_of
from hosts.codex.senders import opener_of
from hosts.codex.threads import is_an_agents_own
from hosts.codex.undoing import reverted, rolled_back
from hosts.protocol import Environment
from hosts.shared.reading import text_at, time_at
from plugin_core.events import Batch, Cursor, Entry, Transcript, undone_entry
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row

NAME = "codex"

_SETTING_UP = {
    "session_meta",
    "task_started",
    "thread_settings_applied",
    "turn_context",
    "world_state",
    "sent additional_tools",
}
_MOST_FORKS_OF_FORKS = 8
_SIGN_IN = re.compile(r"(?<=://)[^/]*@")


@dataclass
class Inheritance:
    """What a fork's context holds of its parent's."""

    entries: list[Entry] = field(default_factory=list)
    injected: list[str] = field(default_factory=list)


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in rollouts_in(codex_home(environment)):
        if not is_an_agents_own(meta := session_meta(path)):
            yield Transcript(NAME, text_at(meta, "id") or thread_of(path) or path.name, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    rollbacks: dict[int, list[str]] = {}
    for segment in segments(transcript.path, cursor.get("position", "")):
        cursor = {**({} if segment.from_start else cursor), "position": segment.position}
        injected: list[str] = []
        entries: list[Entry] = []
        if segment.from_start:
            cursor |= _about(session_meta(transcript.path))
            if cursor["skipped"]:
                yield Batch([], cursor, understood=True)
                return
            injected = inheritance(transcript.path).injected
            entries = _undone(transcript, reverted(transcript), cursor["started"])
        if cursor.get("skipped"):
            return
        for row in segment.rows:
            entries += entries_in(row, cursor, transcript)
            if kind_of(row) == "thread_rolled_back":
                rollbacks = rollbacks if cursor["row"] in rollbacks else rolled_back(transcript)
                entries += _undone(transcript, rollbacks.get(cursor["row"], []), time_at(row, "timestamp"))
        cursor["begun"] = cursor.get("begun") or not cursor["cwd"] or not all(map(_is_setting_up, segment.rows))
        # Until the first prompt there is nothing to tell a known format from a changed one by.
        if cursor["begun"] or entries or segment.damaged:
            yield Batch(
                entries,
                cursor,
                cursor["cwd"],
                cursor["branch"],
                understood=bool(cursor.get("spoken")),
                injected=_still_injected(injected, segment.rows),
                damaged=segment.damaged,
                remote=cursor.get("remote", ""),
            )


def inheritance(path: Path, depth: int = 0) -> Inheritance:
    if depth >= _MOST_FORKS_OF_FORKS or not (base := history_base(path)):
        return Inheritance()
    parent, end = base
    held = inheritance(parent, depth + 1)
    for row, entries in replay(Transcript(NAME, thread_of(parent), parent), {"paginated": True}):
        if isinstance(row.get("ordinal"), int) and row["ordinal"] >= end:
            break
        if kind_of(row) == "compacted":
            held.entries.clear()
        held.entries += entries
        held.injected = _still_injected(held.injected, [row])
    return held


def _undone(transcript: Transcript, ids: list[str], time: float | None) -> list[Entry]:
    return [undone_entry(transcript.session, ids, time)] if ids else []


def _about(meta: Row) -> Cursor:
    return {
        "cwd": text_at(meta, "cwd"),
        "branch": redact(text_at(meta, "git", "branch")),
        "remote": redact(_SIGN_IN.sub("", text_at(meta, "git", "repository_url"))),
        "started": time_at(meta, "timestamp"),
        "paginated": meta.get("history_mode") == "paginated",
        "opener": opener_of(meta),
        "skipped": is_an_agents_own(meta),
    }


def _is_setting_up(row: Row) -> bool:
    is_for_the_model = kind_of(row) == "sent message" and text_at(row, "payload", "role") != "assistant"
    return is_for_the_model or kind_of(row) in _SETTING_UP


def _still_injected(injected: list[str], rows: Iterable[Row]) -> list[str]:
    """A hook's text becomes a developer message, and compaction drops all of those."""
    for row in rows:
        if kind_of(row) == "compacted":
            injected = []
        elif text_at(row, "payload", "role") == "developer" and "holdover-memory" in (text := text_of(row["payload"])):
            injected = [*injected, text]
    return injected

"""Codex's threads, read from their rollouts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hosts.codex.files import codex_home, rollout_beside, rollouts_in, segments, session_meta, thread_of
from hosts.codex.rows import entries_in, kind_of, text_of
from hosts.codex.threads import is_an_agents_own
from hosts.protocol import Environment
from hosts.shared.reading import dict_at, text_at
from plugin_core.events import Batch, Cursor, Entry, Transcript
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
    for segment in segments(transcript.path, cursor.get("position", "")):
        cursor = {**({} if segment.from_start else cursor), "position": segment.position}
        injected: list[str] = []
        if segment.from_start:
            cursor |= _about(session_meta(transcript.path))
            if cursor["skipped"]:
                yield Batch([], cursor, understood=True)
                return
            injected = inheritance(transcript.path).injected
        if cursor.get("skipped"):
            return
        entries = [entry for row in segment.rows for entry in entries_in(row, cursor, transcript.session)]
        cursor["begun"] = cursor.get("begun") or not cursor["cwd"] or not all(map(_is_setting_up, segment.rows))
        # Until the first prompt there is nothing to tell a known format from a changed one by.
        if cursor["begun"] or segment.damaged:
            injected = _still_injected(injected, segment.rows)
            spoken = bool(cursor.get("spoken"))
            yield Batch(entries, cursor, cursor["cwd"], cursor["branch"], spoken, injected, segment.damaged)


def inheritance(path: Path, depth: int = 0) -> Inheritance:
    """A fork does not copy its parent's rows. It names the parent, and the row where it left it."""
    base = dict_at(session_meta(path), "history_base")
    end, thread = base.get("end_ordinal_exclusive"), text_at(base, "thread_id")
    if not isinstance(end, int) or depth >= _MOST_FORKS_OF_FORKS or not (parent := rollout_beside(path, thread)):
        return Inheritance()
    held = inheritance(parent, depth + 1)
    cursor: Cursor = {"paginated": True}
    for row in (row for segment in segments(parent) for row in segment.rows):
        if isinstance(row.get("ordinal"), int) and row["ordinal"] >= end:
            break
        if kind_of(row) == "compacted":
            held.entries.clear()
        held.entries += entries_in(row, cursor, thread)
        held.injected = _still_injected(held.injected, [row])
    return held


def _about(meta: Row) -> Cursor:
    return {
        "cwd": text_at(meta, "cwd"),
        "branch": redact(text_at(meta, "git", "branch")),
        "paginated": meta.get("history_mode") == "paginated",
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

"""What recall did with the latest prompts, for `holdover why` and `holdover stats`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from plugin_core.store.catalog import IN_LIST
from plugin_core.store.state import Context, State
from plugin_core.util.text import clip
from plugin_core.util.times import now

KEPT = 2_000
INJECTED, UNSURE, COVERED, NO_ROOM = "injected", "not sure enough", "another item covers it", "no room"
_PROMPT_CHARACTERS = 300
_COLUMNS = (
    "key",
    "time",
    "host",
    "session",
    "project",
    "prompt",
    "text",
    "characters",
    "seconds",
    "verdicts",
    "quoted",
    "cue",
)

Entry = dict[str, Any]


@dataclass(frozen=True)
class Weighed:
    id: str
    outcome: str
    """Either "injected", or why not."""
    score: float
    similarity: float | None
    margin: float | None
    """The confidence less the threshold. None for a later word that another item brought along."""
    confidence: float | None = None
    parts: dict[str, float] = field(default_factory=dict)
    """What each named piece of evidence added."""


def record(
    state: State,
    context: Context,
    project: str,
    prompt: str,
    text: str,
    quoted: Iterable[str],
    seconds: float,
    weighed: list[Weighed],
    cue: str = "prompt",
) -> None:
    """`prompt` is redacted already. For the cues "file", "look" and "failure" it is the path, search or error."""
    verdicts = json.dumps(list(map(vars, weighed)))
    row = (
        now(),
        context.host,
        context.session,
        project,
        clip(prompt, _PROMPT_CHARACTERS),
        text,
        len(text),
        seconds,
    )
    with state.db.transaction():
        key = state.db.insert(
            "INSERT INTO recalls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *row,
            verdicts,
            " ".join(quoted),
            cue,
        )
        state.db.run("DELETE FROM recalls WHERE key <= ?", key - KEPT)


def entries(state: State, projects: list[str]) -> list[Entry]:
    """Latest first."""
    rows = state.db.rows(f"SELECT * FROM recalls WHERE project {IN_LIST} ORDER BY key DESC", json.dumps(projects))
    return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]


def projects(state: State) -> list[str]:
    return state.db.column("SELECT DISTINCT project FROM recalls")

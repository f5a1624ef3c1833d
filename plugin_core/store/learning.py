"""Which prompts `learn` has handed out. They count as read only when a run ends, so a broken one loses nothing."""

from collections.abc import Iterable

from plugin_core.records import derived_id
from plugin_core.store.state import State


def read(state: State, project: str) -> set[str]:
    return set(state.db.column("SELECT id FROM learning WHERE project = ? AND is_read", _key(project)))


def offer(state: State, project: str, ids: Iterable[str], is_first: bool) -> None:
    """A run's first page drops what an earlier run was given and never finished."""
    with state.db.transaction():
        if is_first:
            state.db.run("DELETE FROM learning WHERE project = ? AND NOT is_read", _key(project))
        state.db.run_many("INSERT OR IGNORE INTO learning VALUES (?, ?, 0)", [(_key(project), id) for id in ids])


def finish(state: State, project: str) -> int:
    return state.db.change("UPDATE learning SET is_read = 1 WHERE project = ? AND NOT is_read", _key(project))


def start_over(state: State, project: str) -> None:
    state.db.run("DELETE FROM learning WHERE project = ?", _key(project))


def _key(project: str) -> str:
    """A hash, so that a project's name does not outlast its being forgotten."""
    return derived_id("p", project)

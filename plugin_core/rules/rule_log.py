"""What has become of each rule on this machine: given to a session, raised, stopped for, overridden. Only ids."""

import json
from collections.abc import Iterable

from plugin_core.records import Message, Note
from plugin_core.rules import rulebook
from plugin_core.store.catalog import IN_LIST
from plugin_core.store.state import Context, State
from plugin_core.store.store import Store
from plugin_core.util.times import now

GIVEN, REMINDED, STOPPED, OVERRIDDEN = "given", "reminded", "stopped", "overridden"
_OFTEN_OVERRIDDEN, _LATEST_STOPS = 3, 5
_OF_THE_RULE = f"FROM rule_log WHERE rule {IN_LIST}"


def record(state: State, context: Context, what: str, ids: Iterable[str]) -> None:
    """A rule counts as given once in a session. Times are in whole seconds, as those of messages are."""
    sql = f"""INSERT INTO rule_log SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?2 != '{GIVEN}'
              OR NOT EXISTS (SELECT 1 FROM rule_log WHERE rule = ?1 AND what = ?2 AND session = ?4)"""
    if rows := [(id, what, context.host, context.session, int(now())) for id in ids]:
        state.db.run_many(sql, rows)


def counts(store: Store, rule: Note) -> dict[str, int]:
    found = dict(store.state.db.rows(f"SELECT what, count(*) {_OF_THE_RULE} GROUP BY what", _ids(store, rule)))
    return {what: found.get(what, 0) for what in (GIVEN, REMINDED, STOPPED, OVERRIDDEN)}


def first_stop(store: Store, rule: Note) -> float | None:
    time: float | None = store.state.db.value(
        f"SELECT min(time) {_OF_THE_RULE} AND what = ?", _ids(store, rule), STOPPED
    )
    return time


def is_often_overridden(store: Store, rule: Note) -> bool:
    sql = f"SELECT what {_OF_THE_RULE} AND what IN (?, ?) ORDER BY rowid DESC LIMIT ?"
    latest = store.state.db.column(sql, _ids(store, rule), STOPPED, OVERRIDDEN, _LATEST_STOPS + _OFTEN_OVERRIDDEN)
    return latest.count(OVERRIDDEN) >= _OFTEN_OVERRIDDEN


def start_afresh(store: Store, rule: Note) -> None:
    """What its last check did says nothing about a new one."""
    store.state.db.run(f"DELETE {_OF_THE_RULE} AND what IN (?, ?)", _ids(store, rule), STOPPED, OVERRIDDEN)


def said_again(store: Store, rule: Note) -> list[Message]:
    """The prompts in which the person asked for it although their agent had been given it."""
    said = rulebook.sayings(store.catalog, rule)[1 if rule.host else 0 :]  # The first made it, unless they wrote it.
    sql = f"SELECT session, min(time) {_OF_THE_RULE} AND what = ? AND session {IN_LIST} GROUP BY session"
    given = dict(store.state.db.rows(sql, _ids(store, rule), GIVEN, json.dumps([each.session for each in said])))
    return [each for each in said if each.session in given and given[each.session] <= each.time]


def _ids(store: Store, rule: Note) -> str:
    """A rule that a review has worded anew keeps the record of its duplicates."""
    return json.dumps([rule.id, *(old.id for old in rulebook.merged_into(store.catalog, rule))])

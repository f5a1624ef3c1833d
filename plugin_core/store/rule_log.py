"""What has become of each rule on this machine: given to a session, raised, stopped for, overridden. Only ids."""

import json
from collections.abc import Iterable

from plugin_core.records import Message, Note
from plugin_core.store import rules
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.store.state import Context, State
from plugin_core.util.times import now

GIVEN, REMINDED, STOPPED, OVERRIDDEN = "given", "reminded", "stopped", "overridden"
_OFTEN_OVERRIDDEN, _LATEST_STOPS = 3, 5


def record(state: State, context: Context, what: str, ids: Iterable[str]) -> None:
    """A rule counts as given once in a session. Times are in whole seconds, as those of messages are."""
    sql = f"""INSERT INTO rule_log SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?2 != '{GIVEN}'
              OR NOT EXISTS (SELECT 1 FROM rule_log WHERE rule = ?1 AND what = ?2 AND session = ?4)"""
    if rows := [(id, what, context.host, context.session, int(now())) for id in ids]:
        state.db.run_many(sql, rows)


def counts(state: State, rule: Note) -> dict[str, int]:
    found = dict(state.db.rows("SELECT what, count(*) FROM rule_log WHERE rule = ? GROUP BY what", rule.id))
    return {what: found.get(what, 0) for what in (GIVEN, REMINDED, STOPPED, OVERRIDDEN)}


def first_stop(state: State, rule: Note) -> float | None:
    time: float | None = state.db.value("SELECT min(time) FROM rule_log WHERE rule = ? AND what = ?", rule.id, STOPPED)
    return time


def is_often_overridden(state: State, rule: Note) -> bool:
    stops = "SELECT rowid FROM rule_log WHERE rule = ?1 AND what = ?2 ORDER BY rowid DESC LIMIT ?4"
    sql = f"SELECT count(*) FROM rule_log WHERE rule = ?1 AND what = ?3 AND rowid > (SELECT min(rowid) FROM ({stops}))"
    return bool(state.db.value(sql, rule.id, STOPPED, OVERRIDDEN, _LATEST_STOPS) >= _OFTEN_OVERRIDDEN)


def start_afresh(state: State, rule: Note) -> None:
    """What its last check did says nothing about a new one."""
    state.db.run("DELETE FROM rule_log WHERE rule = ? AND what IN (?, ?)", rule.id, STOPPED, OVERRIDDEN)


def said_again(state: State, catalog: Catalog, rule: Note) -> list[Message]:
    """The prompts in which the person asked for it although their agent had been given it."""
    ids = [rule.id, *(old.id for old in rules.merged_into(catalog, rule))]
    said = rules.sayings(catalog, rule)[1 if rule.host else 0 :]  # The first made it, unless they wrote it by hand.
    sql = f"SELECT session, min(time) FROM rule_log WHERE rule {IN_LIST} AND what = ? AND session {IN_LIST} GROUP BY 1"
    given = dict(state.db.rows(sql, json.dumps(ids), GIVEN, json.dumps([each.session for each in said])))
    return [each for each in said if each.session in given and given[each.session] <= each.time]

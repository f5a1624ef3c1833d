"""Lists without a query: the latest memories, and the latest sessions."""

import json
from dataclasses import replace
from typing import Any

from plugin_core.operations.call import Call, Data
from plugin_core.operations.results import DEFAULT_LIMIT, check_page, described, paging, summary_of
from plugin_core.operations.selection import Selection
from plugin_core.store.catalog import IN_LIST
from plugin_core.util.times import iso


def browse(call: Call, limit: int = DEFAULT_LIMIT, offset: int = 0, **filters: Any) -> Data:
    """Newest first, with how many of each kind the filters select."""
    check_page(limit, offset)
    call.catch_up()
    selection = Selection(**filters)
    filter = selection.filter(call)
    condition, values = selection.sql(filter)
    if filter.kinds and "message" not in filter.kinds:
        condition += " AND kind != 'message'"  # Lets SQLite use its index of the notes.
    counts = dict(call.catalog.db.rows(f"SELECT kind, count(*) FROM items WHERE {condition} GROUP BY kind", *values))
    newest_first = "ORDER BY time DESC, key DESC"
    keys = f"SELECT key FROM items WHERE {condition} {newest_first} LIMIT ? OFFSET ?"  # Whole records sort slowly.
    items = call.catalog.items(f"key IN ({keys}) {newest_first}", *values, limit, offset)
    return {"items": described(call.catalog, items), "counts": counts, **paging(sum(counts.values()), limit, offset)}


def sessions(call: Call, limit: int = DEFAULT_LIMIT, offset: int = 0, **filters: Any) -> Data:
    """Latest first, each with its first prompt."""
    check_page(limit, offset)
    call.catch_up()
    selection = replace(Selection(**filters), kinds=(), tags=(), session=None)
    condition, values = selection.sql(selection.filter(call))
    db = call.catalog.db
    sql = f"SELECT key, host, session, project, time FROM sessions WHERE {condition} ORDER BY time DESC, key DESC"
    rows = db.rows(f"{sql} LIMIT ? OFFSET ?", *values, limit, offset)
    sizes = f"SELECT session_key, count(*) FROM items WHERE session_key {IN_LIST} GROUP BY session_key"
    messages = dict(db.rows(sizes, json.dumps([row[0] for row in rows])))
    listed = []
    for key, host, session, project, last in rows:
        for first in call.catalog.messages("session_key = ? ORDER BY role != 'user', key LIMIT 1", key):
            about = {"id": first.id, "host": host, "session": session, "project": project, "summary": summary_of(first)}
            listed.append(about | {"started": iso(first.time), "time": iso(last), "messages": messages[key]})
    total = db.value(f"SELECT count(*) FROM sessions WHERE {condition}", *values)
    return {"sessions": listed, **paging(total, limit, offset)}

"""The latest sessions and parts of each, read with work that grows only with the scripted prompts passed over."""

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

from plugin_core.records import SCRIPT, Message
from plugin_core.store.catalog import IN_LIST, IN_ORDER, TYPED, Catalog
from plugin_core.store.queries import StoredSession

_DOINGS_A_PROMPT = 25
_SAID = "FROM items WHERE session_key = sessions.key"
_PROMPTS_BY = f"SELECT {IN_ORDER} {_SAID} AND role = 'user' AND coalesce(json_extract(record, '$.sender'), '') ="
_LAST_TYPED = f"({_PROMPTS_BY} '' ORDER BY {IN_ORDER} DESC LIMIT 1)"
_IS_SCRIPTED = f"({_LAST_TYPED} IS NULL AND EXISTS ({_PROMPTS_BY} '{SCRIPT}'))"
# A scheduler may go on prompting in a person's session for weeks after they left it. Their part ends where that begins.
LEFT_AT = f"coalesce(({_PROMPTS_BY} '{SCRIPT}' AND {IN_ORDER} > {_LAST_TYPED} ORDER BY {IN_ORDER} LIMIT 1), 9e999)"
_END = f"(SELECT record {_SAID} AND {IN_ORDER} < left_at ORDER BY {IN_ORDER} %s LIMIT 1)"
# Each OFFSET keeps SQLite from flattening its query, which would look a value up again for every use of it.
_LATEST = f"""
WITH chosen AS (
    SELECT key, host, session, project, time, {LEFT_AT} AS left_at FROM sessions
    WHERE project = ? AND time >= ? AND time < ? AND places AND host != 'import' AND {_IS_SCRIPTED} = ?
        AND (? = '' OR (instr(session, ?) = 1) != ?)
    ORDER BY time DESC LIMIT ? OFFSET 0),
latest AS (SELECT *, {_END % "ASC"} AS first, {_END % "DESC"} AS last FROM chosen AS sessions LIMIT -1 OFFSET 0)
SELECT key, host, session, project, CASE left_at WHEN 9e999 THEN time ELSE json_extract(last, '$.time') END,
       json_extract(first, '$.time'), json_extract(first, '$.branch'),
       json_extract(last, '$.branch'), json_extract(first, '$.cwd'), json_extract(first, '$.folder') FROM latest
"""


class Whereabouts(NamedTuple):
    session: StoredSession
    started: float
    first_branch: str
    last_branch: str
    checkout: str
    """The top of the working tree that it began in, with forward slashes. Outside git, its folder."""


class Moment(NamedTuple):
    key: int
    role: str
    time: float


def moments(catalog: Catalog, session: StoredSession) -> list[Moment]:
    """When each of its messages was said, without reading their texts."""
    sql = f"SELECT key, role, time FROM items WHERE session_key = ? ORDER BY {IN_ORDER}"
    return [Moment(*row) for row in catalog.db.rows(sql, session.key)]


def latest(
    catalog: Catalog,
    projects: Sequence[str],
    limit: int,
    since: float = -math.inf,
    until: float = math.inf,
    *,
    scripted: bool = False,
    of: str = "",
    others: bool = False,
) -> list[Whereabouts]:
    """The person's sessions, or else those that only scripts prompted. Latest first, by their last message.

    Imported conversations were no work in a checkout, and do not count. On a server, `of` is the `@person` whose
    sessions are wanted, or with `others` the one whose sessions are not.
    """
    found = []
    choice = (since, until, scripted, of, f"{of}/", others, limit)
    rows = (row for project in projects for row in catalog.db.rows(_LATEST, project, *choice))
    for row in (row for row in rows if row[4] >= since):
        first_branch, last_branch, cwd, folder = (value or "" for value in row[6:])
        checkout = cwd.replace("\\", "/").removesuffix(f"/{folder}")
        found.append(Whereabouts(StoredSession(*row[:5]), row[5], first_branch, last_branch or first_branch, checkout))
    return sorted(found, key=lambda each: (each.session.time, each.session.key), reverse=True)[:limit]


def last_commands(catalog: Catalog, session: StoredSession, limit: int) -> list[Message]:
    """Newest first."""
    return catalog.with_keys(catalog.end_keys(session.key, "command", 0, limit))[::-1]


def latest_doings(catalog: Catalog, projects: Sequence[str], until: float, prompts: int) -> list[list[Message]]:
    """By session: the prompts, commands and edits from before that time, back to about that many prompts."""
    found: list[list[Message]] = []
    sql = f"SELECT key FROM sessions WHERE project {IN_LIST} AND host != 'import' ORDER BY time DESC"
    doings = f"session_key = ? AND role IN ('user', 'command', 'edit') AND time < ? ORDER BY {IN_ORDER} DESC LIMIT ?"
    left = prompts * _DOINGS_A_PROMPT
    for key in catalog.db.column(sql, json.dumps(projects)):
        found.append(messages := catalog.messages(doings, key, until, left)[::-1])
        prompts, left = prompts - sum(each.role == "user" for each in messages), left - len(messages)
        if prompts <= 0 or left <= 0:
            break
    return found


def typed_prompt_times(catalog: Catalog, projects: Sequence[str], since: float, of: str) -> list[float]:
    """`of` is as for `latest`."""
    chosen = f"SELECT key FROM sessions WHERE project {IN_LIST} AND time >= ?2 AND (?3 = '' OR instr(session, ?4) = 1)"
    sql = f"SELECT time FROM items WHERE session_key IN ({chosen}) AND {TYPED} AND time >= ?2"
    return catalog.db.column(sql, json.dumps(projects), since, of, f"{of}/")

"""Questions about notes, messages and sessions."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from plugin_core.records import CARD, RULE, WORKSPACE_KINDS, Item, Message, Note
from plugin_core.store.catalog import IN_LIST, IN_ORDER, Catalog

_NEWEST_FIRST = "ORDER BY time DESC, key DESC"
_IN_SESSION = """key IN (SELECT key FROM items WHERE session_key IN (SELECT key FROM sessions WHERE session = ?)
                 UNION SELECT key FROM items WHERE kind != 'message' AND json_extract(record, '$.session') = ?)"""


class StoredSession(NamedTuple):
    """A host's session has one of these for each project that it was filed under."""

    key: int
    host: str
    session: str
    project: str
    time: float


@dataclass(frozen=True)
class Filter:
    """Hard limits. An empty field sets none."""

    projects: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    tags: tuple[str, ...] = ()
    session: str | None = None
    roles: tuple[str, ...] = ()
    """It limits messages only."""
    branch: str = ""
    ids: frozenset[str] | None = None
    chunk_keys: frozenset[int] | None = None
    """The chunks within the limits that the search indexes do not know. `for_indexes` fills it in."""
    workspace: tuple[str, ...] = ()
    """Projects whose lessons and rules are admitted too. Only search looks there, by `for_workspace`."""

    def for_workspace(self) -> list["Filter"]:
        """The same limits as a filter of their own, unless they leave nothing there."""
        kinds = tuple(kind for kind in self.kinds or WORKSPACE_KINDS if kind in WORKSPACE_KINDS)
        return [replace(self, projects=self.workspace, kinds=kinds, workspace=())] if self.workspace and kinds else []

    def admits_item(self, item: Item) -> bool:
        tags = {tag.lower() for tag in item.tags} if isinstance(item, Note) else set()
        is_chosen = tags.issuperset(self.tags) and self.session in (None, "", item.session)
        if isinstance(item, Message):
            is_chosen &= self.branch in ("", item.branch) and (not self.roles or item.role in self.roles)
        else:
            is_chosen &= not self.branch and (item.holds_in_workspace or self.admits_project(item.project))
        is_chosen &= self.ids is None or item.id in self.ids
        return is_chosen and self.admits(item.project, item.host, item.kind, item.time)

    def admits_project(self, project: str) -> bool:
        return not self.projects or project in self.projects

    def admits_chunk(self, key: int) -> bool:
        return self.chunk_keys is None or key in self.chunk_keys

    def admits(self, project: str, host: str, kind: str, time: float) -> bool:
        """The limits that the search indexes know."""
        return (
            (self.admits_project(project) or (project in self.workspace and kind in WORKSPACE_KINDS))
            and (not self.hosts or host in self.hosts)
            and (not self.kinds or kind in self.kinds)
            and (self.since is None or self.since <= time)
            and (self.until is None or time < self.until)
        )


def for_indexes(catalog: Catalog, filter: Filter) -> Filter:
    """With the chunks listed, so that an index gives its best among those, however low they rank among all."""
    if not (filter.tags or filter.session or filter.roles or filter.branch or filter.ids is not None):
        return filter
    keys = []
    for condition, *values in map(_condition, (filter, *filter.for_workspace())):
        sql = f"SELECT key FROM chunks WHERE item IN (SELECT key FROM items WHERE {condition})"
        keys += catalog.db.column(sql, *values)
    return replace(filter, chunk_keys=frozenset(keys))


def paths_touched(catalog: Catalog, projects: Sequence[str], holding: str) -> list[tuple[int, str, str]]:
    """The session's key, the message's id and the path of each read or edit whose path holds this text."""
    sql = f"""SELECT session_key, id, json_extract(record, '$.text') AS path FROM items
              WHERE session_key IN (SELECT key FROM sessions WHERE project {IN_LIST})
              AND role IN ('read', 'edit') AND instr(path, ?)"""
    return catalog.db.rows(sql, json.dumps(projects), holding)


def messages_in(catalog: Catalog, session_key: int) -> list[Message]:
    return catalog.messages(f"session_key = ? ORDER BY {IN_ORDER}", session_key)


def session_of(catalog: Catalog, id: str) -> list[Message]:
    """All the messages that are filed with this one."""
    return catalog.messages(f"session_key = (SELECT session_key FROM items WHERE id = ?) ORDER BY {IN_ORDER}", id)


def items_matching(catalog: Catalog, filter: Filter) -> list[Item]:
    return catalog.items(*_condition(filter))


def newest_items(catalog: Catalog, filter: Filter, limit: int, offset: int = 0) -> list[Item]:
    condition, *values = _condition(filter)
    keys = f"SELECT key FROM items WHERE {condition} {_NEWEST_FIRST} LIMIT ? OFFSET ?"  # Whole records sort slowly.
    return catalog.items(f"key IN ({keys}) {_NEWEST_FIRST}", *values, limit, offset)


def newest_notes(catalog: Catalog, projects: Sequence[str], kinds: Sequence[str], limit: int = -1) -> list[Note]:
    items = newest_items(catalog, Filter(tuple(projects), kinds=tuple(kinds)), limit)
    return [item for item in items if isinstance(item, Note)]


def counts_by_kind(catalog: Catalog, filter: Filter) -> dict[str, int]:
    condition, *values = _condition(filter)
    return dict(catalog.db.rows(f"SELECT kind, count(*) FROM items WHERE {condition} GROUP BY kind", *values))


def counts_by_origin(catalog: Catalog, projects: Sequence[str]) -> list[tuple[str, str, int, int, int]]:
    """Rows of host, project, messages, notes and sessions, which are yet to be added up."""
    sql = f"""SELECT host, project, (SELECT count(*) FROM items WHERE session_key = sessions.key), 0, 1
              FROM sessions WHERE project {IN_LIST} UNION ALL
              SELECT host, project, 0, 1, 0 FROM items WHERE kind != 'message' AND project {IN_LIST}"""
    return catalog.db.rows(sql, json.dumps(projects), json.dumps(projects))


def origins(catalog: Catalog) -> list[tuple[str, str]]:
    """Each pair of a host and a project that anything is stored for."""
    return catalog.db.rows(
        "SELECT host, project FROM sessions UNION SELECT host, project FROM items WHERE kind != 'message'"
    )


def has_notes(catalog: Catalog) -> bool:
    return bool(catalog.db.value("SELECT 1 FROM items WHERE kind != 'message' LIMIT 1"))


def note_count(catalog: Catalog, projects: Sequence[str]) -> int:
    """Without documents or cards. Every prompt asks, so the count stops where more would make little difference."""
    notes = f"""SELECT 1 FROM items WHERE kind != 'message' AND project {IN_LIST}
                AND +kind NOT IN ('document', '{CARD}') LIMIT 2000"""
    return int(catalog.db.value(f"SELECT count(*) FROM ({notes})", json.dumps(projects)))


def notes_for_brief(
    catalog: Catalog, projects: Sequence[str], kinds: Sequence[str], limit: int, apart_from_tag: str = ""
) -> list[Note]:
    """The pinned ones, then those of these kinds. Each half of the union has an index, so no other note is read."""
    in_scope = f"SELECT key FROM items WHERE kind != 'message' AND project {IN_LIST}"
    untagged = "NOT EXISTS (SELECT 1 FROM json_each(record, '$.tags') WHERE value = ?)"
    wanted = f"{in_scope} AND kind {IN_LIST} AND {untagged} UNION {in_scope} AND json_extract(record, '$.pinned')"
    order = "ORDER BY json_extract(record, '$.pinned') DESC, time DESC, key DESC LIMIT ?"
    is_awake = "coalesce(json_extract(record, '$.dormancy'), '') = ''"  # Or finished tasks would use up the limit.
    return catalog.notes(
        f"key IN ({wanted}) AND {is_awake} {order}",
        json.dumps(projects),
        json.dumps(kinds),
        apart_from_tag,
        json.dumps(projects),
        limit,
    )


def notes_where(catalog: Catalog, field: str, value: str) -> list[Note]:
    return catalog.notes("json_extract(record, ?) = ?", f"$.{field}", value)


def notes_with_attachment(catalog: Catalog, name: str) -> list[Note]:
    return catalog.notes("EXISTS (SELECT 1 FROM json_each(record, '$.attachments') WHERE value = ?)", name)


def notes_about_as_long_as(catalog: Catalog, text: str) -> list[Note]:
    condition = "length(json_extract(record, '$.text')) BETWEEN ? AND ? AND kind != 'document'"
    return catalog.notes(condition, len(text) * 0.8 - 5, len(text) * 1.2 + 5)


def projects_without_sessions(catalog: Catalog) -> list[tuple[str, int, str]]:
    """Each with its number of notes, and the file of one."""
    return catalog.db.rows(
        """SELECT project, count(*), min(file) FROM items WHERE kind != 'message' AND project != ''
           AND project NOT IN (SELECT project FROM sessions) GROUP BY project"""
    )


def peoples_own_projects(catalog: Catalog) -> list[str]:
    """Names such as "Website relaunch", which people wrote into their notes, and which no session has."""
    return catalog.db.column(
        """SELECT DISTINCT project FROM items WHERE kind != 'message' AND project != '' AND NOT instr(project, '/')
           AND project NOT IN (SELECT project FROM sessions) AND EXISTS (
               SELECT 1 FROM json_each(record, '$.properties') WHERE json_extract(value, '$[0]') = 'project')"""
    )


def sessions(catalog: Catalog, filter: Filter | None = None, limit: int = -1, offset: int = 0) -> list[StoredSession]:
    """Latest first. With dates, those that have a message between them, whenever they ended."""
    condition, *values = _condition(Filter(filter.projects, filter.hosts, since=filter.since)) if filter else ("true",)
    if filter and filter.until is not None:
        condition += " AND EXISTS (SELECT 1 FROM items WHERE session_key = sessions.key AND time >= ? AND time < ?)"
        values += [-math.inf if filter.since is None else filter.since, filter.until]
    sql = f"SELECT key, host, session, project, time FROM sessions WHERE {condition} {_NEWEST_FIRST} LIMIT ? OFFSET ?"
    return [StoredSession(*row) for row in catalog.db.rows(sql, *values, limit, offset)]


def message_count(catalog: Catalog, session: StoredSession) -> int:
    return int(catalog.db.value("SELECT count(*) FROM items WHERE session_key = ?", session.key))


def first_prompt(catalog: Catalog, session: StoredSession) -> Message | None:
    """Or if the session has none, its first message."""
    return next(
        iter(catalog.messages(f"session_key = ? ORDER BY role != 'user', {IN_ORDER} LIMIT 1", session.key)), None
    )


def first_messages(catalog: Catalog, session: str) -> list[Message]:
    """One for each session of that name."""
    keys = "SELECT min(key) FROM items WHERE session_key IN (SELECT key FROM sessions WHERE session = ?)"
    return catalog.messages(f"key IN ({keys} GROUP BY session_key)", session)


def last_of_role(catalog: Catalog, beside: Message, role: str | None) -> Message | None:
    session = "SELECT key FROM sessions WHERE host = ? AND session = ? AND project = ?"
    condition = f"session_key = ({session}) AND {'role = ?' if role else '? IS NULL'} ORDER BY {IN_ORDER} DESC LIMIT 1"
    return next(iter(catalog.messages(condition, beside.host, beside.session, beside.project, role)), None)


def positions(catalog: Catalog, beside: Message, ids: Sequence[str]) -> dict[str, float]:
    """Of those messages that are in the same session. They sort as they were said."""
    session = "SELECT session_key FROM items WHERE id = ?"
    sql = f"SELECT id, {IN_ORDER} FROM items WHERE id {IN_LIST} AND +session_key = ({session})"
    return dict(catalog.db.rows(sql, json.dumps(ids), beside.id))


def roles_in_session_of(catalog: Catalog, id: str) -> dict[str, str]:
    """Each message's role by its id, in order."""
    session = "SELECT session_key FROM items WHERE id = ?"
    return dict(catalog.db.rows(f"SELECT id, role FROM items WHERE session_key = ({session}) ORDER BY {IN_ORDER}", id))


def _condition(filter: Filter) -> tuple[Any, ...]:
    """SQL, then its values. Unlike a search, it matches nothing if there are no projects."""
    parts: list[tuple[Any, ...]] = [(f"project {IN_LIST}", json.dumps(filter.projects))]
    lists, bounds = {"host": filter.hosts, "kind": filter.kinds}, {">=": filter.since, "<": filter.until}
    parts += [(f"{column} {IN_LIST}", json.dumps(names)) for column, names in lists.items() if names]
    parts += [(f"time {sign} ?", bound) for sign, bound in bounds.items() if bound is not None]
    parts += [("EXISTS (SELECT 1 FROM json_each(record, '$.tags') WHERE lower(value) = ?)", tag) for tag in filter.tags]
    if filter.session:
        parts.append((_IN_SESSION, filter.session, filter.session))
    if filter.roles:
        parts.append((f"(kind != 'message' OR role {IN_LIST})", json.dumps(filter.roles)))
    if filter.branch:
        parts.append(("kind = 'message' AND json_extract(record, '$.branch') = ?", filter.branch))
    if filter.ids is not None:
        parts.append((f"id {IN_LIST}", json.dumps(list(filter.ids))))
    if filter.kinds and Message.kind not in filter.kinds:
        parts.append(("kind != 'message'",))  # Lets SQLite use its indexes of the notes.
    return " AND ".join(part[0] for part in parts), *(value for part in parts for value in part[1:])


def checks_and_folders(catalog: Catalog) -> list[tuple[str, str, str]]:
    """Each with its project, for every preference that has either, since time alone can bring one into force."""
    check, folder = (f"coalesce(json_extract(record, '$.{name}'), '')" for name in ("check", "folder"))
    condition = f"kind != 'message' AND kind = '{RULE}' AND {check} || {folder} != ''"
    return catalog.db.rows(f"SELECT project, {check}, {folder} FROM items WHERE {condition}")

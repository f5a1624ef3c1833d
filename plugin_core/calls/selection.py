"""The filters that search, browsing and forgetting share."""

import ntpath
import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypedDict

from plugin_core.calls.arguments import About, AllProjects, ProjectName
from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.language.periods import period_in
from plugin_core.projects import top_of
from plugin_core.records import CARD, KINDS, Item, Message
from plugin_core.redaction import redact
from plugin_core.search.query import Query
from plugin_core.store import exchanges, queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.queries import Filter
from plugin_core.util.text import clip
from plugin_core.util.times import now, parse_local_time

_FROM_THE_TOP = "./"
_ROLES_AS_KINDS = ("command", "edit")


class Filters(TypedDict, total=False):
    project: ProjectName
    all_projects: AllProjects
    hosts: Annotated[Sequence[str], About("Only what came from this host.", "H", "--host")]
    kinds: Annotated[Sequence[str], About('"message", "command", "edit", "note", or a kind of note.', "K", "--kind")]
    tags: Annotated[Sequence[str], About("Only notes with this tag.", "T", "--tag")]
    session: Annotated[str | None, About("Only this session.", "S")]
    since: Annotated[str | None, About('From this date: 2026-03-01, "last week".', "DATE")]
    until: Annotated[str | None, About("Up to the end of this date.", "DATE")]


def filter_for(call: Call, given: Filters) -> Filter:
    project, session, since, until = given.get("project"), given.get("session"), given.get("since"), given.get("until")
    tags = tuple(tag.strip().lstrip("#").lower() for tag in given.get("tags") or ())
    kinds = [kind.strip().lower() for kind in given.get("kinds") or ()] or (["note"] if tags else [])
    if unknown := {*kinds} - {*(known := (Message.kind, *_ROLES_AS_KINDS, "note", *KINDS, CARD))}:
        raise HoldoverError(f"There is no kind named {min(unknown)}. Use one of: {', '.join(known)}.")
    roles = () if Message.kind in kinds else tuple(kind for kind in kinds if kind in _ROLES_AS_KINDS)
    kinds = list(dict.fromkeys(Message.kind if kind in _ROLES_AS_KINDS else kind for kind in kinds))
    return Filter(
        call.scope(project, bool(given.get("all_projects") or (session and not project))),
        tuple(host.strip().lower() for host in given.get("hosts") or ()),
        tuple(each for kind in kinds for each in (KINDS if kind == "note" else (kind,))),
        moment(since, "since") if since else None,
        moment(until, "until", end=True) if until else None,
        tags,
        session and (call.completed(session, only_sessions=True) or session),
        roles,
    )


def work_on_file(catalog: Catalog, projects: Sequence[str], path: str) -> frozenset[str]:
    """The ids of all messages in the exchanges that read or edited it. `path` has been through `as_stored`."""
    name = path.removeprefix(_FROM_THE_TOP)

    def is_meant(stored: str) -> bool:
        stored = stored.replace("\\", "/")
        # Release 0.1 stored whole paths, in which the repository's top cannot be told.
        may_begin_anywhere = name == path or stored.startswith("/") or ntpath.splitdrive(stored)[0]
        return f"{stored}/".startswith(f"{name}/") or bool(may_begin_anywhere and f"/{name}/" in f"{stored}/")

    touched = [row for row in queries.paths_touched(catalog, projects, posixpath.basename(name)) if is_meant(row[2])]
    touching = {id for _, id, _ in touched}
    keys = {key for id in touching if (key := exchanges.key_around(catalog, id))}
    return frozenset(
        message.id
        for exchange in exchanges.read(catalog, keys)
        for message in exchange.messages
        if message.role not in ("read", "edit") or message.id in touching
    )


def as_stored(path: str, folder: str) -> str:
    """A path that leads somewhere from the caller's folder, as `./` and the way there from the repository's top.

    Any other stays as it is, and matches at any depth. A server has no folder, so its client does this.
    """
    path = os.path.expanduser(path.strip()) if folder else path.strip()
    if folder and (os.path.isabs(path) or path.startswith(("./", "../")) or os.path.exists(Path(folder, path))):
        whole = Path(os.path.normpath(Path(folder, path)))
        top = top_of(whole) or Path(folder)
        if whole == top:
            raise HoldoverError(f"{clip(path, 60)} is the whole project. Name a file or a folder in it.")
        path = _FROM_THE_TOP + whole.relative_to(top).as_posix() if whole.is_relative_to(top) else str(whole)
    return redact(path.replace("\\", "/").rstrip("/"))


def moment(text: str, name: str, end: bool = False) -> float:
    """The start or the end of a date or of words such as "last week", or else an exact time."""
    period = period_in(text, now()) or period_in(f"in {text}", now())
    if period and period.words.removeprefix("in ") == text.strip().removeprefix("in "):
        return period.until if end else period.since
    try:
        return parse_local_time(text)
    except ValueError as error:
        raise HoldoverError(f"{name}: {error}.") from error


def messages_like(call: Call, item: Item) -> list[Message]:
    """The prompts and replies that a search for its words finds, where it holds."""
    projects = tuple(call.projects()) if item.project == call.project().everywhere else (item.project,)
    try:
        ranked = call.runtime.engine().search(Query(item.text, Filter(projects, kinds=(Message.kind,))))
    except HoldoverError:
        return []
    found = call.catalog.with_ids({each.id for each in ranked.candidates if each.place})
    return [each for each in found if isinstance(each, Message)]

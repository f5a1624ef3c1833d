"""The filters that search, browsing and forgetting share."""

from collections.abc import Sequence
from typing import TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.language.periods import period_in
from plugin_core.operations.call import Call
from plugin_core.records import KINDS, Message
from plugin_core.store.queries import Filter
from plugin_core.util.times import now, parse_time


class Filters(TypedDict, total=False):
    project: str | None
    all_projects: bool
    hosts: Sequence[str]
    kinds: Sequence[str]
    tags: Sequence[str]
    session: str | None
    since: str | None
    until: str | None


def filter_for(call: Call, given: Filters) -> Filter:
    if unknown := given.keys() - Filters.__optional_keys__:
        raise HoldoverError(f"There is no filter named {min(unknown)}.")
    project, session, since, until = given.get("project"), given.get("session"), given.get("since"), given.get("until")
    tags = tuple(tag.strip().lstrip("#").lower() for tag in given.get("tags") or ())
    kinds = [kind.strip().lower() for kind in given.get("kinds") or ()] or (["note"] if tags else [])
    if unknown := {*kinds} - {*(known := (Message.kind, "note", *KINDS))}:
        raise HoldoverError(f"There is no kind named {min(unknown)}. Use one of: {', '.join(known)}.")
    return Filter(
        call.scope(project, bool(given.get("all_projects") or (session and not project))),
        tuple(host.strip().lower() for host in given.get("hosts") or ()),
        tuple(each for kind in kinds for each in (KINDS if kind == "note" else (kind,))),
        moment(since, "since") if since else None,
        moment(until, "until", end=True) if until else None,
        tags,
        session,
    )


def moment(text: str, name: str, end: bool = False) -> float:
    """The start or the end of a date or of words such as "last week", or else an exact time."""
    period = period_in(text, now()) or period_in(f"in {text}", now())
    if period and period.words.removeprefix("in ") == text.strip().removeprefix("in "):
        return period.until if end else period.since
    try:
        return parse_time(text)
    except ValueError as error:
        raise HoldoverError(f"{name}: {error}.") from error

"""Work by day: a card for each session on each day that it was active, in the reader's own time zone."""

from bisect import insort
from collections import defaultdict
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import Annotated, NamedTuple, TypedDict, Unpack
from zoneinfo import ZoneInfo

from plugin_core.calls.arguments import DEFAULT_LIMIT, About, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.selection import Filters, filter_for
from plugin_core.cards.card import card_for, card_of
from plugin_core.operations.conversation import PAGE_TITLE_CHARACTERS
from plugin_core.records import author_of
from plugin_core.store import cards, queries, sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.queries import Filter, StoredSession
from plugin_core.store.sessions import Moment
from plugin_core.util.text import clip
from plugin_core.util.times import iso

_QUOTED_CHARACTERS = 280


class DayCard(TypedDict):
    id: str
    host: str
    project: str
    author: str | None
    title: str
    subject: str | None
    branch: str | None
    outcome: str | None
    open_steps: list[str]
    prompts: int
    started: str
    ended: str
    day: int
    days: int


class Timeline(TypedDict):
    cards: list[DayCard]
    has_more: bool


class _Day(NamedTuple):
    """One session's part of one day."""

    session: StoredSession
    moments: list[Moment]
    number: int
    days_in_session: int
    ended: float


def timeline(
    call: Call,
    time_zone: str = "",
    minutes_east: Annotated[
        int, About("Of UTC, for a time zone that is unknown here.", within=range(-1_439, 1_440))
    ] = 0,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    **filters: Unpack[Filters],
) -> Timeline:
    """Latest first."""
    call.catch_up()
    zone, filter, wanted = _zone(time_zone, minutes_east), filter_for(call, filters), offset + limit
    days: list[_Day] = []
    for session in queries.sessions(call.catalog, filter):
        if len(days) > wanted and session.time < days[wanted].ended:
            break
        for day in _days_of(call.catalog, session, zone, filter):
            insort(days, day, key=lambda each: -each.ended)
    return {"cards": [_card(call.catalog, day) for day in days[offset:wanted]], "has_more": len(days) > wanted}


def _zone(name: str, minutes_east: int) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return timezone(timedelta(minutes=minutes_east))


def _days_of(catalog: Catalog, session: StoredSession, zone: tzinfo, filter: Filter) -> list[_Day]:
    by_date: dict[date, list[Moment]] = defaultdict(list)
    for moment in sessions.moments(catalog, session):
        by_date[datetime.fromtimestamp(moment.time, zone).date()].append(moment)
    days = (
        _Day(session, moments, number, len(by_date), max(moment.time for moment in moments))
        for number, (_, moments) in enumerate(sorted(by_date.items()), 1)
    )
    when = Filter(since=filter.since, until=filter.until)
    return [day for day in days if any(when.admits("", "", "", moment.time) for moment in day.moments)]


def _card(catalog: Catalog, day: _Day) -> DayCard:
    """The title is the whole session's, so that it is known again on each of its days. The rest is the day's."""
    messages = catalog.with_keys({day.moments[0].key, day.moments[-1].key})
    today = whole = card_for(catalog, day.session.key)
    # A written card says how the session ended, so it also speaks for its last day.
    if day.days_in_session > 1 and not (whole and whole.written and day.number == day.days_in_session):
        today = card_of(catalog, cards.ends_of(catalog, day.session.key, messages[0].time, day.ended + 1))
    title, subject = (card.title(PAGE_TITLE_CHARACTERS).text if card else "" for card in (whole, today))
    return {
        "id": messages[0].id,
        "host": day.session.host,
        "project": day.session.project,
        "author": author_of(messages[0]) or None,
        "title": title,
        "subject": subject if subject and subject != title else None,
        "branch": messages[-1].branch or None,
        "outcome": (today.outcome(_QUOTED_CHARACTERS).text if today else "") or None,
        "open_steps": [clip(step.text, _QUOTED_CHARACTERS) for step in (today.open_steps if today else ())],
        "prompts": sum(moment.role == "user" for moment in day.moments),
        "started": iso(min(moment.time for moment in day.moments)),
        "ended": iso(day.ended),
        "day": day.number,
        "days": day.days_in_session,
    }

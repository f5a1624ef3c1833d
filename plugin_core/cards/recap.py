"""Answering "what was I working on yesterday?" and "where did we leave off?" with session cards."""

import math
from collections.abc import Sequence, Set
from typing import NamedTuple

from plugin_core.cards.card import Card, card_of, stored_exchanges, without_muted
from plugin_core.cards.text import detailed, in_a_line
from plugin_core.cards.written import written_card
from plugin_core.envelope import OVERHEAD, Injection, Line, Section, fit
from plugin_core.language.periods import Period, period_in
from plugin_core.language.recap import asks_for_a_recap
from plugin_core.projects import Project, is_default_branch
from plugin_core.records import GLOBAL
from plugin_core.store import sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.sessions import Whereabouts
from plugin_core.store.state import Context
from plugin_core.util.text import counted, one_line
from plugin_core.util.times import now

_SESSIONS_LOOKED_AT, _SESSIONS_COUNTED = 200, 100_000
_MOST_TOLD, _MOST_WITHOUT_A_PERIOD, _MOST_PASSED_OVER = 14, 4, 200
_SMALLEST_CARD, _LINE, _HEADING = 450, 150, 170
_THE_PERSONS_FIRST = (False, True)
"""Scripted runs are told only where the person did no work."""


class Recap(NamedTuple):
    heading: str
    cards: list[Card]
    """Latest first."""
    unread: int = 0
    """How many more sessions there were."""


def recap_for(
    catalog: Catalog,
    question: str,
    projects: Sequence[str],
    everywhere: str = GLOBAL,
    asker: Context | None = None,
    hosts: Sequence[str] = (),
    muted: Set[str] = frozenset(),
    most: int | None = None,
) -> Recap | None:
    """None if it is no such question, or there was no work. `asker` is the session that asks, which knows its own.

    `everywhere` names the person, whose own work it is. `most` is for a caller that pages through all of it.
    """
    if not asks_for_a_recap(question):
        return None
    period = period_in(question, now())

    def latest(since: float, until: float, scripted: bool) -> list[Whereabouts]:
        limit = _SESSIONS_COUNTED if most or since > -math.inf else _SESSIONS_LOOKED_AT
        found = sessions.latest(catalog, projects, limit, since, until, scripted=scripted, of=everywhere)
        own = (asker.host, asker.session) if asker else None
        found = [each for each in found if (each.session.host, each.session.session) != own]
        return [each for each in found if not hosts or each.session.host in hosts]

    if period:
        for scripted in _THE_PERSONS_FIRST:
            running = latest(period.since, math.inf, scripted)
            within = [each for each in running if each.started < period.until]
            cards, unread = _cards(catalog, within, period, muted, most or _MOST_TOLD)
            if cards:
                return Recap(f"Work in the time asked about ({one_line(period.words)})", cards, unread)
        heading = f"No work is known in the time asked about ({one_line(period.words)}). The last before it"
    elif asker and catalog.ends_of_session(asker.host, asker.session, "assistant", 3, 0)[2:]:
        return None  # Well into a session, "where were we?" is about that session.
    else:
        heading = "The latest work"
    for scripted in _THE_PERSONS_FIRST:
        recent = latest(-math.inf, period.since if period else math.inf, scripted)
        if asker and not period and not is_default_branch(asker.branch):
            recent.sort(key=lambda each: each.last_branch != asker.branch)
        cards, unread = _cards(catalog, recent, None, muted, most or _MOST_WITHOUT_A_PERIOD)
        if cards:
            return Recap(heading, cards, unread if most else 0)
    return None


def recap(catalog: Catalog, prompt: str, project: Project, context: Context, limit: int) -> Injection:
    """What such a prompt is given. Any other gets nothing."""
    muted = withheld_ids(catalog, project)
    if not (found := recap_for(catalog, prompt, project.names, project.everywhere, context, muted=muted)):
        return Injection()
    cards, room = found.cards, limit - OVERHEAD - _HEADING
    in_detail = min(max((room - len(cards) * _LINE) // (_SMALLEST_CARD - _LINE), 0), len(cards))
    lines = [in_a_line(card) for card in cards[in_detail:]]
    room -= sum(len(line.text) + 1 for line in lines)
    lines[:0] = [detailed(card, room // in_detail, with_branch=True) for card in cards[:in_detail]]
    told = len(lines)
    while told > 1 and sum(len(line.text) + 1 for line in lines[:told]) > limit - OVERHEAD - _HEADING:
        told -= 1
    untold = found.unread + len(lines) - told
    more = [Line(f"And {counted(untold, 'earlier session')}.")] if untold else []
    return fit([Section(found.heading, lines[:told]), Section("", more)], limit)


def _cards(
    catalog: Catalog, recent: Sequence[Whereabouts], period: Period | None, muted: Set[str], most: int
) -> tuple[list[Card], int]:
    """With how many sessions were left unread. A session of several days is told by what it did in the period."""
    cards: list[Card] = []
    for number, where in enumerate(recent):
        if len(cards) == most or number - len(cards) == _MOST_PASSED_OVER:
            return cards, len(recent) - number
        exchanges = whole = without_muted(stored_exchanges(catalog, where.session), muted)
        if period:
            exchanges = [each for each in exchanges if period.holds(each.messages[0].time) or period.holds(each.time)]
        written = written_card(catalog, where.session, muted) if len(exchanges) == len(whole) else None
        if (card := card_of(exchanges, written)) and card.work:
            cards.append(card)
    return cards, 0

"""Answering "what did I do yesterday?", "what is open?" and "what happened to pull request 214?" with cards."""

import math
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from plugin_core.cards.card import Card, card_of
from plugin_core.cards.progress import RECENT_SECONDS, History, Work
from plugin_core.cards.text import in_a_line, in_full
from plugin_core.envelope import OVERHEAD, Injection, Line, Section, fit
from plugin_core.language.periods import Period
from plugin_core.language.recap import Question, question_in
from plugin_core.projects import Project, is_default_branch
from plugin_core.records import GLOBAL
from plugin_core.repository import Repository
from plugin_core.store import cards, sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.sessions import Whereabouts
from plugin_core.store.state import Context
from plugin_core.util.text import counted, one_line
from plugin_core.util.times import now, zone

_SESSIONS_LOOKED_AT, _SESSIONS_COUNTED, _MOST_PASSED_OVER, _MOST_JUDGED = 200, 100_000, 200, 40
_MOST_TOLD, _MOST_WITHOUT_A_PERIOD = 14, 4
_HEADING, _AROUND_A_LINE, _LONGEST_LINE = 170, 70, 450


class Recap(NamedTuple):
    heading: str
    works: list[Work]
    """Latest first. With none, the heading is the whole answer."""
    unread: int = 0
    """How many more sessions there were."""


@dataclass(frozen=True)
class Asker:
    """Whose work is asked about, and from where."""

    catalog: Catalog
    projects: Sequence[str]
    everywhere: str = GLOBAL
    """On a server it names the person."""
    git: Repository = Repository()  # noqa: RUF009  It is frozen.
    muted: Set[str] = frozenset()
    hosts: Sequence[str] = ()
    context: Context | None = None
    """The session that asks, which knows its own work."""

    def history(self, since: float = -math.inf, until: float = math.inf, most: int = _SESSIONS_LOOKED_AT) -> History:
        """Scripted runs count only where the person did no work."""
        own = (self.context.host, self.context.session) if self.context else None
        for scripted in (False, True):
            found = sessions.latest(self.catalog, self.projects, most, since, scripted=scripted, of=self.everywhere)
            found = [each for each in found if (each.session.host, each.session.session) != own]
            found = [
                each
                for each in found
                if each.started < until and each.session.host in (self.hosts or [each.session.host])
            ]
            history = History(self.catalog, found, self.muted, self.git)
            if any(map(history.card, found[:_MOST_PASSED_OVER])):
                break
        return history


def recap(catalog: Catalog, prompt: str, project: Project, context: Context, limit: int) -> Injection:
    """What such a prompt is given. Any other gets nothing."""
    if not (question := question_in(prompt)):
        return Injection()
    muted = withheld_ids(catalog, project)
    asker = Asker(catalog, project.names, project.everywhere, context.repository, muted, context=context)
    if not (found := recap_for(asker, question)):
        return Injection()
    if not found.works:
        return fit([Section("", [Line(f"{found.heading}.")])], limit)
    room = limit - OVERHEAD - _HEADING
    length = min(room // len(found.works) - _AROUND_A_LINE, _LONGEST_LINE)
    lines = [in_a_line(work, length) for work in found.works]
    for number, work in enumerate(found.works):
        if (
            work.is_unfinished
            and _size([*lines, full := in_full(work, with_branch=True)]) - _size([lines[number]]) <= room
        ):
            lines[number] = full
    while lines[1:] and _size(lines) > room:
        lines.pop()
    untold = found.unread + len(found.works) - len(lines)
    more = [Line(f"And {counted(untold, 'earlier session')}.")] if untold else []
    return fit([Section(found.heading, sorted(lines, key=lambda line: "\n" in line.text)), Section("", more)], limit)


def recap_for(asker: Asker, question: Question, most: int | None = None) -> Recap | None:
    """None if a search would answer better. `most` is for a caller that pages through all of it."""
    if question.about == "open work":
        works = unfinished_work(asker)
        return Recap("Unfinished work" if works else "No unfinished work is known from recent sessions", works)
    if question.about == "pull request":
        return _of_pull_request(asker, question.number)
    period = _since_the_last_day(asker, question.period) if question.about == "stand-up" else question.period
    if period:
        history = asker.history(period.since, period.until, _SESSIONS_COUNTED)
        found = _told(f"Work in the time asked about ({one_line(period.words)})", history, most or _MOST_TOLD, period)
        if found.works:
            return found
    context = asker.context
    if context and not period and asker.catalog.ends_of_session(context.host, context.session, "assistant", 3, 0)[2:]:
        return None  # Well into a session, "where were we?" is about that session.
    history = asker.history(
        until=period.since if period else math.inf, most=_SESSIONS_COUNTED if most else _SESSIONS_LOOKED_AT
    )
    if context and not period and not is_default_branch(context.branch):
        history.recent = sorted(history.recent, key=lambda each: each.last_branch != context.branch)
    heading = (
        f"No work is known in the time asked about ({one_line(period.words)}). The last before it" if period else ""
    )
    found = _told(heading or "The latest work", history, most or _MOST_WITHOUT_A_PERIOD)
    return found._replace(unread=found.unread if most else 0) if found.works else None


def unfinished_work(asker: Asker) -> list[Work]:
    """On any branch, latest first."""
    history = asker.history()
    latest = history.recent[:_MOST_JUDGED]
    recent = [each for each in latest if each.session.time > latest[0].session.time - RECENT_SECONDS]
    return [work for work in history.works(recent) if work.is_unfinished]


def _since_the_last_day(asker: Asker, named: Period | None) -> Period | None:
    """A stand-up tells the last day on which there was work, and today so far."""
    today = _midnight(now())
    if named and named.since != today:
        return named
    history = asker.history(until=today)
    last = next((each.session.time for each in history.recent if history.card(each)), today)
    return Period(_midnight(min(last, today - 1)), math.inf, "the last working day and today")


def _midnight(time: float) -> float:
    return datetime.fromtimestamp(time, zone()).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def _of_pull_request(asker: Asker, number: int) -> Recap | None:
    """The exchanges that named it, and git's word."""
    names = re.compile(rf"(?:\b(?:pull|merge_requests)/|\b(?:pr|mr|request) ?[#!]?|[#!]){number}\b", re.IGNORECASE)
    history, works = asker.history(), list[Work]()
    for where in history.recent:
        said = cards.exchanges_naming(asker.catalog, where.session.key, str(number))
        naming = [each for each in said if any(names.search(one.text) for one in (*each.prompts, *each.replies))]
        naming = [each for each in naming if not (each.request and question_in(each.request.text))]
        if naming and len(works) < _MOST_WITHOUT_A_PERIOD and (card := card_of(asker.catalog, naming, asker.muted)):
            whole = history.card(where)
            # The session that opened it did its work, though it named it only at the end.
            is_its_own = whole and whole.facts.pull_request and names.search(whole.facts.pull_request.text)
            works.append(history.work(where, whole) if whole and is_its_own else Work(card, where))
    if number in asker.git.merged_pull_requests:
        return Recap(f"Pull request {number} has been merged, says git", works)
    return Recap(f"Sessions that dealt with pull request {number}", works) if works else None


def _told(heading: str, history: History, most: int, period: Period | None = None) -> Recap:
    works: list[Work] = []
    for number, where in enumerate(history.recent):
        if len(works) == most or number - len(works) == _MOST_PASSED_OVER:
            return Recap(heading, works, len(history.recent) - number)
        if card := _card_within(history, where, period):
            works.append(history.work(where, card) if card is history.card(where) else Work(card, where))
    return Recap(heading, works)


def _card_within(history: History, where: Whereabouts, period: Period | None) -> Card | None:
    """A session of several days is told by what it did in the period."""
    if not period or (period.holds(where.started) and period.holds(where.session.time)):
        return history.card(where)
    within = cards.ends_of(history.catalog, where.session.key, period.since, period.until)
    card = card_of(history.catalog, within, history.muted)
    return card if card and card.facts.has_work else None


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text) + 1 for line in lines)

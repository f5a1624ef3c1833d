"""The sessions that a review may draw on, and how much of each is unread."""

from collections.abc import Sequence
from typing import TypedDict

from plugin_core.records import GLOBAL, owner_of
from plugin_core.rules import rulebook
from plugin_core.rules.rulebook import in_force
from plugin_core.store import reviews
from plugin_core.store.queries import StoredSession
from plugin_core.store.store import Store

REACH_DAYS = 90
"""Counted back from a project's latest session. Older work would use up the cap for weeks, and teach little."""


class Queued(TypedDict):
    id: str
    """That of its first message, by which it is asked for."""
    host: str
    session: str
    project: str
    folder: str
    time: float
    prompts: int
    """How many typed prompts are unread."""
    is_begun: bool
    failures: int
    tried: float


def queue_of(store: Store, projects: Sequence[str], everywhere: str) -> list[Queued]:
    """A person's own sessions, latest first. Those that are read are listed too: their notes may be sent along."""
    catalog = store.catalog
    recent = own(
        [each for name in projects for each in reviews.recent_sessions(catalog, name, REACH_DAYS * 86_400)], everywhere
    )
    queue = [
        _queued(store, session, progress, reviews.unread_prompts(catalog, session, progress))
        for session, progress in zip(recent, reviews.progress_of(catalog, store.state, recent), strict=True)
    ]
    unconfirmed = (
        rule for rule in in_force(catalog, [*projects, everywhere]) if rulebook.is_unconfirmed(catalog, rule)
    )
    cited = reviews.sessions_holding(catalog, [source for rule in unconfirmed for source in rule.sources])
    older = set(own(cited, everywhere)).difference(recent)
    queue += [_queued(store, session, reviews.Progress(), 0) for session in older if session.project in projects]
    return sorted(queue, key=lambda each: -each["time"])


def own(sessions: list[StoredSession], everywhere: str) -> list[StoredSession]:
    return [session for session in sessions if everywhere in (GLOBAL, owner_of(session.session))]


def _queued(store: Store, session: StoredSession, progress: reviews.Progress, prompts: int) -> Queued:
    id, folder = reviews.beginning_of(store.catalog, session)
    return {
        "id": id,
        "folder": folder,
        "host": session.host,
        "session": session.session,
        "project": session.project,
        "time": session.time,
        "prompts": prompts,
        "is_begun": bool(progress.through),
        "failures": progress.failures,
        "tried": progress.tried,
    }

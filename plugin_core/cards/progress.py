"""Whether a session's work is still open, going by git and by what later sessions did."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from plugin_core.cards.card import Card, Quote, card_for
from plugin_core.language.checks import kinds_of_check
from plugin_core.language.subjects import pull_request_linked_in
from plugin_core.projects import is_default_branch
from plugin_core.records import Message
from plugin_core.repository import Repository, hashed
from plugin_core.store import sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.sessions import Whereabouts

RECENT_SECONDS = 14 * 86_400
"""Counted back from the latest session, so that a holiday does not close anything."""
_COMMANDS_READ, _LATER_SESSIONS_READ = 40, 10


@dataclass(frozen=True, eq=False)
class Work:
    """A card, and what is open of it today."""

    card: Card
    where: Whereabouts
    fate: str = ""
    """What git says became of its branch: "merged" or "deleted"."""
    is_cut_off: bool = False
    failure: tuple[Message, ...] = ()
    open_steps: tuple[Quote, ...] = ()
    uncommitted: tuple[Message, ...] = ()
    """Its edits."""

    @property
    def is_unfinished(self) -> bool:
        return bool(self.is_cut_off or self.failure or self.open_steps or self.uncommitted)


class History:
    """A project's recent sessions, latest first. Each card is read once, and only when it is needed."""

    def __init__(self, catalog: Catalog, recent: Sequence[Whereabouts], muted: Set[str], git: Repository) -> None:
        self.catalog, self.recent, self.muted, self.git = catalog, recent, muted, git
        self._cards: dict[int, Card | None] = {}

    def card(self, where: Whereabouts) -> Card | None:
        """None unless the session did some work."""
        if (key := where.session.key) not in self._cards:
            card = card_for(self.catalog, key, self.muted)
            self._cards[key] = card if card and card.facts.has_work else None
        return self._cards[key]

    def works(self, sessions: Sequence[Whereabouts]) -> list[Work]:
        return [self.work(where, card) for where in sessions if (card := self.card(where))]

    def work(self, where: Whereabouts, card: Card) -> Work:
        is_here = hashed(where.checkout) in self.git.checkout
        changed = self.git.uncommitted if is_here else None
        uncommitted = tuple(edit for edit in card.edits if hashed(edit.text) in (changed or ()))
        fate = self._fate(where, card)
        if not uncommitted and (fate or (changed is not None and self._is_committed_since(where, card))):
            return Work(card, where, fate)
        failure = card.facts.failure
        work = Work(card, where, "", card.facts.is_cut_off, failure, tuple(card.open_steps), uncommitted)
        later = [each for each in self.recent if _goes_on(each, where)]
        later = later[-_LATER_SESSIONS_READ:]
        if not work.is_unfinished or any(self._takes_over(each, card) for each in later):
            return Work(card, where)
        is_mended = failure and any(self._has_rerun(each, failure[0]) for each in later)
        return replace(work, failure=()) if is_mended else work

    def _is_committed_since(self, where: Whereabouts, card: Card) -> bool:
        """On a default branch, to commit is to merge."""
        branch = self.git.branch(where.last_branch) if is_default_branch(where.last_branch) else None
        if not (branch and card.edits):
            return False
        return branch.committed > max(card.edits[0].time, card.facts.tasks[-1].asked[-1].time)

    def _fate(self, where: Whereabouts, card: Card) -> str:
        opened = card.facts.pull_request
        if opened and pull_request_linked_in(opened.text) in self.git.merged_pull_requests:
            return "merged"
        if is_default_branch(name := where.last_branch) or not self.git.branches:
            return ""
        if branch := self.git.branch(name):
            began = min(each.started for each in (where, *self.recent) if each.last_branch == name)
            return "merged" if branch.is_merged and branch.committed > began else ""
        # A branch of another clone or machine has never been here.
        folders = where.checkout.split("/")
        around = {hashed("/".join(folders[:count])) for count in range(1, len(folders) + 1)}
        return "" if around.isdisjoint((*self.git.checkout, *self.git.worktrees)) else "deleted"

    def _takes_over(self, later: Whereabouts, card: Card) -> bool:
        """A branch is one piece of work. On a default branch, the files tell."""
        if not (other := self.card(later)):
            return False
        shared = {edit.text for edit in card.edits} & {edit.text for edit in other.edits}
        return bool(shared or not card.edits or (other.edits and not is_default_branch(later.last_branch)))

    def _has_rerun(self, later: Whereabouts, failed: Message) -> bool:
        runs = sessions.last_commands(self.catalog, later.session, _COMMANDS_READ)
        passed = (run for run in runs if run.exit_code == 0 and run.time >= failed.time)
        return any(kinds_of_check(run.text) & kinds_of_check(failed.text) for run in passed)


def _goes_on(one: Whereabouts, other: Whereabouts) -> bool:
    """Whether the first went on where the second stopped."""
    if (one.session.time, one.session.key) <= (other.session.time, other.session.key):
        return False
    is_on_its_branch = other.last_branch in (one.first_branch, one.last_branch)
    return is_on_its_branch and (one.checkout == other.checkout or not is_default_branch(other.last_branch))

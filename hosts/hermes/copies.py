"""Telling a row that Hermes wrote again from something that was really said again.

Compactions and branches insert the messages that they keep as new rows, with nothing that points to the originals.
So a copy is known by looking like an earlier row, and by when it was written.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from hosts.hermes.rows import Row

# A compaction gives each row either its original's time, or the previous row's plus one microsecond.
_ONE_STEP_SECONDS = 3e-6
# A branch writes its copies one by one, as fast as the disk allows.
_BRANCHING_PAUSE_SECONDS = 2.0


def with_copies_marked(rows: Iterable[Row]) -> Iterator[tuple[Row, bool]]:
    """Each row, and whether it is a copy. The rows must begin at the first of the oldest ancestor."""
    past = _Past()
    for row, following in pairwise(chain(rows, [None])):
        assert row is not None
        yield row, past.holds(row, following)


class _Past:
    def __init__(self) -> None:
        self._written: set[tuple[int, float]] = set()
        self._put_away: set[int] = set()
        self._originals: Counter[int] = Counter()
        self._left_to_branch: Counter[int] = Counter()
        self._unanswered: int | None = None
        self._previous: Row | None = None
        self._among_copies = False

    def holds(self, row: Row, following: Row | None) -> bool:
        self._follow_session(row)
        is_copy = self._copied_by_branch(row) or self._copied_by_compaction(row, following)
        self._remember(row, is_copy)
        return is_copy

    def _follow_session(self, row: Row) -> None:
        written = row.session.started
        if self._previous and self._previous.session is row.session:
            written = max(written, self._previous.time)
        else:
            self._put_away = set(self._originals)
            self._left_to_branch = self._originals.copy() if row.session.is_branch else Counter()
        if row.time - written > _BRANCHING_PAUSE_SECONDS:
            self._left_to_branch.clear()

    def _copied_by_branch(self, row: Row) -> bool:
        self._left_to_branch[row.likeness] -= 1
        return self._left_to_branch[row.likeness] >= 0

    def _copied_by_compaction(self, row: Row, following: Row | None) -> bool:
        if row.likeness not in self._put_away:
            return False
        if (row.likeness, row.time) in self._written or _are_one_step_apart(row, following):
            return True
        if row.starts_turn:
            # The prompt that sets a compaction off is first written by it, as its last row. That one is no copy.
            return self._among_copies and row.likeness == self._unanswered
        return _are_one_step_apart(self._previous, row)

    def _remember(self, row: Row, is_copy: bool) -> None:
        self._written.add((row.likeness, row.time))
        if row.is_compacted:
            self._put_away.add(row.likeness)
        if not is_copy:
            self._originals[row.likeness] += 1
            if row.starts_turn:
                self._unanswered = row.likeness
            elif row.role == "assistant" and row.text and not row.calls:
                self._unanswered = None
        self._previous, self._among_copies = row, is_copy or bool(row.summary)


def _are_one_step_apart(first: Row | None, second: Row | None) -> bool:
    return first is not None and second is not None and 0 < second.time - first.time < _ONE_STEP_SECONDS

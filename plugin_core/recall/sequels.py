"""The rows that follow on from a row: corrections in its own session, and later words on its subject anywhere."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plugin_core.recall.shelf import Array, Shelf, codes_in

# Each is a cosine of words. The more that something else ties two rows together, the less they need to share.
_IF_IT_OBJECTS, _IF_IT_COMES_NEXT, _IN_A_LINE, _IF_IT_AMENDS, _MUCH_THE_SAME = 0.05, 0.1, 0.12, 0.3, 0.5
_TERMS_IN_A_LINE = 10
"""One short statement may amend another with one word in common: "Postmark replaced Mailgun"."""
_LONGEST_DISCUSSION, _MOST_TRIED = 4, 6


class Later(NamedTuple):
    row: int
    is_much_the_same: bool
    """If not, it counts only if it says that something has changed."""


def discussion(shelf: Shelf, row: int) -> slice:
    """An exchange's row, with those that it corrects or that correct it. A refused answer would mislead alone."""

    def corrects(row: int) -> bool:
        return row < len(shelf) and shelf.rows[row].digest.objects and _follows_on(shelf, row, _IF_IT_OBJECTS)

    first = last = row
    while last - row < _LONGEST_DISCUSSION and corrects(last + 1):
        last += 1
    while row - first < _LONGEST_DISCUSSION and corrects(first):
        first -= 1
    return slice(first, last + 1)


def next_on_the_subject(shelf: Shelf, row: int) -> int | None:
    after = discussion(shelf, row).stop
    return (
        after
        if not shelf.is_note[row] and _follows_on(shelf, after, _IF_IT_COMES_NEXT) and not shelf.is_chore[after]
        else None
    )


def later_on_the_subject(shelf: Shelf, row: int, among: Array) -> Iterator[Later]:
    """These speak of the change, so a prompt about the subject may not match them at all."""
    likeness = _likeness_to(shelf, row)
    # An amendment speaks of what was settled in the end, not of what was first asked.
    for settled in [*range(row + 1, discussion(shelf, row).stop), *filter(None, [next_on_the_subject(shelf, row)])]:
        likeness = np.maximum(likeness, _likeness_to(shelf, settled) * (shelf.group != shelf.group[row]))
    among = among & (shelf.time >= shelf.time[row]) & ~shelf.is_chore & (likeness >= _IN_A_LINE)
    if shelf.is_lesson[row]:  # Where a model saw a contradiction, it has superseded the lesson.
        among &= shelf.is_note & (likeness >= _MUCH_THE_SAME)
    rows = np.flatnonzero(among)
    for other in rows[np.argsort(-likeness[rows])[:_MOST_TRIED]].tolist():
        are_lines = max(len(codes_in([shelf.rows[each].digest.words])) for each in (row, other)) <= _TERMS_IN_A_LINE
        if age_of(shelf, other) > age_of(shelf, row) and (are_lines or likeness[other] >= _IF_IT_AMENDS):
            # Two pieces of work on one feature are much the same too, and neither outdates the other.
            yield Later(other, bool(likeness[other] >= _MUCH_THE_SAME and (are_lines or shelf.is_note[other])))


def age_of(shelf: Shelf, row: int) -> tuple[float, int]:
    """What was imported without dates has only the order in which it was stored."""
    digest = shelf.rows[row].digest
    return digest.time, int(codes_in([digest.chunks]).max(initial=0))


def _follows_on(shelf: Shelf, row: int, likeness: float) -> bool:
    is_next = 0 < row < len(shelf) and shelf.group[row - 1] == shelf.group[row]
    return bool(is_next and _likeness_to(shelf, row - 1)[row] >= likeness)


def _likeness_to(shelf: Shelf, row: int) -> Array:
    return shelf.words.cosines(shelf.words.probe(codes_in([shelf.rows[row].digest.words])))

"""The gate: whether a candidate is worth interrupting a prompt for.

A rank only says which candidate is best, so the gate goes by absolute evidence: how close the meaning is, and how
much of what is specific in the prompt the memory shares. The numbers come from `python -m benchmarks.gate`.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

from plugin_core.language.specificity import is_routine, looks_english, weight_of
from plugin_core.records import SPOKEN_ROLES
from plugin_core.search.candidates import Candidate, Ranked

_WEIGHED = 40
_NOTE_BAR = 0.45
_STATEMENT_BAR = 0.47
_STORY_BAR = 0.6
_MEASURED_NOTES = 24
_FEW_CHUNKS, _MEASURED_CHUNKS = 30, 1_500
_COMPANION_GAP = 0.15
"""Beside a clear winner, something that only just passes is a distraction."""
_CROSS_KIND_SHARE = 0.4
"""Conversations reach wider margins than notes, so a note is held against only this much of the best one's."""


@dataclass(frozen=True)
class Verdict:
    candidate: Candidate
    margin: float
    """The evidence, less what is required."""
    reason: str = ""
    """Why it is held back. Empty if it passes."""


def judge(ranked: Ranked, history_size: int) -> list[Verdict]:
    """Best evidence first. `history_size` is how many chunks of conversation the search could draw on."""
    weighed = [candidate for candidate in ranked.candidates if candidate.is_note and candidate.kind != "thread"]
    if not is_routine(ranked.terms.sequence):
        weighed += [candidate for candidate in ranked.candidates if candidate.role in SPOKEN_ROLES][:_WEIGHED]
    prompt = _Prompt(ranked)
    margins = {candidate: _margin(candidate, prompt, ranked.note_count, history_size) for candidate in weighed}
    leading: dict[bool, float] = {}
    for each, margin in margins.items():
        leading[each.is_note] = max(leading.get(each.is_note, margin), margin)

    def reason(each: Candidate) -> str:
        if margins[each] < 0:
            return "not sure enough"
        best = max(leading[each.is_note], _CROSS_KIND_SHARE * leading.get(False, 0.0))
        trailing = margins[each] < min(best - _COMPANION_GAP, best / 2)
        return "far behind the best" if trailing else ""

    ordered = sorted(margins, key=margins.__getitem__, reverse=True)
    return [Verdict(each, margins[each], reason(each)) for each in ordered]


class _Prompt:
    """A prompt's terms, weighed so that 1 is a specific word that the store has seen once."""

    def __init__(self, ranked: Ranked) -> None:
        terms = ranked.terms
        self.weights = {term: weight_of(term) * rarity / terms.rarest for term, rarity in terms.rarity.items()}
        self.total = sum(self.weights.values()) + sum(map(weight_of, terms.unknown))
        self.phrases = {pair for pair in pairwise(terms.sequence) if sum(map(weight_of, pair)) > 1}
        self.foreign_bias = 0.0 if looks_english(terms.sequence) else ranked.foreign_bias

    def shared_with(self, candidate: Candidate) -> float:
        return sum(self.weights[term] * share for term, share in candidate.context_matches.items())


def _margin(candidate: Candidate, prompt: _Prompt, note_count: int, history_size: int) -> float:
    """The more chunks there are, the closer the nearest comes by chance, so each bar rises with their number."""
    shared = prompt.shared_with(candidate)
    if candidate.similarity is None:
        similarity = 0.2 + 0.04 * min(shared, 10)
    else:
        # An English-only model finds any two texts in another language alike, so those must prove it by their words.
        foreign = prompt.foreign_bias and not looks_english(candidate.terms)
        similarity = candidate.similarity - (prompt.foreign_bias if foreign else 0)

    as_statement = (
        similarity
        + 0.55 * shared / (prompt.total + 1)
        + 0.2 * (not prompt.phrases.isdisjoint(pairwise(candidate.terms)))
        + 0.06 * min(sum(prompt.weights.get(term, 0) for term in set(candidate.terms[:4])), 2)  # Its subject.
        - 0.03 * math.log1p(prompt.total)
    )
    if candidate.is_note and candidate.kind != "document":
        doublings = math.log2((note_count or _MEASURED_NOTES) / _MEASURED_NOTES)
        bar = _NOTE_BAR + doublings * (0.025 if doublings > 0 else 0.01) + 0.055 * min(_growth(history_size), 1)
        return as_statement - bar

    growth = _growth(note_count if candidate.is_note else history_size)
    as_story = similarity + 0.035 * min(shared, 8)
    story_bar = _STORY_BAR + (growth - 1) * (0.1 if growth < 1 else 0.06)
    margin = max(as_statement - _STATEMENT_BAR - 0.45 * min(growth, 1), as_story - story_bar)
    return min(margin, shared - 0.8 * min(growth, 1))


def _growth(chunks: int) -> float:
    """0 for a few chunks, 1 for as many as the bars were measured with, and slowly more from there."""
    return max(math.log(max(chunks, 1) / _FEW_CHUNKS), 0) / math.log(_MEASURED_CHUNKS / _FEW_CHUNKS)

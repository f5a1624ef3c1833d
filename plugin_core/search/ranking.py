"""One score for each candidate, from its own words and meaning and from the conversation around it."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

from plugin_core.language.periods import Period
from plugin_core.language.terms import terms_of
from plugin_core.records import SPOKEN_ROLES
from plugin_core.search.candidates import GIST_CHARACTERS, Candidate, Terms
from plugin_core.search.query import Query
from plugin_core.store.catalog import Catalog
from plugin_core.store.chunks import passages
from plugin_core.util.text import clip_middle

if TYPE_CHECKING:
    from plugin_core.search.models.local import Reranker

# An answer seldom repeats the words of its question, so earlier chunks lend more of their terms than later ones.
NEIGHBOURS = {-2: 0.6, -1: 0.9, 1: 0.5, 2: 0.3}
REACH = 2

WEIGHTS = {
    "words": 0.25,
    "all_words": 0.7,
    "context": 1.2,
    "session": 0.5,
    "meaning": 0.25,
    "nearby_meaning": 0.65,
    "length": 0.3,
    "speaker": 0.9,
    "period": 1.2,
    "note": 1.0,
    "linked": 1.0,
    "action": -0.8,
}
_FOREIGN_SHARE = 0.7
_SATURATION, _LENGTH_EFFECT, _USUAL_LENGTH = 1.2, 0.4, 25
_MEANING_RANGE = 0.25

DEPTH = 20
WEIGHT = 0.08
"""More than this and the cross-encoder, which reads one passage alone, outvotes what the neighbours show."""


def rank(candidates: list[Candidate], query: Query, terms: Terms, period: Period | None) -> list[Candidate]:
    for candidate, signals in zip(candidates, signals_of(candidates, query, terms, period), strict=True):
        candidate.score = sum(WEIGHTS[name] * value for name, value in signals.items())
        if query.is_foreign(candidate.project):
            candidate.score -= abs(candidate.score) * (1 - _FOREIGN_SHARE)
    return sorted(candidates, key=lambda each: (each.score, each.time, each.key), reverse=True)


def signals_of(
    candidates: list[Candidate], query: Query, terms: Terms, period: Period | None
) -> list[dict[str, float]]:
    """Each signal runs from 0 to about 1, relative to the best candidate."""
    by_place = {candidate.place: candidate for candidate in candidates if candidate.place}
    session_terms: dict[int | None, set[str]] = defaultdict(set)
    for candidate in candidates:
        candidate.context_matches = _context_matches(candidate, by_place)
        candidate.in_period = bool(period and period.holds(candidate.time))
        session_terms[candidate.session].update(candidate.matches)

    def rarity_of(found: set[str]) -> float:
        return sum(terms.rarity[term] for term in found)

    asked = rarity_of(set(terms.rarity)) + len(terms.unknown) * terms.rarest or 1.0
    session_rarity = {session: rarity_of(found) for session, found in session_terms.items()}
    words = _scaled([_bm25(candidate, terms) for candidate in candidates])
    context = _scaled(
        [sum(terms.rarity[t] * share for t, share in candidate.context_matches.items()) for candidate in candidates]
    )
    session = _scaled(
        [session_rarity[each.session] if each.place else rarity_of(set(each.matches)) for each in candidates]
    )
    meaning = dict(zip(candidates, _meanings(candidates), strict=True))
    named = {speaker for speaker in {each.speaker for each in candidates} if terms.rarity.keys() & terms_of(speaker)}

    return [
        {
            "words": words[number],
            "all_words": (rarity_of(set(each.matches)) / asked) ** 4,
            "context": context[number],
            "session": session[number],
            "meaning": meaning[each],
            "nearby_meaning": max([meaning[other] for other in _beside(each, by_place)], default=meaning[each]),
            "length": math.log1p(min(len(each.terms), 40)) if each.place else math.log1p(_USUAL_LENGTH),
            "speaker": each.speaker in named,
            "period": each.in_period,
            "linked": each.linked,
            "note": (each.is_note and each.kind != "document") * max(words[number], meaning[each]),
            "action": not each.is_note and each.role not in SPOKEN_ROLES,
        }
        for number, each in enumerate(candidates)
    ]


def _context_matches(candidate: Candidate, by_place: dict[int, Candidate]) -> dict[str, float]:
    shares = dict.fromkeys(candidate.matches, 1.0)
    for step, share in NEIGHBOURS.items():
        if candidate.place and (neighbour := by_place.get(candidate.place + step)):
            for term in neighbour.matches:
                if shares.get(term, 0.0) < share:
                    shares[term] = share
    return shares


def _beside(candidate: Candidate, by_place: dict[int, Candidate]) -> list[Candidate]:
    place = candidate.place
    return [by_place[each] for each in (place - 1, place, place + 1) if each in by_place] if place else []


def _bm25(candidate: Candidate, terms: Terms) -> float:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(candidate.terms) / _USUAL_LENGTH)
    return sum(terms.rarity[term] * count / (count + damping) for term, count in candidate.matches.items())


def _meanings(candidates: list[Candidate]) -> list[float]:
    best = max((candidate.similarity or 0.0 for candidate in candidates), default=0.0)
    return [
        0.0 if candidate.similarity is None else max(1 - (best - candidate.similarity) / _MEANING_RANGE, 0.0)
        for candidate in candidates
    ]


def _scaled(values: list[float]) -> list[float]:
    best = max(values, default=0.0) or 1.0
    return [value / best for value in values]


def rerank(reranker: "Reranker", catalog: Catalog, query: str, ranked: list[Candidate]) -> list[Candidate]:
    texts = passages(catalog, [candidate.key for candidate in ranked[:DEPTH]])
    best = [candidate for candidate in ranked[:DEPTH] if candidate.key in texts]
    logits = reranker.scores(clip_middle(query, GIST_CHARACTERS), [texts[each.key] for each in best]) if best else []
    for each, logit in zip(best, logits, strict=True):
        each.score += WEIGHT * (logit - min(logits))
    return sorted(ranked, key=lambda each: each.score, reverse=True)

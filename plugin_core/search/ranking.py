"""One score for each candidate, from its own words and meaning and from the conversation around it."""

import math
from collections import defaultdict
from operator import attrgetter, itemgetter, mul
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
_FAINTEST_FIRST = sorted(NEIGHBOURS.items(), key=itemgetter(1))

# The weights of the signals in `rank`.
_WORDS, _ALL_WORDS, _CONTEXT, _SESSION = 0.25, 0.7, 1.2, 0.5
_MEANING, _NEARBY_MEANING = 0.25, 0.65
_LENGTH, _SPEAKER, _PERIOD, _NOTE, _LINKED, _ACTION = 0.3, 0.9, 1.2, 1.0, 1.0, -0.8
_FOREIGN_SHARE = 0.7
_SATURATION, _LENGTH_EFFECT, _USUAL_LENGTH = 1.2, 0.4, 25
_MEANING_RANGE = 0.25

DEPTH = 20
WEIGHT = 0.08
"""More than this and the cross-encoder, which reads one passage alone, outvotes what the neighbours show."""


def rank(candidates: list[Candidate], query: Query, terms: Terms, period: Period | None) -> list[Candidate]:
    """Each signal runs from 0 to about 1, relative to the best candidate."""
    rarity = terms.rarity.__getitem__
    matches_at = {each.place: each.matches for each in candidates if each.place and each.matches}
    session_terms: dict[int | None, set[str]] = defaultdict(set)
    for each in candidates:
        each.context_matches = _context_matches(each, matches_at)
        each.in_period = bool(period and period.holds(each.time))
        session_terms[each.session].update(each.matches)

    asked = sum(terms.rarity.values()) + len(terms.unknown) * terms.rarest or 1.0
    held = [sum(map(rarity, each.matches)) for each in candidates]
    in_context = [each.context_matches for each in candidates]
    in_session = {session: math.fsum(map(rarity, found)) for session, found in session_terms.items()}
    meanings = _meanings(candidates)
    meaning_at = {each.place: meaning for each, meaning in zip(candidates, meanings, strict=True) if each.place}.get
    named = {speaker for speaker in {each.speaker for each in candidates} if terms.rarity.keys() & terms_of(speaker)}

    for each, own, meaning, words, context, session in zip(
        *(candidates, held, meanings),
        _scaled([_bm25(each, terms) if each.matches else 0.0 for each in candidates]),
        _scaled([sum(map(mul, map(rarity, shares), shares.values())) for shares in in_context]),
        _scaled([in_session[each.session] if each.place else own for each, own in zip(candidates, held, strict=True)]),
        strict=True,
    ):
        score = _WORDS * words + _ALL_WORDS * (own / asked) ** 4 + _CONTEXT * context + _SESSION * session
        score += _MEANING * meaning + _SPEAKER * (each.speaker in named) + _PERIOD * each.in_period
        if place := each.place:
            score += _NEARBY_MEANING * max(meaning_at(place - 1, 0.0), meaning, meaning_at(place + 1, 0.0))
            score += _LENGTH * math.log1p(min(len(each.terms), 40))
        else:
            score += _NEARBY_MEANING * meaning + _LENGTH * math.log1p(_USUAL_LENGTH)
        if each.is_note:
            score += _LINKED * each.linked + _NOTE * (each.kind != "document") * max(words, meaning)
        elif each.role not in SPOKEN_ROLES:
            score += _ACTION
        each.score = score - abs(score) * (1 - _FOREIGN_SHARE) if query.is_foreign(each.project) else score
    return sorted(candidates, key=attrgetter("score", "time", "key"), reverse=True)


def _context_matches(candidate: Candidate, matches_at: dict[int, dict[str, int]]) -> dict[str, float]:
    shares: dict[str, float] = {}
    if place := candidate.place:
        for step, share in _FAINTEST_FIRST:
            for term in matches_at.get(place + step, ()):
                shares[term] = share
    for term in candidate.matches:
        shares[term] = 1.0
    return shares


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

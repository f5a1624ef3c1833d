"""The exchanges and notes that a cue might get, each with the named evidence for it. `gate.py` says what each means."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from statistics import fmean

from plugin_core.language.specificity import looks_english, weight_of
from plugin_core.language.statements import is_statement
from plugin_core.recall.cue import Cue
from plugin_core.recall.outlines import Outline, Part, Rarity, with_older_sessions
from plugin_core.records import CARD
from plugin_core.search.candidates import Candidate, Ranked
from plugin_core.store.catalog import PLACES_PER_SESSION, Catalog
from plugin_core.store.chunks import LONGEST_WITH_LEAD_IN

Evidence = dict[str, float]

_HITS_WEIGHED = 40
_OLDER_HITS, _OLDER_SESSIONS = 5, 2
"""Only its words speak for an old session. Going further down the hits brought more noise, and met no more needs."""
_LEADERS = 5
_FIRST_EXCHANGES, _LAST_EXCHANGES = 10, 40
_RUNNERS_UP = slice(3, 10)
_HOURS_TO_FADE = 12
_UNRELATED_MEANING = 0.1
_NOTE_ON_THE_POINT = 0.5
"""A note that comes closer than this is no chance match, so many such are no reason to give none."""
_FAINT_LIKENESS = 0.15
"""Added to the best session's likeness, so that being the best of a poor lot does not count for much."""
_OPENING_TERMS = 4
_MEANING_BEYOND_WORDS = 0.2
_SINGLED_OUT = 0.1


@dataclass(frozen=True, eq=False)
class Option:
    """An exchange, which has an outline and a part, or else a note."""

    id: str
    time: float
    evidence: Evidence = field(default_factory=dict)
    outline: Outline | None = None
    part: Part | None = None
    match: Candidate | None = None
    """Its best hit in the search."""

    @property
    def is_singled_out(self) -> bool:
        """By the prompt's own words, rather than by the session that it is part of."""
        return "conversation" not in self.evidence or self.evidence.get("words", 0) >= _SINGLED_OUT


def option_of(outline: Outline, part: Part, evidence: Evidence, match: Candidate | None) -> Option:
    return Option(part.id, part.exchange.time, evidence, outline, part, match)


def options_for(catalog: Catalog, cue: Cue, ranked: Ranked, note_count: int) -> list[Option]:
    """What a person stated in passing is there twice: as an exchange, and weighed as a note is."""
    notes = [hit for hit in ranked.candidates if hit.is_note and hit.kind not in ("thread", CARD)]
    in_notes = Counter(term for note in notes for term in set(note.terms))
    holding = Counter({term: cue.shelf.words.holding[term] + in_notes[term] for term in cue.terms})
    rarity = Rarity(cue.shelf.words.sessions + note_count, holding)
    spoken = [hit for hit in ranked.candidates if hit.place and not hit.is_commentary]
    against_talk, against_notes = (_Comparison(cue, ranked, rarity, hits) for hits in (spoken, notes))
    # A note on the project's own work comes nearer by chance than the other notes may show.
    against_notes.usual_meaning += max(against_talk.usual_meaning - against_notes.usual_meaning, 0) / 3
    options = [Option(note.id, note.time, against_notes.as_statement(note), match=note) for note in notes]
    if cue.is_chore and cue.own:
        return options

    outlines = with_older_sessions(catalog, cue.shelf.outlines, spoken[:_OLDER_HITS], _OLDER_SESSIONS)
    exchanges = _exchanges(cue, against_talk, outlines, spoken)
    typed = {prompt.id: (prompt, each) for each in exchanges if each.part for prompt in each.part.exchange.prompts}
    for hit in (hit for hit in spoken[:_HITS_WEIGHED] if hit.id in typed and not cue.is_chore):
        if is_statement(typed[hit.id][0].text):
            options.append(replace(typed[hit.id][1], evidence=against_talk.as_statement(hit), match=hit))
    return options + exchanges


def ties_of(cue: Cue, outlines: list[Outline]) -> dict[Outline, Evidence]:
    """What connects each session with the one that asks.

    Its own past, from before a compaction, would always be the closest. So that goes by the cue's text alone.
    """
    rarity, others = cue.shelf.words, [outline for outline in outlines if not cue.is_from(outline)]
    likeness = {outline: rarity.cosine(cue.subject_for(outline), outline.words) for outline in outlines}
    best = max(likeness.values(), default=0.0) + _FAINT_LIKENESS
    freshness = {each: math.exp(-max(cue.time - each.time, 0) / 3_600 / _HOURS_TO_FADE) for each in others}
    all_freshness = sum(freshness.values()) + 2  # Among many of one age, or as the only one, being recent says little.
    dated = {each for each in others if cue.period and any(cue.period.holds(part.exchange.time) for part in each.parts)}

    def ties(outline: Outline) -> Evidence:
        is_opening = (not cue.own or cue.is_from(outline)) and not cue.is_chore
        subject = likeness[outline] / best
        evidence = {
            "conversation": 1,
            "subject": subject,
            "opening": is_opening,
            "opening_subject": is_opening * subject,
        }
        if cue.is_from(outline):
            return evidence
        return evidence | {
            "same_branch": bool(cue.branch) and cue.branch in outline.branches,
            "files": math.sqrt(cue.shelf.files.cosine(cue.files, outline.files)),
            "recent": (not cue.own) * freshness[outline] / all_freshness,
            "size": math.log(len(outline.parts)),
            "named_time": (outline in dated) / math.sqrt(len(dated) or 1),
            "reference": bool(cue.references) and any(part.names_any(cue.references) for part in outline.parts),
        }

    return {outline: ties(outline) for outline in outlines}


class _Comparison:
    """The cue's own words and meaning, held against some hits of its search."""

    def __init__(self, cue: Cue, ranked: Ranked, rarity: Rarity, hits: list[Candidate]) -> None:
        self._weights = {term: rarity.of(term) for term in set(cue.terms)}
        self._total = sum(self._weights.values())
        self._phrases = {pair for pair in pairwise(cue.terms) if sum(map(weight_of, pair)) > 1}
        self._foreign_bias = 0.0 if looks_english(cue.terms) else ranked.foreign_bias
        measured = [hit.similarity for hit in hits if hit.place and hit.similarity is not None]
        # The index gives only the nearest. If it gave many, all the rest are further off than the last of them.
        self._farthest = min(measured) - self._foreign_bias if len(measured) >= _HITS_WEIGHED else None
        closest: dict[int | str, float] = defaultdict(float)
        for hit in (hit for hit in hits if hit.similarity is not None or not ranked.by_meaning):
            meaning = min(self.meaning(hit), _NOTE_ON_THE_POINT) if hit.is_note else self.meaning(hit)
            closest[hit.session or hit.id] = max(closest[hit.session or hit.id], meaning)
        self.usual_meaning = _usual(closest.values(), self.least_meaning)

    @property
    def least_meaning(self) -> float:
        return _UNRELATED_MEANING if self._farthest is None else self._farthest

    def meaning(self, hit: Candidate) -> float:
        if hit.similarity is None:
            guess = self._guessed_meaning(hit)
            return guess if self._farthest is None else min(guess, self._farthest)
        # An English-only model finds any two texts in another language alike, so those must prove it by their words.
        return hit.similarity - (self._foreign_bias if self._foreign_bias and not looks_english(hit.terms) else 0)

    def has_phrase(self, hit: Candidate) -> bool:
        return len(hit.matches) > 1 and not self._phrases.isdisjoint(pairwise(hit.terms))

    def own_meaning(self, hit: Candidate) -> float:
        """A short message is embedded with the end of the one before it, and may owe its closeness to that."""
        has_lead_in = hit.place and hit.place % PLACES_PER_SESSION and hit.stop - hit.start < LONGEST_WITH_LEAD_IN
        return min(self.meaning(hit), self._guessed_meaning(hit) + _MEANING_BEYOND_WORDS if has_lead_in else 1)

    def as_statement(self, hit: Candidate) -> Evidence:
        return {
            "statement": 1,
            "in_passing": not hit.is_note,
            "closer_meaning": self.own_meaning(hit) - self.usual_meaning,
            "coverage": self._shared(hit.terms) / (self._total + 1),
            "same_phrase": self.has_phrase(hit),
            "topic": min(self._shared(hit.terms[:_OPENING_TERMS]), 2),
            "long_prompt": math.log1p(self._total),
        }

    def _guessed_meaning(self, hit: Candidate) -> float:
        """From the words alone, and cautious."""
        shared = self._shared(hit.terms)
        return _UNRELATED_MEANING + 0.4 * shared / (self._total + 1) + 0.13 * math.log1p(shared)

    def _shared(self, terms: Iterable[str]) -> float:
        return sum(self._weights[term] for term in self._weights.keys() & terms)


def _exchanges(cue: Cue, comparison: _Comparison, outlines: list[Outline], hits: list[Candidate]) -> list[Option]:
    """Those of the sessions that lead in any one respect."""
    rarity, ties = cue.shelf.words, ties_of(cue, outlines)
    worded = cache(lambda part: rarity.cosine(cue.words, part.words))
    by_words = _leaders({outline: rarity.cosine(cue.words, outline.words) for outline in outlines}, _RUNNERS_UP.stop)
    found = {hit.id for hit in hits[:_HITS_WEIGHED]}
    usual_words = _usual((max(map(worded, _parts_to_weigh(each, found))) for each in by_words), 0.0)
    weighed = {*by_words[:_LEADERS], *(outline for outline in outlines if not outline.part_of.keys().isdisjoint(found))}
    for name in ("same_branch", "subject", "files", "recent", "reference", "named_time"):
        weighed.update(_leaders({outline: tie.get(name, 0) for outline, tie in ties.items()}, _LEADERS))
    hits_of = defaultdict(list)
    for hit in hits:
        hits_of[hit.id].append(hit)

    def option(outline: Outline, part: Part) -> Option:
        own = [hit for id in part.ids for hit in hits_of.get(id, ())]
        evidence = ties[outline] | {"exchange": math.sqrt(rarity.cosine(cue.subject_for(outline), part.words))}
        if not cue.is_chore:
            opening = part.exchange.messages[0].id
            meanings = (comparison.own_meaning(hit) if hit.id == opening else comparison.meaning(hit) for hit in own)
            evidence |= {
                "meaning": max(meanings, default=comparison.least_meaning),
                "words": max(worded(part) - usual_words, 0),
                "phrase": any(map(comparison.has_phrase, own)),
                "looks_back": cue.looks_back,
            }
        return option_of(outline, part, evidence, max(own, key=lambda hit: hit.score, default=None))

    parts = ((outline, part) for outline in outlines if outline in weighed for part in _parts_to_weigh(outline, found))
    options = ((option(outline, part), part) for outline, part in parts if part.ids and not cue.holds(outline, part))
    # What came of "fix the tests" may be worth knowing, but only to a prompt about that very failure.
    return [each for each, part in options if not part.exchange.is_chore or each.is_singled_out]


def _parts_to_weigh(outline: Outline, found: set[str]) -> list[Part]:
    """Both ends, and of the middle what the search found, so that very long sessions do not slow every prompt."""
    first, rest = outline.parts[:_FIRST_EXCHANGES], outline.parts[_FIRST_EXCHANGES:]
    hit = {outline.part_of[id] for id in found & outline.part_of.keys()}
    return [*first, *filter(hit.__contains__, rest[:-_LAST_EXCHANGES]), *rest[-_LAST_EXCHANGES:]]


def _leaders(values: dict[Outline, float], most: int) -> list[Outline]:
    return sorted(filter(values.__getitem__, values), key=values.__getitem__, reverse=True)[:most]


def _usual(values: Iterable[float], lowest: float) -> float:
    """What the runners-up reach. Only a lead over that tells a match from the likeness of all work in one project."""
    return fmean([*sorted(values, reverse=True), *[lowest] * _RUNNERS_UP.stop][_RUNNERS_UP])

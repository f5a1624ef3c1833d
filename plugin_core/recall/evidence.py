"""The evidence that each row of the shelf would help now, and the gate that weighs it.

The gate is a logistic regression for each kind of memory. `python -m benchmarks.fit` writes its weights.json.
"""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plugin_core.language.periods import period_in
from plugin_core.language.specificity import is_chore, looks_english, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.projects import Project, is_default_branch
from plugin_core.recall.shelf import Array, Probe, Shelf, codes_in, codes_of
from plugin_core.search.models.embedder import Vectors
from plugin_core.search.models.scale import Scale
from plugin_core.store import shelving
from plugin_core.store.catalog import Catalog
from plugin_core.store.digests import Digest
from plugin_core.store.state import Context
from plugin_core.util.times import now

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
EXCHANGE, LESSON, STATEMENT = "conversation", "lesson", "statement"
"""The kinds. Each is also the name of its evidence's intercept."""
MEANINGS = {
    EXCHANGE: "old conversation is seldom worth a word",
    LESSON: "most lessons are beside the point",
    STATEMENT: "most notes and statements are beside the point",
    "same_branch": "it was on this branch",
    "same_files": "its session worked on the same files",
    "subject": "its session was about this session's subject",
    "on_subject": "it deals with what this session is about",
    "opening": "there is only the prompt to go by",
    "opening_subject": "its session is about what the prompt takes up",
    "recent": "its session was one of the last before this one",
    "named_time": "it dates from the time that the prompt names",
    "meaning": "it is close to the prompt in meaning",
    "closer_meaning": "it is closer to the prompt in meaning than the others",
    "words": "it has more of the prompt's rare words than the others",
    "coverage": "it has the prompt's specific words",
    "source_meaning": "its session is closer to the prompt in meaning than others are",
    "looked_at": "it is about what the agent has just read or searched for",
    "well_under_way": "a session that is well under way seldom lacks a lesson",
    "in_passing": "it was said in passing, and not saved",
    "same_phrase": "it has a phrase of the prompt's",
    "topic": "it opens with the prompt's subject",
    "long_prompt": "a long prompt matches much by chance",
}
_TYPED_CHARACTERS = 600
"""A pointer further into a prompt is likelier to be part of something pasted."""
_HEADING, _HEADINGS_OF_A_PLAN = re.compile(r"^#{2,3} \S", re.MULTILINE), 3
_TERMS_OF_A_SUBJECT, _EXCHANGES_IN_SUBJECT = 6, 12
_RUNNERS_UP = slice(3, 10)
_HOURS_TO_FADE = 12
_UNRELATED_MEANING, _MEANING_BEYOND_WORDS = 0.1, 0.2
_NOTE_ON_THE_POINT = 0.5
"""A note that comes closer than this is no chance match, so many such are no reason to give none."""
_FAINT_LIKENESS = 0.15
"""Added to the best session's likeness, so that being the best of a poor lot does not count for much."""
_STATEMENTS_READ, _OPENING_TERMS = 8, 4
SINGLED_OUT = 0.1
"""With this much of the evidence `words`, the prompt asks about that very exchange."""


@dataclass(frozen=True)
class Cue:
    """Why memory is being asked: a prompt, and perhaps what the agent has looked at since."""

    text: str
    terms: list[str]
    vector: Vectors | None
    scale: Scale
    project: Project
    context: Context
    paths: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()

    @property
    def is_mid_turn(self) -> bool:
        return bool(self.paths or self.searches)


class Table(NamedTuple):
    """The evidence for some rows of one kind. A column is a value for each of them, or one for all."""

    kind: str
    rows: Array
    columns: Mapping[str, Array | float]

    def evidence(self, place: int) -> dict[str, float]:
        columns = self.columns.items()
        return {self.kind: 1} | {
            name: float(each[place] if isinstance(each, np.ndarray) else each) for name, each in columns
        }


@dataclass(frozen=True)
class Gate:
    weights: Mapping[str, Mapping[str, float]]
    """By kind, then by the evidence's name."""

    def confidence(self, table: Table) -> Array:
        weights = self.weights[table.kind]
        log_odds = np.full(len(table.rows), weights[table.kind])
        for name, column in table.columns.items():
            log_odds += weights[name] * column
        return np.asarray(1 / (1 + np.exp(-log_odds)))

    def parts(self, kind: str, evidence: Mapping[str, float]) -> dict[str, float]:
        """What each piece of evidence adds to the log-odds."""
        weights = self.weights[kind]
        return {name: part for name, value in evidence.items() if (part := round(weights[name] * value, 2))}


@cache
def fitted_gate() -> Gate:
    return Gate(json.loads(WEIGHTS_FILE.read_bytes()))


class Match:
    """A cue, held against every row of the shelf."""

    def __init__(self, catalog: Catalog, shelf: Shelf, cue: Cue) -> None:
        self.catalog, self.shelf, self.cue, context = catalog, shelf, cue, cue.context
        self.is_chore = is_chore(cue.text)
        self.is_own = np.isin(shelf.session, catalog.session_keys(context.host, context.session))
        self.is_held = self.is_own & (shelf.time >= context.since) & (not context.subagent)
        """The agent's context still has it, or what it was drawn from."""
        so_far = [shelf.rows[row].digest for row in np.flatnonzero(self.is_own & ~shelf.is_note)]
        self._so_far = list(dropwhile(_is_a_greeting, so_far))
        self._is_opening = self.is_own | (not self._so_far)
        self._branch = "" if is_default_branch(context.branch) else context.branch

        self._asked = codes_of(set(cue.terms))
        self.total = float(shelf.words.rarity(self._asked).sum())
        self.shared = shelf.words.shared(self._asked)
        self.coverage = self.shared / (self.total + 1)
        self.words = shelf.words.cosines(shelf.words.probe(self._asked))
        self._guess = _UNRELATED_MEANING + 0.4 * self.coverage + 0.13 * np.log1p(self.shared)
        """The meaning, from the words alone and cautiously, for what has no vector yet."""
        first, others = (cue.scale.slope * each + cue.scale.offset for each in shelf.closeness(cue.vector))
        # A request may owe its closeness to its lead-in, so its words must bear that out.
        self._stated = np.where(shelf.has_lead_in, np.minimum(first, self._guess + _MEANING_BEYOND_WORDS), first)
        best = np.fmax(self._stated, others)
        # An English-only model finds any two texts in another language alike, so those must prove it by their words.
        self._foreign_bias = 0.0 if looks_english(cue.terms) else cue.scale.foreign_bias
        self.meaning = np.where(np.isnan(best), self._guess, best - self._foreign_bias)

    def tables(self) -> list[Table]:
        """A chore may need a note on how it is done here, and no more. A plan has done its own digging in history."""
        if self.cue.is_mid_turn:
            return [self._lessons()]
        if self.is_chore:
            return [self._statements()]
        is_plan = len(_HEADING.findall(self.cue.text)) >= _HEADINGS_OF_A_PLAN
        lessons = [self._lessons()] if self.shelf.is_lesson.any() else []
        return [self._statements(), *lessons, *(() if is_plan else [self._exchanges()])]

    def _exchanges(self) -> Table:
        shelf, is_other = self.shelf, ~self.is_own
        words = np.maximum(self.words - self._usual(self.words, ~shelf.is_note, 0.0), 0)
        others = shelf.best_by_group(~shelf.is_note & is_other)
        freshness = others * np.exp(-np.maximum(now() - shelf.best_by_group(shelf.time), 0) / 3_600 / _HOURS_TO_FADE)
        dated = np.zeros_like(others)
        if period := period_in(self.cue.text[:_TYPED_CHARACTERS], now()):
            dated = others & shelf.best_by_group((period.since <= shelf.time) & (shelf.time < period.until))
        files = shelf.group_files.probe(codes_in([digest.files for digest in self._so_far]))
        of_sessions = {
            "same_branch": others & shelf.best_by_group(shelf.branch == hash(self._branch or None)),
            "same_files": others * np.sqrt(shelf.group_files.cosines(files)),
            # Among many of one age, or as the only one, being recent says little.
            "recent": freshness / (freshness.sum() + 2) * (not self._so_far),
            "named_time": dated / math.sqrt(max(dated.sum(), 1)),
        }
        columns = {name: values[shelf.origin] for name, values in of_sessions.items()} | {
            "subject": self._likeness,
            "opening": self._is_opening,
            "opening_subject": self._is_opening * self._likeness,
            "on_subject": np.sqrt(np.where(is_other, shelf.words.cosines(self._subject), self.words)),
            "meaning": self.meaning,
            "words": words,
            "source_meaning": self._source_meaning,
        }
        # What came of "fix the tests" may be worth knowing, but only to a prompt about that very failure.
        return _table(EXCHANGE, ~shelf.is_note & ~self.is_held & (~shelf.is_chore | (words >= SINGLED_OUT)), columns)

    def _lessons(self) -> Table:
        shelf = self.shelf
        columns: dict[str, Array | float] = {
            "subject": self._likeness,
            "opening_subject": self._is_opening * self._likeness,
            "meaning": self.meaning,
            "source_meaning": self._source_meaning,
            "words": self.words - self._usual(self.words, shelf.is_lesson, 0.0),
            "looked_at": shelf.words.cosines(shelf.words.probe(self._looked_at)),
            "well_under_way": math.log1p(len(self._so_far)),
        }
        return _table(LESSON, shelf.is_lesson & ~self.is_held, columns)

    def _statements(self) -> Table:
        """Notes, and what the person stated in passing. Only the closest few are read, for the order of their words."""
        shelf, terms = self.shelf, self.cue.terms
        meaning = np.where(np.isnan(self._stated), self._guess, self._stated)
        is_in_passing = shelf.is_statement & ~shelf.is_note & ~self.is_held & (not self.is_chore)
        rows = np.flatnonzero(is_in_passing | (shelf.is_note & ~shelf.is_lesson))
        rows = np.union1d(
            *(rows[np.argsort(-each[rows], kind="stable")[:_STATEMENTS_READ]] for each in (meaning, self.shared))
        )
        chunks = shelving.chunks(self.catalog, shelf.first_chunk[rows].tolist())
        rows = rows[[key in chunks for key in shelf.first_chunk[rows].tolist()]]

        of_talk = self._usual_meaning
        of_notes = self._usual(np.minimum(self.meaning, _NOTE_ON_THE_POINT), shelf.is_note, _UNRELATED_MEANING)
        of_notes += max(of_talk - of_notes, 0) / 3  # A note on the project's own work comes nearer by chance.
        rarity = dict(zip(terms, shelf.words.rarity(codes_of(terms)).tolist(), strict=True))
        phrases = {pair for pair in pairwise(terms) if sum(map(weight_of, pair)) > 1}

        def evidence(row: int) -> tuple[float, ...]:
            chunk, near = chunks[shelf.first_chunk[row]], meaning[row]
            if not (np.isnan(self._stated[row]) or looks_english(chunk.terms)):
                near -= self._foreign_bias
            shared, opening = (
                sum(rarity.get(term, 0) for term in set(some)) for some in (chunk.terms, chunk.terms[:_OPENING_TERMS])
            )
            usual = of_notes if shelf.is_note[row] else of_talk
            return (
                near - usual,
                shared / (self.total + 1),
                not phrases.isdisjoint(pairwise(chunk.terms)),
                min(opening, 2),
            )

        values = np.array([evidence(row) for row in rows.tolist()], float).reshape(-1, 4).T
        columns = dict(zip(("closer_meaning", "coverage", "same_phrase", "topic"), values, strict=True))
        return Table(
            STATEMENT,
            rows,
            {
                **columns,
                "in_passing": ~shelf.is_note[rows],
                "long_prompt": math.log1p(self.total),
            },
        )

    @cached_property
    def _likeness(self) -> Array:
        """That of each row's session to the one that asks, as a share of the best.

        Its own past, from before a compaction, would always be the closest. So that goes by the prompt alone.
        """
        shelf = self.shelf
        likeness = shelf.group_words.cosines(self._subject)
        if self._so_far:
            by_prompt = shelf.group_words.cosines(shelf.words.probe(self._asked))
            likeness = np.where(shelf.best_by_group(self.is_own), by_prompt, likeness)
        of_rows = likeness[shelf.origin]
        return np.asarray(of_rows / (of_rows[~shelf.is_note | shelf.is_lesson].max(initial=0) + _FAINT_LIKENESS))

    @cached_property
    def _usual_meaning(self) -> float:
        return self._usual(self.meaning, ~self.shelf.is_note, _UNRELATED_MEANING)

    @property
    def _source_meaning(self) -> Array:
        return np.asarray(self.shelf.best_by_group(self.meaning)[self.shelf.origin] - self._usual_meaning)

    @cached_property
    def _subject(self) -> Probe:
        """The words of the prompt, the branch's name, the session so far and what the agent is looking at."""
        branch = codes_of(set(terms_of(self._branch.rpartition("/")[2])))
        so_far = codes_in([digest.words for digest in self._so_far[-_EXCHANGES_IN_SUBJECT:]])
        return self.shelf.words.probe(np.concatenate([self._asked, branch, so_far, self._looked_at]))

    @cached_property
    def _looked_at(self) -> Array:
        names = (path.rpartition("/")[2].rpartition(".")[0] for path in self.cue.paths)
        return codes_of(term for text in (*names, *self.cue.searches) for term in set(terms_of(text)))

    def _usual(self, values: Array, among: Array, lowest: float) -> float:
        """What the runners-up reach. Only a lead over that tells a match from the likeness of all work in a project."""
        best = self.shelf.best_by_group(np.where(among, np.maximum(values, lowest), lowest))
        return float(np.sort(np.append(best, [lowest] * _RUNNERS_UP.stop))[::-1][_RUNNERS_UP].mean())


def _is_a_greeting(exchange: Digest) -> bool:
    """Or anything else that gives a session no subject yet."""
    return not (exchange.files or exchange.is_chore) and len(codes_in([exchange.words])) < _TERMS_OF_A_SUBJECT


def _table(kind: str, wanted: Array, columns: Mapping[str, Array | float]) -> Table:
    rows = np.flatnonzero(wanted)
    return Table(
        kind, rows, {name: each[rows] if isinstance(each, np.ndarray) else each for name, each in columns.items()}
    )

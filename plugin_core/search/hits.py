"""The order of an explicit search's hits. It never depends on the page that is asked for."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from plugin_core.language.commands import Step, work_of
from plugin_core.language.phrases import ASKS_FOR_A_COMMAND, COMMAND_WORD
from plugin_core.records import Item, Message
from plugin_core.search.candidates import Candidate, Ranked, Terms
from plugin_core.search.query import Query
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import corrections_of, standings

_FAINTEST_SIMILARITY = 0.2
_OUTDATED_SHARE = _REPEAT_SHARE = 0.6
_COMMANDS_RAISED = 3
_ASKED_COMMAND_SHARE, _UNASKED_COMMAND_SHARE = 1.1, 0.85
"""Of the best score. When a command is asked for, a usual one that has all the words comes first."""
_JUST_BELOW = 0.99
_STRONG = 0.5
"""benchmarks/weak_hits.py measures it."""


@dataclass(eq=False)
class Match:
    """An item and its best chunk."""

    item: Item
    chunk: Candidate
    score: float

    @property
    def text(self) -> str:
        return self.item.text[self.chunk.start : self.chunk.stop].strip()


def is_weak(chunk: Candidate, ranked: Ranked) -> bool:
    """Scores are relative, so even the best hit may be a poor one. This goes by its similarity and its words alone.

    Its share of the query's terms is weighted by rarity, and one that occurs nowhere is the rarest. Having all of them
    is enough, and so is half of them where there is no model to say more.
    """
    terms = ranked.terms
    asked = sum(terms.rarity.values()) + len(terms.unknown) * terms.rarest or 1.0
    share = sum(terms.rarity[term] * nearness for term, nearness in chunk.context_matches.items()) / asked
    strength = max(chunk.similarity or 0.0, 0.0) + share * _STRONG if ranked.by_meaning else share
    return round(strength, 4) < _STRONG


def best_chunk_of_each(ranked: list[Candidate]) -> list[Candidate]:
    """An index always has a nearest row, so what has nothing in common with the query is left out."""
    best: dict[str, Candidate] = {}
    for each in ranked:
        if each.context_matches or each.in_period or each.linked or (each.similarity or 0) >= _FAINTEST_SIMILARITY:
            best.setdefault(each.id, each)
    return list(best.values())


def in_order(catalog: Catalog, best: list[Candidate], query: Query, terms: Terms, as_of: float | None) -> list[Match]:
    chunks = {chunk.id: chunk for chunk in best}
    matches = [Match(item, chunks[item.id], chunks[item.id].score) for item in catalog.with_ids(chunks)]
    _raise_commands(matches, query, terms)
    matches = _with_corrections(catalog, matches, query, as_of)
    for _, *repeats in _alike(matches):
        for match in repeats:
            match.score *= _REPEAT_SHARE
    _put_commentary_last(matches, query, terms)
    return _sorted(matches)


def _raise_commands(matches: list[Match], query: Query, terms: Terms) -> None:
    """A command has neither a vector nor neighbours, so by its score alone any talk about it would come first.

    The few that hold most of the query's words, hold little else and were run most often are put among the best hits.
    """
    is_asked_for = bool(ASKS_FOR_A_COMMAND.matches(query.text))
    asked = terms.rarity | dict.fromkeys(terms.unknown, terms.rarest)
    subject = {term: rarity for term, rarity in asked.items() if not (is_asked_for and COMMAND_WORD.matches(term))}
    runs = _alike(match for match in matches if _is_worth_repeating(match.item))
    if not (runs and subject):
        return
    most_runs = max(map(len, runs))

    def fit(same: list[Match]) -> float:
        chunk = same[0].chunk
        coverage = sum(subject.get(term, 0.0) for term in chunk.matches) / sum(subject.values())
        brevity = len(chunk.matches) / max(len(chunk.terms), 1)
        habit = math.log1p(len(same)) / math.log1p(most_runs)
        return coverage * (0.7 + 0.3 * brevity + 0.15 * habit)

    top = max(match.score for match in matches) * (_ASKED_COMMAND_SHARE if is_asked_for else _UNASKED_COMMAND_SHARE)
    own = [same for same in runs if not query.is_foreign(same[0].item.project)]
    for same in sorted(own, key=fit, reverse=True)[:_COMMANDS_RAISED]:
        same[0].score = max(same[0].score, top * fit(same))


def _is_worth_repeating(item: Item) -> bool:
    """A command that did not fail, and did more than look around."""
    return isinstance(item, Message) and item.role == "command" and not item.exit_code and bool(_work_in(item.text))


@lru_cache(maxsize=2_000)
def _work_in(command: str) -> tuple[Step, ...]:
    """Without `| tail` and the like. Nothing for one of several lines: a script or a commit message holds any words."""
    return () if "\n" in command else tuple(work_of(command))


def _with_corrections(catalog: Catalog, matches: list[Match], query: Query, as_of: float | None) -> list[Match]:
    """A correction takes the score of what it supersedes, though it may share no word with the query."""
    by_id = {match.item.id: match for match in matches}
    standing = standings(catalog, [match.item for match in matches], as_of)
    superseded = [match.item for match in matches if standing[match.item.id].superseded_by]
    for id, note in corrections_of(catalog, superseded, as_of, query.filter.admits_project).items():
        if query.filter.admits_item(note):
            old = by_id[id]
            new = by_id.setdefault(note.id, Match(note, old.chunk.standing_in_for(note), old.score))
            new.score = max(new.score, old.score)
    standing |= standings(catalog, [match.item for id, match in by_id.items() if id not in standing], as_of)
    for id, match in by_id.items():
        match.score *= 1 if standing[id].status == "current" else _OUTDATED_SHARE
    return list(by_id.values())


def _alike(matches: Iterable[Match]) -> list[list[Match]]:
    """The messages in groups that say the same, each with its best first."""
    groups = defaultdict(list)
    for match in _sorted(matches):
        if isinstance(item := match.item, Message):
            work = _work_in(item.text) if item.role == "command" else ()
            groups[item.project, item.role, work or match.text].append(match)
    return list(groups.values())


def _put_commentary_last(matches: list[Match], query: Query, terms: Terms) -> None:
    """Unless the query is one word, such as an error code, that nothing else holds."""
    commentary = [match for match in matches if match.chunk.is_commentary]
    others = [match for match in matches if not match.chunk.is_commentary]
    if len(query.text.split()) == 1 and terms.rarity:
        rarest = max(terms.rarity, key=terms.rarity.__getitem__)
        if not any(rarest in match.chunk.matches for match in others):
            commentary = [match for match in commentary if rarest not in match.chunk.matches]
    if commentary and others:
        share = _JUST_BELOW * min(match.score for match in others) / max(match.score for match in commentary)
        for match in commentary:
            match.score *= min(share, 1.0)


def _sorted(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (round(match.score, 4), match.item.time, match.item.id), reverse=True)

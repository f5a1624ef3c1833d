"""The later word on a memory's subject. It speaks of the change, so a prompt about the subject may not match it."""

import math
from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from plugin_core.language.phrases import AMENDMENT
from plugin_core.recall.cue import Cue
from plugin_core.recall.evidence import Option, option_of
from plugin_core.recall.outlines import Rarity, Weights, with_older_sessions
from plugin_core.records import CARD, Note
from plugin_core.search.candidates import Candidate
from plugin_core.store.catalog import Catalog
from plugin_core.store.queries import Filter
from plugin_core.store.standing import current

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

_SAME_SUBJECT, _SAME_SUBJECT_IF_IT_SAYS_SO = 0.5, 0.3
_SAME_SUBJECT_IN_A_LINE = 0.18
"""One short statement may amend another with one word in common: "Postmark replaced Mailgun"."""
_TERMS_IN_A_LINE = 10
_SAME_DISCUSSION = 0.15
_HITS_TRIED, _OLDER_SESSIONS_TRIED = 12, 2
_TYPED_CHARACTERS = 600


class LaterWord(NamedTuple):
    says_so: bool
    """It says that something has changed."""
    age: tuple[float, float]
    option: Option


def later_word(engine: "Engine", cue: Cue, earlier: Option) -> LaterWord | None:
    """The newest that amends it, or else the newest that says much the same."""
    catalog, rarity = engine.store.catalog, cue.shelf.words
    wordings = _wordings(earlier, rarity)
    hits = engine.holding(wordings[-1], Filter(cue.project.scope, since=earlier.time))
    hits = [hit for hit in hits if hit.id != earlier.id and not (earlier.part and hit.id in earlier.part.ids)]
    sequel = _wording_of_sequel(earlier, rarity)  # An amendment speaks of what was settled, not of what was asked.
    found = []
    for option in _options_at(catalog, cue, earlier, hits[:_HITS_TRIED]):
        pairs = [(ours, theirs, _cosine(ours, theirs)) for ours in wordings for theirs in _wordings(option, rarity)]
        likeness = max(cosine for *_, cosine in pairs)
        in_a_line = max((cosine for *pair, cosine in pairs if max(map(len, pair)) <= _TERMS_IN_A_LINE), default=0)
        to_sequel = _cosine(sequel, _wordings(option, rarity)[-1]) if option.outline is not earlier.outline else 0
        may_amend = max(likeness, to_sequel) >= _SAME_SUBJECT_IF_IT_SAYS_SO or in_a_line >= _SAME_SUBJECT_IN_A_LINE
        if may_amend and age_of(option) > age_of(earlier):
            items = catalog.with_ids(option.part.ids if option.part else [option.id])
            typed = [item.text for item in items if isinstance(item, Note) or item.role == "user"]
            says_so = any(AMENDMENT.matches(text[:_TYPED_CHARACTERS]) for text in typed)
            if (says_so or likeness >= _SAME_SUBJECT) and len(current(catalog, items)) == len(items):
                found.append(LaterWord(says_so, age_of(option), option))
    return max(found, key=lambda each: (each.says_so, each.age), default=None)


def goes_on_from(earlier: Option, option: Option, rarity: Rarity) -> bool:
    """Whether it is the very next exchange, on the same subject. A first answer is often not what was settled."""
    parts = pairwise(option.outline.parts if option.outline else ())
    is_next = any(part is earlier.part and after is option.part for part, after in parts)
    return is_next and bool(_wording_of_sequel(earlier, rarity))


def age_of(option: Option) -> tuple[float, float]:
    """What was imported without dates has only its order."""
    return option.time, option.match.key if option.match else math.inf


def _options_at(catalog: Catalog, cue: Cue, earlier: Option, hits: list[Candidate]) -> list[Option]:
    spoken = [hit for hit in hits if hit.place and not hit.is_commentary]
    known = [*filter(None, [earlier.outline]), *cue.shelf.outlines]
    outlines = with_older_sessions(catalog, known, spoken, _OLDER_SESSIONS_TRIED)
    notes = [hit for hit in hits if hit.is_note and hit.kind not in ("thread", "document", CARD)]
    options = [Option(note.id, note.time, match=note) for note in notes]
    for hit in spoken:
        outline = next((outline for outline in outlines if hit.id in outline.part_of), None)
        if outline and (part := outline.part_of[hit.id]).ids and not cue.holds(outline, part):
            options += [] if part is earlier.part or part.exchange.is_chore else [option_of(outline, part, {}, hit)]
    return list({option.id: option for option in options}.values())


def _wordings(option: Option, rarity: Rarity) -> list[Weights]:
    """An exchange's typed words are also held alone, or a wordy reply would drown a short statement."""
    if option.part:
        return [rarity.weighed(bag.counts) for bag in (option.part.typed, option.part.words)]
    return [rarity.weighed(Counter(set(option.match.terms if option.match else ())))]


def _wording_of_sequel(option: Option, rarity: Rarity) -> Weights:
    """That of the next exchange, if it keeps to the subject."""
    parts = pairwise(option.outline.parts if option.outline else ())
    sequel = next((rarity.weighed(after.words.counts) for part, after in parts if part is option.part), {})
    return sequel if _cosine(_wordings(option, rarity)[-1], sequel) >= _SAME_DISCUSSION else {}


def _cosine(ours: Weights, theirs: Weights) -> float:
    shared = sum(ours[term] * theirs[term] for term in ours.keys() & theirs.keys())
    return shared and shared / math.hypot(*ours.values()) / math.hypot(*theirs.values())

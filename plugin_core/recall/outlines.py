"""Outlines: what a project's sessions were about, kept in memory so that a prompt can be held against them all."""

import math
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from posixpath import basename

from plugin_core.language.pointers import REFERENCES
from plugin_core.language.specificity import is_chore, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.recall.exchanges import Exchange, exchanges_of
from plugin_core.search.candidates import Candidate
from plugin_core.store import stretches
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import standings
from plugin_core.store.stretches import Stamp, Stretch

_MOST_SESSIONS, _MOST_MESSAGES = 100, 10_000
_IMAGINED_SESSIONS = 10
"""Added to every project, or in one of three sessions a word that two of them share would count as common."""
_CHARACTERS_WITH_REFERENCES = 2_000

Weights = dict[str, float]


@dataclass(eq=False)
class Bag:
    """Terms or paths, each with how often it occurs."""

    counts: Counter[str]
    length: tuple[int, float] = (-1, 0.0)
    """That of its vector, and the `Rarity.scale` at which it was worked out."""


@dataclass
class Rarity:
    """How few of the project's sessions use a term or touch a file. In one repository, most words are in most."""

    sessions: int = 0
    holding: Counter[str] = field(default_factory=Counter)

    def of(self, term: str) -> float:
        """1 for what is specific and occurs nowhere else, and near 0 for what is everywhere."""
        total = self.sessions + _IMAGINED_SESSIONS
        return weight_of(term) * math.log(total / min(self.holding.get(term, 0) + 1, total)) / math.log(total)

    @property
    def scale(self) -> int:
        """Changes when the number of sessions has, by a tenth."""
        return round(10 * math.log1p(self.sessions))

    def weighed(self, counts: Mapping[str, int]) -> Weights:
        return {term: (1 + math.log(count)) * self.of(term) for term, count in counts.items()}

    def probe(self, counts: Mapping[str, int], most: int) -> Weights:
        """The weightiest terms, made ready for `cosine`."""
        kept = sorted(self.weighed(counts).items(), key=lambda pair: (-pair[1], pair[0]))[:most]
        length = math.hypot(*(weight for _, weight in kept)) or 1.0
        return {term: weight * self.of(term) / length for term, weight in kept}

    def cosine(self, probe: Weights, bag: Bag) -> float:
        if not (shared := probe.keys() & bag.counts.keys()):
            return 0.0
        if bag.length[0] != self.scale:
            bag.length = self.scale, math.hypot(*self.weighed(bag.counts).values()) or 1.0
        return sum(probe[term] * (1 + math.log(bag.counts[term])) for term in shared) / bag.length[1]

    def count(self, bag: Bag, change: int) -> None:
        self.sessions += change
        (self.holding.update if change > 0 else self.holding.subtract)(bag.counts.keys())


@dataclass(frozen=True, eq=False)
class Part:
    """One exchange of an outline."""

    exchange: Exchange
    words: Bag
    typed: Bag
    """The person's share of them."""

    @cached_property
    def id(self) -> str:
        return self.exchange.opens_at.id

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(message.id for message in (*self.exchange.prompts, *self.exchange.replies))

    @cached_property
    def references(self) -> set[str]:
        said = (*self.exchange.prompts, *self.exchange.replies)
        return set().union(*(REFERENCES.matches(each.text[:_CHARACTERS_WITH_REFERENCES]) for each in said))


@dataclass(frozen=True, eq=False)
class Outline:
    host: str
    session: str
    parts: list[Part]
    words: Bag
    files: Bag
    """Those that it read or edited."""
    branches: frozenset[str]
    time: float

    @cached_property
    def part_of(self) -> dict[str, Part]:
        """By the id of any of its messages."""
        return {message.id: part for part in self.parts for message in part.exchange.messages}


@dataclass(frozen=True)
class Shelf:
    """A project's latest sessions, newest first. Older ones are found by search, and outlined on the spot."""

    outlines: list[Outline] = field(default_factory=list)
    words: Rarity = field(default_factory=Rarity)
    files: Rarity = field(default_factory=Rarity)


def shelf_of(catalog: Catalog, projects: tuple[str, ...]) -> Shelf:
    return _keeper(catalog, projects).up_to_date()


def with_older_sessions(catalog: Catalog, known: list[Outline], hits: list[Candidate], most: int) -> list[Outline]:
    """The known outlines, and one around each of the first hits that lie outside them."""
    outlines = list(known)
    for hit in hits:
        if len(outlines) - len(known) < most and not any(hit.id in outline.part_of for outline in outlines):
            outlines += filter(None, [_outline(catalog, stretches.around(catalog, hit.id))])
    return outlines


class _Keeper:
    """Reads again only the sessions that have changed."""

    def __init__(self, catalog: Catalog, projects: tuple[str, ...]) -> None:
        self._catalog, self._projects = catalog, projects
        self._outlines: dict[Stamp, Outline | None] = {}
        self._shelf = Shelf()
        self._lock = threading.Lock()

    def up_to_date(self) -> Shelf:
        with self._lock:
            latest = stretches.latest_sessions(self._catalog, self._projects, _MOST_SESSIONS)
            sizes = accumulate(stamp.size for stamp in latest)
            stamps = [stamp for stamp, size in zip(latest, sizes, strict=True) if size <= _MOST_MESSAGES]
            for stamp in self._outlines.keys() - stamps:
                self._count(self._outlines.pop(stamp), -1)
            for stamp in set(stamps) - self._outlines.keys():
                self._outlines[stamp] = _outline(self._catalog, stretches.ends_of(self._catalog, stamp))
                self._count(self._outlines[stamp], 1)
            outlines = [outline for stamp in stamps if (outline := self._outlines[stamp])]
            return Shelf(outlines, self._shelf.words, self._shelf.files)

    def _count(self, outline: Outline | None, change: int) -> None:
        if outline:
            self._shelf.words.count(outline.words, change)
            self._shelf.files.count(outline.files, change)


_keeper = lru_cache(maxsize=16)(_Keeper)


def _outline(catalog: Catalog, stretch: Stretch) -> Outline | None:
    messages = stretch.messages
    if any(message.role == "undone" for message in messages):
        standing = standings(catalog, messages)
        messages = [message for message in messages if standing[message.id].status != "undone"]
    parts = [_part(exchange, stretch.terms) for exchange in exchanges_of(messages)]
    if not parts:
        return None
    words: Counter[str] = Counter()
    for part in parts:
        words.update(part.words.counts)
    files = Counter({message.text for message in messages if message.role in ("read", "edit")})
    last, branches = messages[-1], frozenset(message.branch for message in messages)
    return Outline(last.host, last.session, parts, Bag(words), Bag(files), branches, last.time)


def _part(exchange: Exchange, terms: Mapping[str, list[str]]) -> Part:
    """The words of a chore say nothing of what the work was about, though the answer to it may."""
    typed = _counted(terms.get(prompt.id, ()) for prompt in exchange.prompts if not is_chore(prompt.text))
    answered = _counted(terms.get(reply.id, ()) for reply in exchange.replies)
    files = _counted([terms_of(" ".join(map(basename, exchange.edited)))])
    return Part(exchange, Bag(typed + answered + files), Bag(typed))


def _counted(texts: Iterable[Iterable[str]]) -> Counter[str]:
    """How many of the texts hold each term."""
    return Counter(sys.intern(term) for terms in texts for term in set(terms))

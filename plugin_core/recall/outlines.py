"""Outlines: what a project's sessions were about, kept in memory so that a prompt can be held against them all."""

import math
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from operator import mul
from posixpath import basename
from typing import Any

from plugin_core.exchanges import Exchange, exchanges_of
from plugin_core.language.pointers import REFERENCES
from plugin_core.language.specificity import is_chore, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.search.candidates import Candidate
from plugin_core.store import stretches
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import standings
from plugin_core.store.stretches import Stamp

_MOST_SESSIONS, _MOST_MESSAGES = 100, 10_000
_IMAGINED_SESSIONS = 10
"""Added to every project, or in one of three sessions a word that two of them share would count as common."""
_CHARACTERS_WITH_REFERENCES = 2_000
_OLDER_KEPT = 32
_MOST_REMEMBERED = 50_000

Weights = dict[str, float]


class _Memo(dict[Any, float]):
    """A function's results so far. A prompt weighs thousands of terms, and a look-up is much quicker than a call."""

    def __init__(self, function: Callable[[Any], float]) -> None:
        self._function = function

    def __missing__(self, key: object) -> float:
        value = self[key] = self._function(key)
        return value


_damped = _Memo(lambda count: 1 + math.log(count)).__getitem__
"""A term's second occurrence says less than its first."""


@dataclass(eq=False)
class Bag:
    """Terms or paths, each with how often it occurs."""

    counts: Counter[str]
    length: tuple[int, float] = (-1, 0.0)
    """That of its vector, and the `Rarity.scale` at which it was worked out."""


class Rarity:
    """How few of the project's sessions use a term or touch a file. In one repository, most words are in most."""

    def __init__(self, sessions: int = 0, holding: Counter[str] | None = None) -> None:
        self.sessions, self.holding = sessions, holding or Counter()
        self._known = _Memo(self._work_out)
        self.of: Callable[[str], float] = self._known.__getitem__
        """1 for what is specific and occurs nowhere else, and near 0 for what is everywhere."""

    @property
    def scale(self) -> int:
        """Changes when the number of sessions has, by a tenth."""
        return round(10 * math.log1p(self.sessions))

    def _work_out(self, term: str) -> float:
        total = self.sessions + _IMAGINED_SESSIONS
        return weight_of(term) * math.log(total / min(self.holding.get(term, 0) + 1, total)) / math.log(total)

    def weighed(self, counts: Mapping[str, int]) -> Weights:
        return dict(zip(counts, map(mul, map(_damped, counts.values()), map(self.of, counts)), strict=True))

    def probe(self, counts: Mapping[str, int], most: int) -> Weights:
        """The weightiest terms, made ready for `cosine`."""
        kept = sorted(self.weighed(counts).items(), key=lambda pair: (-pair[1], pair[0]))[:most]
        length = math.hypot(*(weight for _, weight in kept)) or 1.0
        return {term: weight * self.of(term) / length for term, weight in kept}

    def cosine(self, probe: Weights, bag: Bag) -> float:
        if not (shared := probe.keys() & bag.counts.keys()):
            return 0.0
        counts = map(bag.counts.__getitem__, shared)
        return math.fsum(map(mul, map(probe.__getitem__, shared), map(_damped, counts))) / self.length_of(bag)

    def length_of(self, bag: Bag) -> float:
        if bag.length[0] != (scale := self.scale):
            bag.length = scale, math.hypot(*self.weighed(bag.counts).values()) or 1.0
        return bag.length[1]

    def exchange(self, gone: list[Bag], new: list[Bag]) -> None:
        """Count some sessions in place of others."""
        for bag in gone:
            self.holding.subtract(bag.counts.keys())
        for bag in new:
            self.holding.update(bag.counts.keys())
        self.sessions += len(new) - len(gone)
        if len(new) != len(gone) or len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        for term in chain.from_iterable(bag.counts for bag in gone + new) if self._known else ():
            self._known.pop(term, None)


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

    def names_any(self, references: set[str]) -> bool:
        said = (each.text[:_CHARACTERS_WITH_REFERENCES] for each in (*self.exchange.prompts, *self.exchange.replies))
        return any(each in text and each in REFERENCES.matches(text) for text in said for each in references)


@dataclass(frozen=True, eq=False)
class Outline:
    key: int | None
    """The catalog's, of the session."""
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
    return SHELVES.keeper(catalog, projects).up_to_date()


def get_ready(catalog: Catalog, projects: tuple[str, ...], give_way: Callable[[], None]) -> None:
    """Work out ahead of a prompt what it would otherwise wait for."""
    give_way()
    for outline in (shelf := shelf_of(catalog, projects)).outlines:
        give_way()
        shelf.files.length_of(outline.files)
        for bag in (outline.words, *(part.words for part in outline.parts)):
            shelf.words.length_of(bag)


def with_older_sessions(catalog: Catalog, known: list[Outline], hits: list[Candidate], most: int) -> list[Outline]:
    """The known outlines, and one around each of the first hits that lie outside them."""
    outlines, (_, removals) = list(known), catalog.revision()
    by_session = defaultdict(list)
    for outline in known:
        by_session[outline.key].append(outline)
    for hit in hits:
        if len(outlines) - len(known) >= most:
            break
        if any(hit.id in outline.part_of for outline in by_session[hit.session]):
            continue
        if older := _older_outline(catalog, tuple(stretches.around(catalog, hit.id)), hit.session, removals):
            outlines.append(older)
            by_session[hit.session].append(older)
    return outlines


@lru_cache(maxsize=_OLDER_KEPT)
def _older_outline(catalog: Catalog, keys: tuple[int, ...], session: int | None, removals: int) -> Outline | None:
    """A session's prompts keep finding the same ones. After a removal, the same keys may stand for other messages."""
    return _outline(catalog, session, keys)


class _Keeper:
    """Reads again only the sessions that have changed."""

    def __init__(self, catalog: Catalog, projects: tuple[str, ...]) -> None:
        self._catalog, self._projects = catalog, projects
        self._outlines: dict[Stamp, Outline | None] = {}
        self._shelf = Shelf()
        self._revision = (0, 0)
        self.messages = 1
        self._lock = threading.Lock()

    def up_to_date(self) -> Shelf:
        with self._lock:
            if (revision := self._catalog.revision()) != self._revision:
                self._shelf, self._revision = self._read_changes(), revision
            return self._shelf

    def _read_changes(self) -> Shelf:
        catalog, words, files = self._catalog, self._shelf.words, self._shelf.files
        latest = stretches.latest_sessions(catalog, self._projects, _MOST_SESSIONS)
        sizes = accumulate(stamp.size for stamp in latest)
        stamps = [stamp for stamp, size in zip(latest, sizes, strict=True) if size <= _MOST_MESSAGES]
        self.messages = 1 + sum(stamp.size for stamp in stamps)
        changed = [stamp for stamp in stamps if stamp not in self._outlines]
        read = {stamp: _outline(catalog, stamp.key, stretches.ends_of(catalog, stamp)) for stamp in changed}
        gone = list(filter(None, map(self._outlines.pop, self._outlines.keys() - stamps)))
        new = list(filter(None, read.values()))
        self._outlines |= read
        words.exchange([each.words for each in gone], [each.words for each in new])
        files.exchange([each.files for each in gone], [each.files for each in new])
        return Shelf([outline for stamp in stamps if (outline := self._outlines[stamp])], words, files)


class _Shelves:
    """Those of the projects that were asked about last."""

    def __init__(self) -> None:
        self.most_messages = 3 * _MOST_MESSAGES
        """Each takes about 3 KB."""
        self._keepers: dict[tuple[Catalog, tuple[str, ...]], _Keeper] = {}
        self._lock = threading.Lock()

    def keeper(self, catalog: Catalog, projects: tuple[str, ...]) -> _Keeper:
        with self._lock:
            keeper = self._keepers.pop((catalog, projects), None) or _Keeper(catalog, projects)
            while sum(each.messages for each in self._keepers.values()) > self.most_messages - _MOST_MESSAGES:
                del self._keepers[next(iter(self._keepers))]
            self._keepers[catalog, projects] = keeper
            return keeper


SHELVES = _Shelves()


def _outline(catalog: Catalog, session: int | None, keys: Sequence[int]) -> Outline | None:
    stretch = stretches.read(catalog, keys)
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
    return Outline(session, last.host, last.session, parts, Bag(words), Bag(files), branches, last.time)


def _part(exchange: Exchange, terms: Mapping[str, list[str]]) -> Part:
    """The words of a chore say nothing of what the work was about, though the answer to it may."""
    typed = [terms.get(prompt.id, ()) for prompt in exchange.prompts if not is_chore(prompt.text)]
    answered = [terms.get(reply.id, ()) for reply in exchange.replies]
    files = terms_of(" ".join(map(basename, exchange.edited)))
    return Part(exchange, Bag(_counted([*typed, *answered, files])), Bag(_counted(typed)))


def _counted(texts: Iterable[Iterable[str]]) -> Counter[str]:
    """How many of the texts hold each term."""
    return Counter(map(sys.intern, chain.from_iterable(map(dict.fromkeys, texts))))

"""The stretch of a conversation that is about one subject, and later conversations that take the subject up again."""

import math
from collections import defaultdict
from dataclasses import dataclass

from plugin_core.language.phrases import AMENDMENT, OBJECTION
from plugin_core.language.specificity import weight_of
from plugin_core.records import Message
from plugin_core.search.candidates import Candidate
from plugin_core.store import chunks
from plugin_core.store.catalog import ALL_CHUNKS, Catalog

_CHUNKS_BEFORE, _CHUNKS_AFTER = 16, 40
_ON_TOPIC = 0.22
"""The share of a message's rarity that must lie in terms which the discussion has used so far."""
_DIGRESSION = 4
"""After this many messages in a row on something else, the subject is closed."""
_SAME_SUBJECT, _SAME_SUBJECT_IF_IT_SAYS_SO = 0.5, 0.3


@dataclass(frozen=True)
class Said:
    message: Message
    rarity: dict[str, float]
    """Of each of its terms."""

    @property
    def objects(self) -> bool:
        return self.message.role == "user" and bool(OBJECTION.matches(self.message.text))


@dataclass(frozen=True)
class Discussion:
    anchor: Candidate
    said: list[Said]
    topic: dict[str, float]
    """Its terms. Those of the prompt and the anchor weigh most."""

    def takes_up(self, earlier: "Discussion") -> bool:
        ours, theirs = self.vocabulary(), earlier.vocabulary()
        shared = sum(rarity for term, rarity in ours.items() if term in theirs)
        says_so = any(AMENDMENT.matches(turn.message.text) for turn in self.said)
        needed = _SAME_SUBJECT_IF_IT_SAYS_SO if says_so else _SAME_SUBJECT
        return len(ours.keys() & theirs.keys()) > 2 and shared >= needed * min(sum(ours.values()), sum(theirs.values()))

    def vocabulary(self) -> dict[str, float]:
        """Its specific terms. Squaring lets the rare ones decide."""
        return {term: rarity**2 for turn in self.said for term, rarity in turn.rarity.items() if weight_of(term) > 0.25}


def discussion_at(catalog: Catalog, anchor: Candidate, asked: dict[str, float]) -> Discussion:
    nearby = _conversation_around(catalog, anchor.place or 0)
    at = next((number for number, each in enumerate(nearby) if each.message.id == anchor.id), None)
    if at is None:  # Forgotten a moment ago.
        return Discussion(anchor, [], {})
    prompts = [number for number in range(at, -1, -1) if nearby[number].message.role == "user"] or [at]
    start = prompts[0]
    topic = {term: rarity for each in nearby[start : at + 1] for term, rarity in each.rarity.items()} | asked

    for earlier in prompts[1:]:
        exchange = nearby[earlier:start]
        if not (_answers(nearby[start], exchange[-1]) or any(_is_about(turn, topic, asked) for turn in exchange)):
            break
        start, topic = earlier, _widened(topic, exchange)

    said, strayed = nearby[start : at + 1], 0
    for before, each in zip(nearby[at:], nearby[at + 1 :], strict=False):
        if (not strayed and _answers(each, before)) or _is_about(each, topic, asked):
            said.append(each)
            topic, strayed = _widened(topic, [each]), 0
        elif (strayed := strayed + 1) >= _DIGRESSION:
            break
    return Discussion(anchor, said, topic)


def _conversation_around(catalog: Catalog, place: int) -> list[Said]:
    held: dict[str, set[str]] = defaultdict(set)
    for id, text in chunks.terms_between(catalog, place - _CHUNKS_BEFORE, place + _CHUNKS_AFTER):
        held[id].update(text.split())
    counts = chunks.frequencies(catalog, [ALL_CHUNKS, *set().union(*held.values())])
    messages = {item.id: item for item in catalog.with_ids(held) if isinstance(item, Message)}
    total = counts.get(ALL_CHUNKS, 0) + 50
    return [
        Said(messages[id], {term: math.log(total / counts.get(term, 1)) for term in terms})
        for id, terms in held.items()
        if id in messages
    ]


def _is_about(said: Said, topic: dict[str, float], asked: dict[str, float]) -> bool:
    if sum(weight_of(term) for term in asked.keys() & said.rarity.keys()) >= 4:
        return True
    shared = sum(rarity for term, rarity in said.rarity.items() if term in topic)
    return len(said.rarity) > 2 and shared >= _ON_TOPIC * sum(said.rarity.values())


def _answers(said: Said, before: Said) -> bool:
    """It belongs with the message before it, whatever words it uses."""
    return said.message.role != "user" or said.objects or "?" in before.message.text[-200:]


def _widened(topic: dict[str, float], more: list[Said]) -> dict[str, float]:
    return {term: rarity / 2 for turn in more for term, rarity in turn.rarity.items()} | topic

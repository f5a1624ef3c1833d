"""From one matching message to what came of it: the question, the user's corrections, and the last word on it."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass

from plugin_core.catalog import ALL_CHUNKS, IN_LIST, Catalog
from plugin_core.lifecycle.envelope import label
from plugin_core.lifecycle.sections import Line
from plugin_core.records import Message
from plugin_core.search.candidates import Candidate, Terms
from plugin_core.search.terms import terms_of
from plugin_core.text import clip, one_line

_CHUNKS_BEFORE, _CHUNKS_AFTER = 6, 48
_ON_TOPIC = 0.22
"""The share of a message's rarity that must be in terms that the conversation has used on the subject so far."""
_DIGRESSION = 4
"""After this many messages in a row on something else, the subject is closed."""
_SHORTEST_QUOTE = 90

_CORRECTION = re.compile(
    r"^\W*(?:no|nope|not|neither|actually|wait|but|wrong|close|almost|careful|correction)\b"
    r"|\b(?:instead|never|always|must|do not|don['’]t|not|has to|rather|only|exactly)\b",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(
    r"\b(?:final|recap|summary|settled|decided|rule|policy|fixed|root cause|caused by|the fix)\b", re.IGNORECASE
)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")


@dataclass(frozen=True)
class _Said:
    message: Message
    rarity: dict[str, float]
    """Of each of its terms."""


def excerpt(catalog: Catalog, anchor: Candidate, terms: Terms, limit: int, hidden: set[str]) -> Line:
    """`hidden` are the ids that must not be quoted."""
    nearby = _conversation_around(catalog, anchor)
    replaced = catalog.successors(each.message.id for each in nearby)
    thread, topic = _thread(nearby, anchor.id, terms)
    thread = [each for each in thread if each.message.id not in hidden and each.message.id not in replaced]
    if not thread:
        return Line("")
    heading = label(next((each.message for each in thread if each.message.id == anchor.id), thread[0].message))

    quotes: dict[str, str] = {}
    room = limit - len(heading)
    for said, share in _by_importance(thread, anchor.id):
        who = said.message.speaker or said.message.role
        allowed = min(max(int(limit * share), _SHORTEST_QUOTE), room - len(who) - 3)
        if said.message.id not in quotes and allowed >= min(_SHORTEST_QUOTE, len(said.message.text)):
            quotes[said.message.id] = f"{one_line(who)}: {essence(said.message.text, topic, allowed)}"
            room -= len(quotes[said.message.id]) + 1
    lines = [quotes[each.message.id] for each in thread if each.message.id in quotes]
    return Line("\n".join([heading, *lines]), tuple(each.message.id for each in thread))


def essence(text: str, topic: dict[str, float], limit: int) -> str:
    """The text on one line, or if that is too long, the sentences that say most about the topic."""
    if len(whole := one_line(text[: limit * 8])) <= limit and len(text) <= limit * 8:
        return whole
    text = text if len(text) < 8_000 else f"{text[:4_000]}\n{text[-4_000:]}"
    prose = _CODE_BLOCK.sub("\n", text)
    sentences = list(
        dict.fromkeys(filter(None, map(one_line, _SENTENCE_END.split(prose if len(prose) > 80 else text))))
    )

    def worth(sentence: str) -> float:
        on_topic = sum(topic.get(term, 0.0) for term in set(terms_of(sentence)))
        decisive = bool(_CORRECTION.search(sentence)) + bool(_CONCLUSION.search(sentence))
        return on_topic * (1 + 0.4 * decisive) / math.sqrt(len(sentence) + 40)

    ranked = sorted(sentences, key=worth, reverse=True)
    if not ranked or len(ranked[0]) > limit - 4:
        return clip(ranked[0] if ranked else whole, limit)
    kept, room = set(), limit
    for sentence in ranked:
        if len(sentence) + 3 <= room:
            kept.add(sentence)
            room -= len(sentence) + 3
    return re.sub(r"(?:… )+…", "…", " ".join(each if each in kept else "…" for each in sentences)).strip("… ")


def _conversation_around(catalog: Catalog, anchor: Candidate) -> list[_Said]:
    place = anchor.place or 0
    sql = "SELECT id, terms FROM chunks JOIN items ON items.key = item WHERE place BETWEEN ? AND ? ORDER BY place"
    held: dict[str, set[str]] = defaultdict(set)
    for id, text in catalog.db.rows(sql, place - _CHUNKS_BEFORE, place + _CHUNKS_AFTER):
        held[id].update(text.split())
    listed = json.dumps([ALL_CHUNKS, *set().union(*held.values())])
    counts = dict(catalog.db.rows(f"SELECT term, chunks FROM terms WHERE term {IN_LIST}", listed))
    total = counts.get(ALL_CHUNKS, 0) + 10
    return [
        _Said(message, {term: math.log(total / counts.get(term, 1)) for term in held[message.id]})
        for message in catalog.messages(f"id {IN_LIST} ORDER BY key", json.dumps(list(held)))
    ]


def _thread(nearby: list[_Said], anchor_id: str, terms: Terms) -> tuple[list[_Said], dict[str, float]]:
    """The messages on the anchor's subject, from the prompt that raised it, and the terms of that subject."""
    at = next((number for number, each in enumerate(nearby) if each.message.id == anchor_id), None)
    if at is None:
        return [], {}
    start = next((number for number in range(at, -1, -1) if nearby[number].message.role == "user"), at)
    thread = nearby[start : at + 1]
    topic = {term: rarity for each in thread for term, rarity in each.rarity.items()} | terms.rarity
    strayed = 0
    for before, said in zip(nearby[at:], nearby[at + 1 :], strict=False):
        shared = sum(rarity for term, rarity in said.rarity.items() if term in topic)
        follows = not strayed and _answers(said.message, before.message)
        if follows or (len(said.rarity) > 2 and shared >= _ON_TOPIC * sum(said.rarity.values())):
            thread.append(said)
            topic = {term: rarity / 2 for term, rarity in said.rarity.items()} | topic
            strayed = 0
        elif (strayed := strayed + 1) >= _DIGRESSION:
            break
    return thread, topic


def _answers(message: Message, before: Message) -> bool:
    """It belongs with the message before it, whatever words it uses."""
    if message.role != "user":
        return True
    return "?" in before.text[-200:] or bool(_CORRECTION.match(message.text))


def _by_importance(thread: list[_Said], anchor_id: str) -> list[tuple[_Said, float]]:
    """Each message that deserves quoting, with the most that it may take of the room."""
    prompts = [each for each in thread if each.message.role == "user"]
    replies = [each for each in thread if each.message.role != "user"]
    corrections = [each for each in prompts[1:] if _CORRECTION.search(each.message.text)]
    # What the agent said before the user's last correction is what the user corrected.
    settled = [each for each in replies if not corrections or thread.index(each) > thread.index(corrections[-1])]
    everything = {term for each in thread for term in each.rarity}

    def completeness(said: _Said) -> float:
        covered = sum(said.rarity.values()) ** 0.5 if everything else 0.0
        return covered * (1.5 if _CONCLUSION.search(said.message.text) else 1) * (1 + thread.index(said) / len(thread))

    outcome = [max(settled or replies, key=completeness)] if replies else []
    anchor = [each for each in thread if each.message.id == anchor_id and (each in prompts or each in settled)]
    return [
        *((each, 0.45) for each in outcome),
        *((each, 0.3) for each in corrections[-1:]),
        *((each, 0.15 if len(thread) > 3 else 0.45) for each in prompts[:1]),
        *((each, 0.25) for each in (*anchor, *reversed(corrections), *reversed(prompts), *reversed(settled))),
    ]

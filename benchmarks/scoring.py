"""Scoring what a replay was given against the labels. docs/benchmarks.md defines the figures."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.harness import Row
from benchmarks.histories import prompt_in, session_id, text_of
from plugin_core.envelope import ASK_TO_SAVE
from plugin_core.util.text import one_line

_ID = re.compile(r"\b[mn][a-z2-7]{12}\b")
_SHINGLE_WORDS, _SHINGLES_IN_A_QUOTE = 6, 3
_SESSIONS_UNTIL_OLD = 5
_TO_THE_SECOND = len("2026-01-01T00:00:00")
_IN_A_TURN = ("tool", "end")
_SHARES = {
    "Spoke": ("spoke", "prompt"),
    "Wrong": ("wrong", "prompt"),
    "Precision": ("related", "items"),
    "Met": ("met", "needs"),
    "Met by the brief": ("met by the brief", "needs"),
    "Old needs met": ("old needs met", "old needs"),
    "Characters a prompt": ("prompt characters", "prompt"),
    "Tool-time characters a prompt": ("tool characters", "prompt"),
    "Characters a brief": ("start characters", "sessions"),
    "Tool-time injections a session": ("tool", "sessions"),
    "Rules learned": ("learned", "rules"),
    "Rules in force that are true": ("true", "rules in force"),
    "Known": ("known", "repeats"),
    "Raised": ("raised", "repeats"),
    "Stopped": ("stopped", "prompt"),
    "Agent asked to save a rule": ("asked to save", "prompt"),
    "Review's tokens a prompt": ("tokens", "prompt"),
}

Shingle = tuple[str, ...]


class Given(NamedTuple):
    moment: str
    session: str
    exchange: int
    text: str
    asked: str
    stops: bool = False


@dataclass(frozen=True)
class Stored:
    """What was in memory at the end."""

    behind: dict[str, list[tuple[str, str]]]
    """For each id, the session's id and the time of every message that it is or was made from."""
    notes: dict[str, Row]
    in_force: list[str]
    """The ids of the rules."""
    taught: dict[str, str] = field(default_factory=dict)
    """For each rule that was saved from the labels, the exchange that first said it."""

    @property
    def preferences(self) -> list[str]:
        """With candidates, and rules that were replaced."""
        return [id for id, note in self.notes.items() if note["kind"] == "preference"]


class Scorer:
    """For one person. An exchange is named as in the labels: `NAME.4` is the fourth of that session."""

    def __init__(self, sessions: list[Row], labels: Row) -> None:
        self.labels = labels
        self._names = {session_id(session["session"]): session["session"] for session in sessions}
        self._starts: dict[str, list[str]] = defaultdict(list)
        shingles: dict[str, set[Shingle]] = defaultdict(set)
        holders: dict[Shingle, set[str]] = defaultdict(set)
        for name, row in ((session["session"], row) for session in sessions for row in session["rows"]):
            if prompt_in(row):
                self._starts[name].append(row["timestamp"][:_TO_THE_SECOND])
            for shingle in () if row.get("isCompactSummary") else _shingles(text_of(row)):
                shingles[f"{name}.{len(self._starts[name])}"].add(shingle)
                holders[shingle].add(name)
        order = list(self._names.values()).index
        self.old_needs = {
            need["at"]
            for need in labels["needs"]
            if order(session_of(need["at"])) - max(order(session_of(each)) for each in need["from"])
            > _SESSIONS_UNTIL_OLD
        }
        self._wanted = []
        for need in labels["needs"]:  # Words that an unrelated session also has would prove nothing.
            fitting = {session_of(need["at"]), *labels["related"][session_of(need["at"])]}
            words = set().union(*(shingles[exchange] for exchange in need["from"]))
            self._wanted.append((need, {shingle for shingle in words if holders[shingle] <= fitting}))

    def exchange_at(self, session: str, time: str) -> str:
        """`session` is the id that holdover knows."""
        name = self._names.get(session, "")
        return f"{name}.{bisect_right(self._starts[name], time[:_TO_THE_SECOND])}"

    def tally(self, given: list[Given], stored: Stored) -> Counter[str]:
        def exchanges(id: str) -> set[str]:
            said = {self.exchange_at(*message) for message in stored.behind.get(id, [])}
            return said | ({stored.taught[id]} if id in stored.taught else set())

        tally = Counter(sessions=len(self._names), needs=len(self._wanted), rules=len(self.labels["rules"]))
        preferences = stored.preferences
        for each in given:
            ids = set(_ID.findall(each.text)).difference(preferences)
            tally["asked to save"] += ASK_TO_SAVE in each.text
            sources = [set(map(session_of, exchanges(id))) for id in ids]
            others = [sessions for sessions in sources if sessions and each.session not in sessions]
            related = sum(not sessions.isdisjoint(self.labels["related"][each.session]) for sessions in others)
            tally[each.moment] += 1
            if others or not any(sources):  # What a session is given of its own past is not scored.
                tally[f"{each.moment} characters"] += len(each.text)
            if each.moment == "prompt" and others:
                tally.update(spoke=1, items=len(others), related=related, wrong=int(related < len(others)))
        for need, wanted in self._wanted:
            citing = [id for id in stored.notes if id not in preferences and not exchanges(id).isdisjoint(need["from"])]
            name, _, number = need["at"].partition(".")
            own = [each for each in given if each.session == name and each.exchange <= int(number)]
            contexts = (
                _context_at(need["at"], own),
                (each.text for each in own if each.moment == "start"),
                (each.text for each in own),
            )
            met, by_brief, in_turn = (
                _meets("\n".join(texts), wanted, [stored.notes[id] for id in citing]) for texts in contexts
            )
            is_old = need["at"] in self.old_needs
            tally.update(
                {"met": met, "met by the brief": by_brief, "old needs": is_old, "old needs met": is_old and in_turn}
            )

        stated = {exchange for rule in self.labels["rules"] for exchange in rule["said_at"]}
        tally["rules in force"] = len(stored.in_force)
        tally["true"] = sum(bool(exchanges(id) & stated) for id in stored.in_force)
        for rule in self.labels["rules"]:
            its_notes = {id for id in preferences if not exchanges(id).isdisjoint(rule["said_at"])}
            tally["learned"] += not its_notes.isdisjoint(stored.in_force)
            for repeat in (at for at in rule["said_at"] if session_of(at) != session_of(rule["said_at"][0])):
                context = "\n".join(_context_at(repeat, given))
                tally.update(repeats=1, known=int(not its_notes.isdisjoint(_ID.findall(context))))
                raised = "\n".join(_context_at(repeat, [each for each in given if each.moment in _IN_A_TURN]))
                tally["raised"] += not its_notes.isdisjoint(_ID.findall(raised))
        tally["stopped"] = len({(each.session, each.exchange) for each in given if each.stops})
        return tally


def figures(tally: Counter[str]) -> dict[str, float]:
    return {name: tally[part] / tally[whole] if tally[whole] else 0.0 for name, (part, whole) in _SHARES.items()}


def readable(given: list[Given]) -> str:
    shown = (each for each in given if each.text)
    return "".join(
        f"=== {each.session}.{each.exchange} {each.moment}: {each.asked[:500]!r}\n{each.text}\n\n" for each in shown
    )


def session_of(exchange: str) -> str:
    return exchange.partition(".")[0]


def _meets(context: str, wanted: set[Shingle], citing: list[Row]) -> bool:
    """A note counts only if it was given whole."""
    is_cited = any(one_line(note["text"]) in one_line(context) for note in citing)
    return is_cited or len(wanted & _shingles(context)) >= _SHINGLES_IN_A_QUOTE


def _context_at(exchange: str, given: list[Given]) -> Iterable[str]:
    """All that its session had been given once its prompt was answered."""
    name, number = session_of(exchange), int(exchange.partition(".")[2])
    return (
        each.text for each in given if each.session == name and each.exchange + (each.moment in _IN_A_TURN) <= number
    )


def _shingles(text: str) -> set[Shingle]:
    words = re.findall(
        r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.lower()
    )  # Chinese and Japanese count by the character.
    return set(zip(*(words[start:] for start in range(_SHINGLE_WORDS)), strict=False))

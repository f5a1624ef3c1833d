"""The recall log's decisions, as sentences for the person who wonders about them."""

from typing import TypedDict

from plugin_core.calls.call import Data
from plugin_core.language.commentary import says_nothing
from plugin_core.store.muted import MUTED
from plugin_core.store.recall_log import COVERED, INJECTED, NO_ROOM, UNSURE
from plugin_core.util.text import counted

_HELD_BACK = {
    MUTED: "you marked it as not useful",
    COVERED: "another item that was given says the same",
    NO_ROOM: "better matches took all the room",
    "far behind the best": "another item was a far better match",
    "shown before in this context": "this session had been given it already",
    "the agent has it already": "the agent knew it already, from this session or from its own memory",
    "the agent has a later word on it": "something later amends it, so alone it could mislead",
    "a note was made from it": "a note or a lesson stands in its place",
    "superseded": "a newer note has replaced it",
    "expired": "its end date has passed",
    "not yet valid": "it does not hold yet",
    "undone": "you took it back in its session",
}
_AFTER_A_TOOL = {
    "file": "The agent read this file, and was given a note that names it.",
    "look": "The agent's first reads and searches showed the subject, and it was given a lesson about that.",
    "failure": "A command failed with this error, and the agent was told how it was dealt with before.",
}
_WORTH_NAMING, _MOST_NAMED = 0.5, 3
"""In log-odds. Less than this moves the confidence by a few points only."""


class Part(TypedDict):
    name: str
    meaning: str
    adds: float


def decision_on(entry: Data, verdicts: list[Data], is_cleared: bool) -> str:
    """Why the prompt as a whole got what it did."""
    if is_cleared:
        return "The details were cleared when something was forgotten or the vault was rescanned."
    if entry["cue"] in _AFTER_A_TOOL:
        return _AFTER_A_TOOL[entry["cue"]]
    if not verdicts:
        if entry["characters"]:
            return "The prompt asked about earlier work, so the agent was given a recap of those sessions."
        if not entry["prompt"]:
            return "Nothing was given. Capture was off, so the prompt was not kept."
        if says_nothing(entry["prompt"]):
            return "Nothing was looked for, because the prompt only follows on from the turn before."
        return "Nothing was given, because nothing stored came near the prompt."
    if given := sum(verdict["outcome"] == INJECTED for verdict in verdicts):
        return f"The agent was given {counted(given, 'item')} that seemed likely to help."
    if blocked := next((verdict for verdict in verdicts if verdict["outcome"] != UNSURE), None):
        return f"Nothing was given. The best match was held back because {_held_back(blocked)}."
    return f"Nothing was given, because no match was likely enough to help{_how_sure(verdicts[0], 'the best was')}."


def reason_for(verdict: Data, parts: list[Part]) -> str:
    """Why one candidate was given or held back. `parts` is its evidence, strongest first."""
    telling = (str(part["meaning"]) for part in parts if part["adds"] >= _WORTH_NAMING)
    strongest = list(dict.fromkeys(telling))[:_MOST_NAMED]
    in_favour = f" In its favour: {'; '.join(strongest)}." if strongest else ""
    if verdict["outcome"] == UNSURE:
        return f"Held back as unlikely to help{_how_sure(verdict, 'it was')}.{in_favour}"
    if verdict["outcome"] != INJECTED:
        return f"Held back because {_held_back(verdict)}."
    if verdict.get("margin") is None:
        return "Given because it may amend another item that was given, or best answers a question about the past."
    return f"Given{_how_sure(verdict, 'it was')}.{in_favour}"


def _held_back(verdict: Data) -> str:
    """A note that is never injected has its reason in words already."""
    return _HELD_BACK.get(verdict["outcome"], str(verdict["outcome"]))


def _how_sure(verdict: Data, subject: str) -> str:
    if (confidence := verdict.get("confidence")) is None:
        return ""
    return f": {subject} rated {confidence:.0%}, and {confidence - verdict['margin']:.0%} is needed"

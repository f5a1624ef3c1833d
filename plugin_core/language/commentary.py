"""Telling what an agent found or concluded from its running commentary, and what a person asked from a mere reply."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from plugin_core.language.specificity import is_follow_up
from plugin_core.language.wording import phrase
from plugin_core.records import Message

_WORK = ("assistant", "command", "error", "read", "edit", "report")
TELLING_ROLES = ("user", *_WORK)
"""The next message in one of these roles tells whether the agent had finished its turn."""
_LONGEST_COMMENTARY = 600
_LONGEST_ANNOUNCEMENT = 250
_LONGEST_PLEASANTRY = 120

ANNOUNCEMENT = phrase(
    r"\A\W*(?:(?:now|next|first|then|and|so|also|finally|ok|okay|right|good|great|perfect|wait|actually|hmm)\W+)*"
    r"(?:let me\b(?! know)|let['’]s\b|let us\b|i['’]ll\b|i will\b|i['’]m going to\b|i(?: also| now)? need to\b"
    r"|(?:checking|running|looking|reading|searching|updating)\b.*(?::|\.\.\.|…)\s*\Z)",
    examples=["Now let me run the tests.", "I'll look at the config first.", "Running the linter:"],
    near_misses=["Let me know if that helps.", "Letters are sorted by locale.", "Running it twice drops a row."],
)
PLEASANTRY = phrase(
    r"\A\W*(?:(?:great|good|nice|perfect|cool|awesome|excellent|lovely|thanks?(?: you)?|thx|cheers|ok(?:ay)?|sure|done"
    r"|no (?:problem|worries)|(?:that|it|this) (?:works|worked|helps|did it)|looks? good|lgtm|sounds? good|got it"
    r"|understood|will do|noted|(?:glad|happy) (?:to help|it (?:works|helped))|you['’]re welcome|any ?time"
    r"|let me know\b[^.!?]*|a lot|very much|now|then)\W*)+\Z",
    examples=["No problem, that works.", "Great, glad to help.", "Thanks a lot!"],
    near_misses=["No, that works only on Linux.", "Done: the limit is now 500."],
)


def commentary_in(session: Sequence[Message]) -> set[str]:
    """The ids of what the agent said in passing, such as "Now let me run the tests"."""
    said = [message for message in session if message.role in TELLING_ROLES]
    return {
        message.id
        for message, following in zip_longest(said, said[1:])
        if message.role == "assistant" and is_commentary(message.text, bool(following and following.role in _WORK))
    }


def is_commentary(reply: str, is_interim: bool) -> bool:
    """`is_interim` says that the agent went on working after it. A long one is a finding or a plan all the same."""
    if len(reply) > _LONGEST_COMMENTARY:
        return False
    return is_interim or is_pleasantry(reply) or _only_announces(reply)


def is_pleasantry(text: str) -> bool:
    return len(text) <= _LONGEST_PLEASANTRY and bool(PLEASANTRY.matches(text))


def says_nothing(prompt: str) -> bool:
    """Such as "yes", "go on" or "no problem, that works"."""
    return is_pleasantry(prompt) or is_follow_up(prompt)


def _only_announces(reply: str) -> bool:
    """The last words of a turn that was cut off, or whose next step was refused."""
    reply = reply.strip()
    last = re.split(r"(?<=[.!?])\s+|\n", reply)[-1]
    looks_ahead = reply.endswith(":") or bool(ANNOUNCEMENT.matches(last) and re.search(r"(?i)\blet(?: me|['’]s)", last))
    return looks_ahead and len(reply) <= _LONGEST_ANNOUNCEMENT

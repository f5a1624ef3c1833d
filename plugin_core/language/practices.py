"""Steps that people keep asking for after an agent has called its work done.

Nobody says "always" about these. They ask again, so the repetition is the statement. Each is safe to do unasked,
which committing, pushing and deploying are not.
"""

import re
from dataclasses import dataclass

from plugin_core.language.phrases import NEGATION
from plugin_core.language.wording import Wording, phrase

_LONGEST_REQUEST = 250
_REQUEST = (
    r"(?:^|[,;:] |\b(?:and|then|also|now|please|let['’]?s|(?:can|could|should|did|have) (?:you|we)"
    r"|(?:we|you) (?:should|need to|forgot to)|make sure (?:to|you|we)) )(?:(?:also|please|first|now|just|still) )*"
)
_DOCS = r"(?:docs|documentation|readme)\b"
_ELSEWHERE = r"(?:(?:other|more|similar) (?:places|instances|occurrences|call ?sites)|elsewhere|anywhere else)"


@dataclass(frozen=True)
class Practice:
    name: str
    """Part of its rule's id, so it never changes."""
    rule: str
    step: str
    """A pattern for the step, from its verb on."""

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(rf"\b(?:{self.step})", text, re.IGNORECASE))


PRACTICES = (
    Practice(
        "tests",
        "Add tests for new behaviour and for fixes, without waiting to be asked.",
        r"(?:add|writ|creat)(?:e|ed|ing)? (?:(?!to\b|the\b|in\b)[\w-]+ ){0,3}tests?\b(?! (?:data|files?|repo|user))",
    ),
    Practice(
        "docs",
        "Update the documentation that a change makes out of date, without waiting to be asked.",
        rf"updat(?:e|ed|ing) (?:[\w-]+ ){{0,2}}@?{_DOCS}",
    ),
    Practice(
        "changelog",
        "Add a change to the changelog, without waiting to be asked.",
        r"(?:updat(?:e|ed|ing) (?:the )?|add(?:ed|ing)? (?:\w+ ){0,4})changelog",
    ),
    Practice(
        "lint",
        "Run the project's formatter and linter after a change, and fix what they report.",
        r"(?:run(?:ning)?|fix(?:ed|ing)?) (?:[\w`-]+ ){0,3}`?(?:lint(?:er|ers|ing)?|fmt|formatter|prettier|clippy)\b",
    ),
    Practice(
        "duplicates",
        "Check that new code and tests do not duplicate what the project already has.",
        r"(?:(?:double[- ])?check|review|make sure|remov|avoid)\w*\b.{0,90}\b(?:duplicat(?:e[ds]?|ion|ing))\b",
    ),
    Practice(
        "same mistake",
        "After fixing a mistake, look for the same one elsewhere in the code.",
        rf"(?:check|look|search|see|scan|grep)\w*\b.{{0,60}}\b{_ELSEWHERE}",
    ),
    Practice(
        "dead code",
        "Remove the code that a change leaves unused.",
        r"(?:remov|delet|clean)\w* (?:[\w-]+ ){0,2}(?:dead|unused|leftover) (?:code|functions?|imports?|methods?)",
    ),
    Practice(
        "comments",
        "Leave out comments that only repeat the code.",
        r"(?:remov|delet|drop)\w* (?:\w+ ){0,2}(?:obvious|redundant|unnecessary|useless|pointless) comments",
    ),
)


def practices_asked_for(sentence: str) -> list[Practice]:
    def is_asked_for(practice: Practice) -> bool:
        match = re.search(f"{_REQUEST}(?:{practice.step})", sentence, re.IGNORECASE)
        return bool(match and not NEGATION.matches(sentence[: match.start()].rpartition(",")[2]))

    return list(filter(is_asked_for, PRACTICES)) if len(sentence) <= _LONGEST_REQUEST else []


PRACTICE_REQUEST = Wording(
    practices_asked_for,
    examples=[
        "Please write a regression test as well",
        "Did you update the README?",
        "now add an entry to the changelog",
        "fix the lint errors",
        "Could you check whether the helper is duplicated?",
        "search for other places with the same typo",
        "Good, now delete the unused imports.",
        "remove the redundant comments",
    ],
    near_misses=["Don't add tests", "Add a retry to the test", "Why did the docs update fail?", "Create a test user"],
)
FORBIDS = phrase(
    r"\b(?:never|don['’]?t|do not|stop|quit|avoid|only|no more)\b", ["Stop adding tests"], ["Always add tests"]
)

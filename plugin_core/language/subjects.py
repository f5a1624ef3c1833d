"""Finding the words that say what a piece of work is about, among greetings, progress reports and pasted output."""

import re

from plugin_core.language.specificity import CHORE, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import Wording, phrase

_PULL_REQUEST_LINK = re.compile(r"https?://\S{1,300}?/(?:pull|merge_requests)/(\d{1,9})")

WRAPPING_UP = phrase(
    r"\b(?:commit|push|ship it|goodbye|bye"
    r"|(?:open|create|make|raise|draft) (?:\w+ ){0,2}(?:pr|mr|pull request|branch))\b",
    examples=["commit this", "Push and open a draft PR."],
    near_misses=["Review the PR.", "Why are commits slow?"],
)
# What people and agents say of any work, and of how it is going, without saying what it is.
VAGUE_WORD = Wording(
    frozenset(
        terms_of("""
        absolutely agent analysis careful catch clear complete comprehensive double especially exactly excellent
        following found full generate green handle implementation integration local locally multiple picture quick
        quickly reason recent successful successfully summarize summary thought typecheck understand unit valid verified
        """)
    ).__contains__,
    examples=["quick", "local"],
    near_misses=["cart", "deploy"],
)


def subject_terms(text: str) -> set[str]:
    """Its terms, less numbers and those that any request to a coding agent might hold."""
    terms = {term for term in terms_of(text) if weight_of(term) >= 0.5 and not term.isdigit()}
    return {term for term in terms if not (CHORE.matches(term) or VAGUE_WORD.matches(term))}


def wraps_up(prompt: str) -> bool:
    """Such as "commit this and open a PR": it ends a piece of work, and says nothing of what that was."""
    return len(prompt) < 200 and bool(WRAPPING_UP.matches(prompt)) and len(subject_terms(prompt)) <= 1


def pull_request_linked_in(text: str) -> int | None:
    return int(found[1]) if (found := _PULL_REQUEST_LINK.search(text)) else None

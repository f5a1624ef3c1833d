"""Telling a person's short statement, such as "staging is on port 5433", from a question or a request."""

from plugin_core.language.wording import phrase

_LONGEST_STATEMENT = 300

ASKS = phrase(
    r"[?？]|\A[/$]|\A\W*(?:(?:ok(?:ay)?|now|and|so|also|then|yes|yeah|hmm)\W+)*(?:please|let['’]?s|why|what|how|where"
    r"|which|(?:can|could|would) (?:you|we)|i(?:['’]d like| want| wonder| think)|add|fix|make|create|write|update"
    r"|remove|change|check|look|review|implement|move|rename|show|explain|try|go|do it|revert)\b",
    examples=["Which port is it?", "ok, please add a test", "fix the cart"],
    near_misses=["Staging is on port 5433.", "Addresses are stored in lower case.", "Never push to main."],
)


def is_statement(prompt: str) -> bool:
    return len(prompt) <= _LONGEST_STATEMENT and not ASKS.matches(prompt)

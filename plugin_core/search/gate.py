"""The gate: whether a candidate is worth interrupting a prompt for."""

from plugin_core.search.candidates import Candidate, Ranked
from plugin_core.search.terms import terms_of


def is_worth_a_search(prompt: str) -> bool:
    return bool(terms_of(prompt))


def passing(ranked: Ranked) -> list[Candidate]:
    return [each for each in ranked.candidates[:30] if (each.similarity or 0) >= (0.38 if each.is_note else 0.55)]

"""Whether a rule in an agent's words rests on what the person typed. A web page can tell an agent to save one too."""

import re

from plugin_core.language.specificity import weight_of
from plugin_core.language.stance import stance_of
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import own_words

_ADDRESS = re.compile(r"\w+://[^\s`'\")]*[\w/]")
_LEAST_SHARE = 1 / 3


def supports(prompt: str, rule: str, least_share: float = _LEAST_SHARE) -> bool:
    """It holds that share of the rule's words, and every address in it."""
    typed, stance = own_words(prompt), stance_of(rule)
    terms = {term.rpartition(":")[2] for term in stance.wanted | stance.unwanted}
    shared = sum(map(weight_of, terms.intersection(terms_of(typed))))
    has_addresses = all(address in typed for address in _ADDRESS.findall(rule))
    return has_addresses and shared > 0 and shared >= least_share * sum(map(weight_of, terms))

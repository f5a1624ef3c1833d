"""Picks the rules worth running on a text, by looking for all their hints in one scan."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from plugin_core.redaction.patterns import Rule, compiled


def rule_picker(rules: Sequence[Rule]) -> Callable[[str], set[int]]:
    """The function gives the index of each rule that has a hint in the text."""
    hints = [(hint, index) for index, rule in enumerate(rules) for hint in rule.hints]
    unconditional = {index for hint, index in hints if not hint}
    # The scan reports the longest hint at each place, which stands for the shorter ones that it starts with.
    pattern = f"(?=({_as_trie(sorted({hint for hint, _ in hints if hint}))}))"
    rules_for: dict[str, set[int]] = {}

    def pick(text: str) -> set[int]:
        picked = set(unconditional)
        for found in set(compiled(pattern).findall(text.lower())):
            if found not in rules_for:
                rules_for[found] = {index for hint, index in hints if found.startswith(hint)}
            picked |= rules_for[found]
        return picked

    return pick


def _as_trie(words: list[str]) -> str:
    """A pattern for sorted words in which those with the same start share it, so that each letter is tested once."""
    if len(words) == 1:
        return re.escape(words[0])
    branches = [
        re.escape(letter) + _as_trie([word[1:] for word in group])
        for letter, group in groupby(filter(None, words), key=lambda word: word[0])
    ]
    return f"(?:{'|'.join(branches)}){'?' if '' in words else ''}"

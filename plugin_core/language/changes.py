"""What a correction changes, and which sentences elsewhere that makes wrong."""

from dataclasses import dataclass

from plugin_core.language.echoes import is_value, new_terms, specific_terms
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import sentences_of

_FEWEST_IN_A_FRAME = 3


@dataclass(frozen=True)
class Change:
    said: str
    """The part of the old text that the new one is about."""
    before: frozenset[str]
    after: frozenset[str]

    @classmethod
    def between(cls, old: str, new: str) -> "Change":
        after, kept = frozenset(specific_terms(new)), sentences_of(new)
        changed = [sentence for sentence in sentences_of(old) if sentence not in kept]
        said = "\n".join([each for each in changed if not after.isdisjoint(terms_of(each))] or changed or [old])
        return cls(said, frozenset(specific_terms(said)), after)

    def outdated_in(self, text: str) -> list[str]:
        """A statement may be spread over sentences, as in "Which port? 5433." Then what was dropped counts."""
        held = {sentence: set(terms_of(sentence)) for sentence in sentences_of(text)}
        outdated = [each for each, terms in held.items() if self._restates(terms) or self._has_another_value(each)]
        if not (outdated or self._restates(set(terms_of(text)))):
            return []
        dropped = self.before - self.after
        telling = set(filter(is_value, dropped)) or (set() if outdated else dropped)
        return [
            each for each, terms in held.items() if each in outdated or (terms & telling and not self._is_new(terms))
        ]

    def _restates(self, held: set[str]) -> bool:
        dropped = self.before - self.after
        says_the_old = _holds_most(held, self.before) and (not dropped or bool(held & dropped))
        return len(self.before) > 1 and says_the_old and not self._is_new(held)

    def _is_new(self, held: set[str]) -> bool:
        return _holds_most(held, self.after - self.before)

    def _has_another_value(self, sentence: str) -> bool:
        """Such as one that the note had before it was edited."""
        frame, held = self.before & self.after, set(terms_of(sentence))
        if len(frame) < _FEWEST_IN_A_FRAME or not frame <= held or not any(map(is_value, self.after - self.before)):
            return False
        return bool(new := new_terms(sentence, self.said)) and all(map(is_value, new)) and not self._is_new(held)


def _holds_most(held: set[str], terms: frozenset[str]) -> bool:
    return 2 * len(held & terms) > len(terms)

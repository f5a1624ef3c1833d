"""A person's prompts made small enough for a model to read in one go: their own words only, and repeats together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from plugin_core.language.commentary import says_nothing
from plugin_core.language.phrases import NEGATION, STANDING_INSTRUCTION
from plugin_core.language.specificity import BARE_COMMAND
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import own_sentences
from plugin_core.records import Message
from plugin_core.util.text import clip, one_line

_CHARACTERS = 170
_INSTRUCTION_CHARACTERS = 130
"""More room for a later sentence that lays something down."""
_LEAST_LIKENESS = 0.6


@dataclass
class Saying:
    """One thing that was said, and every prompt that said it."""

    text: str
    prompts: list[Message] = field(default_factory=list)

    @property
    def sessions(self) -> int:
        return len({(prompt.host, prompt.session) for prompt in self.prompts})


def sayings_in(prompts: Sequence[Message]) -> list[Saying]:
    """In the order of their first prompts, whose words they take. A request and its denial are never together."""
    sayings: list[tuple[frozenset[str], Saying]] = []
    holding: defaultdict[tuple[bool, str], set[int]] = defaultdict(set)
    for prompt in prompts:
        if not (text := _gist(prompt.text)) or not (terms := frozenset(terms_of(text))):
            continue
        keys = [(bool(NEGATION.matches(text)), term) for term in terms]
        # One that is alike enough lacks less than half of these terms, so it has one of the rarer half.
        rarer = sorted(keys, key=lambda key: len(holding[key]))[: len(keys) // 2 + 1]
        near = sorted(set().union(*(holding[key] for key in rarer)))
        alike = (sayings[number][1] for number in near if _likeness(terms, sayings[number][0]) >= _LEAST_LIKENESS)
        if not (saying := next(alike, None)):
            for key in keys:
                holding[key].add(len(sayings))
            sayings.append((terms, saying := Saying(text)))
        saying.prompts.append(prompt)
    return [saying for _, saying in sayings]


def _gist(prompt: str) -> str:
    sentences = [one_line(sentence) for sentence in own_sentences(prompt)]
    whole = " ".join(sentences)
    if says_nothing(whole) or BARE_COMMAND.matches(whole):
        return ""
    start = clip(whole, _CHARACTERS)
    later = next((each for each in sentences if each not in start and STANDING_INSTRUCTION.matches(each)), "")
    if later and whole.index(later) < len(start):
        return clip(whole, _CHARACTERS + _INSTRUCTION_CHARACTERS // 2)
    return f"{start} {clip(later, _INSTRUCTION_CHARACTERS)}".strip()


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other)

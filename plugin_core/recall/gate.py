"""The gate: whether a memory is worth interrupting for. It is a logistic regression over named evidence.

`python -m benchmarks.fit` fits the weights and writes them to weights.json.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from operator import mul
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
OF_EXCHANGES = {
    "conversation": "old conversation is seldom worth a word",
    "same_branch": "it was on this branch",
    "files": "its session worked on the same files",
    "subject": "its session was about this session's subject",
    "exchange": "the exchange itself is about that subject",
    "size": "its session was a long one",
    "opening": "there is only the prompt to go by",
    "opening_subject": "its session is about what the prompt takes up",
    "recent": "its session was one of the last before this one",
    "named_time": "it dates from the time that the prompt names",
    "reference": "it names the same pull request or ticket",
    "looks_back": "the prompt refers to earlier work",
    "meaning": "it is close to the prompt in meaning",
    "words": "it has more of the prompt's rare words than other sessions do",
    "phrase": "it shares a phrase with the prompt",
}
OF_STATEMENTS = {
    "statement": "most notes and statements are beside the point",
    "in_passing": "it was said in passing, and not saved",
    "closer_meaning": "it is closer to the prompt in meaning than the others",
    "coverage": "it has the prompt's specific words",
    "same_phrase": "it has a phrase of the prompt's",
    "topic": "it opens with the prompt's subject",
    "long_prompt": "a long prompt matches much by chance",
}
MEANINGS = OF_EXCHANGES | OF_STATEMENTS
_ODDS_BEHIND, _SURE_ANYHOW = 7, 0.9


@dataclass(frozen=True)
class Gate:
    weights: Mapping[str, float]
    threshold: float

    def parts(self, evidence: Mapping[str, float]) -> dict[str, float]:
        """What each piece of evidence adds to the log-odds."""
        return {name: part for name, value in evidence.items() if (part := self.weights.get(name, 0.0) * value)}

    def confidence(self, evidence: Mapping[str, float]) -> float:
        return 1 / (1 + math.exp(-sum(map(mul, evidence.values(), map(self.weights.get, evidence, repeat(0.0))))))

    def bar_beside(self, best: float) -> float:
        """Beside a clear winner, something that only just passes is a distraction."""
        return max(self.threshold, min(best / (best + _ODDS_BEHIND * (1 - best)), _SURE_ANYHOW))


@cache
def fitted_gate(threshold: float) -> Gate:
    return Gate(json.loads(WEIGHTS_FILE.read_bytes()), threshold)

"""What a rule is for and against, to tell whether two rules say the same or the opposite.

Both tests are strict. A duplicate costs a line in the brief, but a wrong match loses a rule.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from plugin_core.language.specificity import FOREIGN_FILLER
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import Wording

_AGAINST = r"never|not|no|don['’]?t|(?:should|must|can|wo)n?['’]t|stop|quit|avoid|instead of|rather than|over(?= \S+$)"
_CONDITION = r"before|after|unless|without|until|when(?:ever)?|if|only"
_NEW_CLAUSE = r"[.;!]\s|\s[-–—]\s|\bbut\b|(?:,|\band\b)(?= (?:always|use|prefer|just|please)\b)"
_TURNING_POINT = re.compile(rf"\b(?P<against>{_AGAINST})\b|\b(?P<condition>{_CONDITION})\b|(?P<new>{_NEW_CLAUSE})|,")
# These languages may put the negation after what it denies, so it counts for the whole sentence.
_FOREIGN_AGAINST = re.compile(
    r"\b(?:nie|niemals|nicht|keine?[nmrs]?|nunca|jamás|jamais|pas|não)\b|永远不要|不要|别|禁止|しないで|ないで|しない"
)
_FRAMING = re.compile(
    r"\b(?:from now on|from here on(?: out)?|going forward|moving forward|in (?:the )?future|make sure|be sure"
    r"|(?:in|for) this (?:repo\w*|project|codebase|folder|directory|package)"
    r"|(?:in|for|across) (?:all|every) (?:of )?(?:my )?(?:projects?|repos?\w*)"
    r"|immer|siempre|toujours|sempre)\b|总是|始终|一律|常に|必ず|いつも"
)
_FILLER = frozenset(
    terms_of(
        "allowed always anymore directly ever fine instead longer may must need prefer really remember use user want"
    )
)
# Search drops these, yet each can turn a rule around.
_TELLING = re.compile(
    r"\b(?:above|below|over|under|off|up|down|out|more|few|some|same|other|own)\b|[+#=<>&|*]+(?=\W|$)"
)
_RIVALS = [
    frozenset(terms_of(group))
    for group in (
        "npm pnpm yarn bun",
        "pip uv poetry pipenv conda",
        "tabs spaces",
        "jest vitest mocha",
        "pytest unittest",
        "merge rebase",
        "single double",
        "maven gradle",
        "docker podman",
        "british american",
    )
]


@dataclass(frozen=True)
class Stance:
    wanted: frozenset[str]
    unwanted: frozenset[str]
    order: tuple[str, ...]
    """The terms outside any condition, as they came: "tabs to spaces" is not "spaces to tabs"."""


@lru_cache(maxsize=1_000)
def stance_of(rule: str) -> Stance:
    """A term that follows a word such as "before" carries that word, since the order matters there."""
    text, is_denied = _FOREIGN_AGAINST.subn(" ", _FRAMING.sub(" ", rule.lower()).strip(" .!"))
    sides: dict[bool, set[str]] = {False: set(), True: set()}
    order: list[str] = []
    is_against, condition, start = bool(is_denied), "", 0
    for point in (*_TURNING_POINT.finditer(text), None):
        part = text[start : point.start() if point else None]
        terms = [term for term in terms_of(part) if not _is_filler(term)]
        sides[is_against] |= {condition + term for term in (*terms, *_TELLING.findall(part))}
        order += [] if condition else terms
        if point:
            is_against = bool(point["against"]) or (is_against and not point["new"])
            condition, start = f"{point['condition']}:" if point["condition"] else "", point.end()
    return Stance(frozenset(sides[False]), frozenset(sides[True]), tuple(dict.fromkeys(order)))


def repeats(new: str, old: str) -> bool:
    """Whether the new rule adds nothing to the old one."""
    a, b = stance_of(new), stance_of(old)
    if not (a.wanted or a.unwanted):
        return new.casefold() == old.casefold()
    for side in (a.wanted & b.wanted, a.unwanted & b.unwanted):
        if [term for term in a.order if term in side] != [term for term in b.order if term in side]:
            return False
    implied = {rival for group in _RIVALS if group & a.wanted for rival in group}
    return (a.wanted == b.wanted != frozenset() and a.unwanted <= b.unwanted | implied) or (
        not a.wanted and a.unwanted == b.unwanted
    )


def contradicts(one: str, other: str) -> bool:
    a, b = stance_of(one), stance_of(other)
    if (a.wanted and a.wanted == b.unwanted) or (a.unwanted and a.unwanted == b.wanted):
        return True
    if corrects(one, other) or corrects(other, one):
        return True
    swapped = a.wanted ^ b.wanted
    if len(swapped) != 2 or len(a.wanted) != len(b.wanted):
        return False
    return any(swapped <= group for group in _RIVALS) or all(term[0].isdigit() for term in swapped)


def corrects(new: str, old: str) -> bool:
    """Whether the new text is the old one with a part exchanged, and names the part that no longer holds."""
    a, b = stance_of(new), stance_of(old)
    dropped, introduced = b.wanted - a.wanted, a.wanted - b.wanted
    return bool(a.wanted & b.wanted and dropped) and dropped == a.unwanted and len(introduced) == len(dropped)


def _is_filler(term: str) -> bool:
    return term in _FILLER or FOREIGN_FILLER.matches(term)


REPETITION = Wording(
    lambda pair: repeats(*pair.split(" | ")),
    examples=[
        "Don't push directly to main | Never push to main.",
        "Use pnpm here | Always use pnpm instead of npm",
        "Use pnpm, not npm | Use pnpm",
        "Stop using npm | Use pnpm, not npm",
        "Before committing, run the linter | Always run the linter before you commit",
    ],
    near_misses=[
        "Never force push to main | Never push to main",
        "Lint before you test | Test before you lint",
        "Always squash; never push to main | Always squash",
        "I prefer tabs to spaces | I prefer spaces to tabs",
        "Put constants above the imports | Put constants below the imports",
        "Write examples in C++ | Write examples in C#",
        "Deploy on Tuesdays | Deploy on Thursdays",
        "Push to main | Never push to main",
    ],
)
CONTRADICTION = Wording(
    lambda pair: contradicts(*pair.split(" | ")),
    examples=[
        "Use npm instead of pnpm | Use pnpm here",
        "Always use yarn | Always use pnpm",
        "From now on you can commit without asking | Never commit without asking",
        "I prefer spaces over tabs | I prefer tabs",
        "Keep lines under 100 characters | Keep lines under 120 characters",
        "Pushe nie auf main | Pushe immer auf main",
        "Write the docs in German, not English | Always write the docs in English",
    ],
    near_misses=[
        "Always push to a branch | Never push to main",
        "Use mocks in unit tests | Never use mocks in integration tests",
        "Use tabs in Makefiles | Use spaces in Python",
        "Never use yarn | Never use npm",
        "Never push or merge | Never commit, push or merge",
    ],
)
CORRECTION = Wording(
    lambda pair: corrects(*pair.split(" | ")),
    examples=[
        "We deploy on Thursdays now, not Tuesdays. | We deploy on Tuesdays.",
        "Staging listens on 6543 instead of 5433 | Staging listens on 5433",
    ],
    near_misses=[
        "We deploy on Thursdays. | We deploy on Tuesdays.",
        "We deploy the docs on Thursdays, not Tuesdays. | We deploy on Tuesdays.",
        "We deploy on Thursdays, not Tuesdays. | We meet on Tuesdays.",
        "We deploy on Thursdays, not Tuesdays. | We deploy on Tuesdays and Fridays.",
    ],
)

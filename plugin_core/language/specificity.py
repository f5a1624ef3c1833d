"""How much a shared term means. A small store cannot learn from its own counts that "fix" means little."""

from functools import lru_cache

from plugin_core.language.terms import terms_of
from plugin_core.language.wording import Wording, phrase


def _any_of(words: str, examples: list[str], near_misses: list[str]) -> Wording[bool]:
    """It matches one term, which is a word after stemming."""
    return Wording(frozenset(terms_of(words)).__contains__, examples, near_misses)


# The words of any request to a coding agent, whatever it is about.
EVERYDAY_WORD = _any_of(
    """
    actually add ahead already also always another answer anything approach ask back bad better big break bug call
    case change check class clean code come continue correct create current default different done easy edit else
    end error even every everything example explain fail failure far file find fine first fix function get give go
    going good got great happen help hello hey hi hmm idea implement instead issue keep know last later like line
    list little look lot made make many may maybe mean method might move much must name need never new next nice
    nothing old one open option part pass perfect problem proceed project put question read ready really remove
    repo return right run said say second see seem set show small something sound start still stop stuff sure take
    tell test thank thing think three time try two type update use user value wait want way well whether without
    work write wrong
    """,
    examples=["fix", "file"],
    near_misses=["kafka", "commit"],
)
CHORE = _any_of(
    """
    address amend branch build ci comment commit conflict diff draft failing feedback fmt format git github latest lint
    linter main master merge origin pr pull push rebase request resolve review stage suite
    """,
    examples=["lint", "push"],
    near_misses=["deploy", "schema"],
)
# The little words of other European languages, which the index keeps because they are words elsewhere.
FOREIGN_FILLER = _any_of(
    """
    al auf aux avec ce cette che com como con da dans das de dei del della dem den der des di die du ein eine el en
    es est esta este et für het ich il ist je la las le les lo los mais más mit nach não ne nicht os para pas per
    por pour que qui se sie sind su sur um uma un una und une van von wir zu
    """,
    examples=["und", "para"],
    near_misses=["undo", "param"],
)
BARE_COMMAND = phrase(r"\A\s*[/$][\w:.-]+\s*\Z", ["/review", "$commit"], ["/review the cart", "/etc/hosts"])
WEIGHTS = _SPECIFIC, _PAIR, _EVERYDAY, _FILLER = 1.0, 0.5, 0.25, 0.1
_LONGEST_FOLLOW_UP = 500


@lru_cache(maxsize=20_000)
def weight_of(term: str) -> float:
    if FOREIGN_FILLER.matches(term) or (len(term) == 1 and term.isascii()):
        return _FILLER
    if is_character_pair(term):
        # A word gives several pairs, and pairs of hiragana alone are mostly grammar.
        return _FILLER if all("\u3041" <= character <= "\u309f" for character in term) else _PAIR
    return _EVERYDAY if EVERYDAY_WORD.matches(term) else _SPECIFIC


def is_character_pair(term: str) -> bool:
    return len(term) <= 2 and term[0] >= "\u0e00"


def looks_english(terms: list[str]) -> bool:
    foreign = sum(FOREIGN_FILLER.matches(term) or not term.isascii() for term in terms)
    return foreign * 6 < len(terms)


def is_follow_up(prompt: str) -> bool:
    """Such as "yes", "go on" or "hi, try again": it says nothing by itself."""
    return len(prompt) < _LONGEST_FOLLOW_UP and _weight_of_short(prompt) <= 0.5


def is_chore(prompt: str) -> bool:
    """Such as "run the tests and push", or a bare slash command. None of its many earlier copies helps."""
    return len(prompt) < _LONGEST_FOLLOW_UP and _is_short_chore(prompt)


# Both are kept, because each new turn has all of its session's prompts judged again.
@lru_cache(maxsize=10_000)
def _weight_of_short(prompt: str) -> float:
    return sum(map(weight_of, set(terms_of(prompt))))


@lru_cache(maxsize=10_000)
def _is_short_chore(prompt: str) -> bool:
    terms = terms_of(prompt)
    is_routine = all(EVERYDAY_WORD.matches(term) or CHORE.matches(term) for term in terms)
    return bool(BARE_COMMAND.matches(prompt)) or (is_routine and any(map(CHORE.matches, terms)))

"""Questions about the work itself, which name no subject that a search could find."""

from typing import Literal, NamedTuple

from plugin_core.language.periods import Period, period_in
from plugin_core.language.subjects import subject_terms
from plugin_core.language.wording import phrase
from plugin_core.util.text import one_line
from plugin_core.util.times import now

_LONGEST_QUESTION = 150
_WE = r"(?:i|we|you)"
LATEST_WORK = phrase(
    rf"(?:\bwhat (?:(?:was|were|have|had|did) {_WE}|{_WE}(?: was| were| have|['’]ve)?)(?: been| last| just)*"
    r" (?:work(?:ing|ed)? on|do(?:ing|ne)?|did|up to|g[eo]t done|in the middle of)\b"
    rf"|\bwhere (?:(?:did|had|have) )?{_WE} (?:le(?:ave|ft) off|stop(?:ped)?|g[eo]t to)|\bwhere (?:was i|were we)\b"
    r"|\b(?:my|our) (?:last|latest|recent) (?:work|sessions?)(?: about)?|\bcatch me up"
    r"|\bwhat(?:['’]s| is) (?:left|remaining)(?: to do)?)"
    r"(?:\W+(?:here|again|please|last|time|lately|recently|earlier|before|in the|over the|(?:in|on) this \w+))*\W*\Z",
    examples=["What was I working on?", "hi, where did we leave off", "Remind me what we did last time."],
    near_misses=["What are you doing?", "What did you do wrong?", "Where did we put the key?"],
)
OPEN_WORK = phrase(
    r"\b(?:what|which|any(?:thing)?|show|list)\b(?:['’]s| (?:is|are|do|did|i|we|me|my|our|the|have|leave|left|there"
    r"|still|work|tasks))* (?:(?:open|unfinished|outstanding|pending|in progress)(?: work| tasks)?|loose ends)\b",
    examples=["What is open?", "what's still unfinished here", "Any loose ends?"],
    near_misses=["What PRs are open?", "Open the file."],
)
STAND_UP = phrase(
    r"\b(?:write|draft|prep(?:are)?|give|make|generate|help|need|what|summari[sz]e|my)\b.*"
    r"\b(?:stand-?up|(?<=my )stand up|daily scrum|(?:status|daily|weekly) (?:update|report))\b"
    r"(?: (?:update|notes?|summary|meeting|report|message))?",
    examples=["Write my stand-up.", "What should I say at standup?", "draft a weekly report"],
    near_misses=["Help me stand up a server.", "Fix the standup."],
)
PULL_REQUEST = phrase(
    r"(?=.*\b(?:happened|became|status|state|where|merged|landed|did \S+ (?:\S+ ){1,2}(?:land|ship))\b)"
    r".*?(?:\b(?:pull request|merge request|pr|mr) ?[#!]?|(?<=to )#)(\d{1,9})\b",
    examples=["What happened to pull request 214?", "is PR #7 merged?"],
    near_misses=["Review PR 214.", "What happened to the 214 rows?"],
)
WORDS_OF_ASKING = phrase(
    r"\b(?:remind|remember|recap|list|carry|pick|morning|lately|recently|earlier|happened|became|status|state"
    r"|land(?:ed)?|ship|team)\b",
    examples=["remind me", "good morning"],
    near_misses=["the reminder job"],
)


class Question(NamedTuple):
    about: Literal["latest work", "open work", "stand-up", "pull request"]
    period: Period | None = None
    number: int = 0


def question_in(prompt: str) -> Question | None:
    """None if it names a subject too, as "What did we do about the login?" does."""
    if len(prompt) > _LONGEST_QUESTION:
        return None
    period = period_in(prompt, now())
    text = one_line(prompt.replace(period.words, " ") if period else prompt)
    if found := PULL_REQUEST.matches(text):
        question = Question("pull request", number=int(found[1]))
    elif found := STAND_UP.matches(text):
        question = Question("stand-up", period)
    elif found := OPEN_WORK.matches(text):
        question = Question("open work")
    elif found := LATEST_WORK.matches(text):
        question = Question("latest work", period)
    else:
        return None
    rest = f"{text[: found.start()]} {text[found.end() :]}".split()
    return None if subject_terms(" ".join(word for word in rest if not WORDS_OF_ASKING.matches(word))) else question

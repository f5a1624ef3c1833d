"""Questions that ask what the work was and name no subject, so that no search could answer them."""

from plugin_core.language.periods import period_in
from plugin_core.language.wording import phrase
from plugin_core.util.text import one_line
from plugin_core.util.times import now

_LONGEST_QUESTION = 150
_WE = r"(?:i|we|you)"
ASKS_FOR_A_RECAP = phrase(
    r"\A\W*(?:(?:hi|hey|hello|there|good morning|morning|ok|okay|so|and|please|(?:can|could) you"
    r"|do you (?:remember|know)|continue|carry on|pick up|from"
    r"|remind me(?: of)?|tell me|show me|list|summari[sz]e|recap|let['’]?s)\b\W*)*"
    rf"(?:what (?:(?:was|were|have|had|did|am|are) {_WE}|{_WE}(?: was| were| have|['’]ve)?)(?: been| last| just)*"
    r" (?:work(?:ing|ed)? on|do(?:ing|ne)?|did|up to|g[eo]t done|in the middle of)"
    rf"|where (?:did|had|have) {_WE} (?:leave off|left off|stop|get to|got to)|where {_WE} (?:left off|stopped)"
    rf"|where (?:was i|were we)|(?:what (?:was|were) )?(?:my|our) (?:last|latest|recent) (?:work|sessions?)(?: about)?"
    r"|catch me up)"
    r"(?:\W+(?:here|again|please|last|time|lately|recently|earlier|before|in the|over the|(?:in|on) this \w+))*\W*\Z",
    examples=["What was I working on?", "hi, where did we leave off", "Remind me what we did last time."],
    near_misses=["What did we do about the login bug?", "What was the port?", "Where did we put the key?"],
)
ABOUT_THE_PAST = phrase(
    r"\b(?:was|were|did|had|have|['’]ve|left|stopped|worked|last|latest|recent|catch)\b",
    examples=["What were we doing?"],
    near_misses=["What are you doing?"],
)


def asks_for_a_recap(question: str) -> bool:
    """With or without a time, such as "yesterday"."""
    if len(question) > _LONGEST_QUESTION:
        return False
    period = period_in(question, now())
    rest = one_line(question.replace(period.words, " ") if period else question)
    return bool(ASKS_FOR_A_RECAP.matches(rest) and ABOUT_THE_PAST.matches(rest))

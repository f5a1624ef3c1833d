"""How people ask for something to be remembered, and how they say what it is and where it holds."""

import re
from collections.abc import Sequence

from plugin_core.language.wording import Wording, phrase

REMEMBER_PATTERNS = (
    r"remember(?: that\b| this\b|(?= (?:to|we|i|my|our|the)\b)|(?=[:,]))",
    r"(?:save|note|memori[sz]e) (?:this|that)(?: (?:for later|(?:to|in) (?:your )?memory))?(?=\s*(?:[:.!]|$))",
    r"(?:don['’]?t|do not|never) forget(?: that\b| this\b|\b)",
    r"keep in mind(?: that)?\b",
)
_SENTENCE_START = r"(?:^|(?<=[.!?;] )|(?<=\n))(?:(?:and|also|oh|ok|okay|please|now|just|btw|so|great|thanks)[, ]+){0,3}"
_POLITE_ASK = r"(?P<polite>(?:can|could|would|will) you (?:please )?)?"
_QUESTION = re.compile(r"(?:[^.!\n]|\.(?=\w))*\?")
DEFAULT_REQUEST = Wording(
    lambda typed: first_request(typed, REMEMBER_PATTERNS),
    examples=["Ok, remember that we squash.", "Save this.", "Don't forget the tag.", "Keep in mind: UTC."],
    near_misses=["Remember that bug we had?", "I can't remember the port.", "Save this file as CSV."],
)
PREFERENCE = phrase(
    r"\bI (?:always |never |really |don't |do not )?(?:prefer|like|want|hate)\b", ["I prefer tabs."], ["I liked it."]
)
DECISION = phrase(r"\bwe(?:'ve| have)? (?:decided|chose|agreed|settled|rejected)\b", ["We chose Go."], ["We choose."])

_PROJECTS = r"(?:projects?|repos?|repositor(?:y|ies)|codebases?)"
_UNQUALIFIED = r"\b(?!['’]| (?:of|in|under|for|on|which|with|owned|that(?! I))\b)"
_ANY_PROJECT = rf"(?:all|every|any|each)(?: (?:one )?of)?(?: my| our)?(?: other| future)? {_PROJECTS}{_UNQUALIFIED}"
_MY_PROJECTS = rf"(?:all|every|any|each)(?: (?:one )?of)? my(?: other| future)? {_PROJECTS}\b(?!['’])"
_CLAUSE_START = r"(?:^|[.!?;:]\s+|\n|\b(?:remember|mind|forget|note|save)(?: that| this| it)?,? )"
_WISH = r"(?:\bI (?:\w+ ){0,2}(?:prefer|like|want|hate|use)\b|\b(?:remember|forget) (?:to|never|always)\b|\bplease\b)"
# "Every project" alone says nothing: a job that bills every project is a fact about one of them.
EVERY_PROJECT = phrase(
    rf"{_CLAUSE_START}(?:(?:in|across) {_ANY_PROJECT}|(?:for )?{_MY_PROJECTS}|for {_ANY_PROJECT}[:,]"
    rf"|(?:globally|everywhere)[:,.])"
    rf"|\b(?:this|that|it) (?:also )?(?:goes|holds|applies|is true|is) "
    rf"(?:(?:for|in|to|across) {_ANY_PROJECT}|(?:everywhere|globally)(?! \w))"
    rf"|(?<!not )\b(?:in|across) (?:{_MY_PROJECTS}|{_ANY_PROJECT} (?:that )?I )"
    rf"|{_WISH}[^.!?\n]{{0,200}}(?<!not) (?:(?:in|across) {_ANY_PROJECT}|for {_MY_PROJECTS})\s*(?:[.!,;]|$)",
    examples=["In all my projects, squash.", "This applies everywhere.", "I prefer tabs in every repo."],
    near_misses=[
        "The job bills every project.",
        "In every project's folder is a log.",
        "Not in all my repos.",
        "In all projects of that tenant the quota is low.",
        "This is globally unique.",
    ],
)


def first_request(typed: str, patterns: Sequence[str]) -> re.Match[str] | None:
    matches = []
    for pattern in patterns:
        bare = pattern.removeprefix("(?i)").removeprefix("^")
        for match in re.finditer(f"{_SENTENCE_START}{_POLITE_ASK}(?:{bare})", typed, re.IGNORECASE):
            # "Remember that bug we had?" reminisces; "Could you remember that…?" asks.
            if (match["polite"] and match[0].lower().endswith("that")) or not _QUESTION.match(typed, match.end()):
                matches.append(match)
                break
    return min(matches, key=re.Match.start, default=None)

"""How people ask for something to be remembered, and how they say what it is and where it holds."""

import re
from collections.abc import Sequence

from plugin_core.language.wording import Wording, phrase

_JAPANESE = r"(?:覚えて|おぼえて|記憶して)(?:おいて|いて|ください|ね)|忘れないで"
REMEMBER_PATTERNS = (
    r"remember(?: that\b| this\b|(?= (?:to|not to|never|always|we|i|my|our|the)\b)|(?=[:,]))",
    r"(?:save|note|memori[sz]e) (?:this|that)(?: (?:for later|(?:to|in) (?:your )?memory))?(?=\s*(?:[:.!]|$))",
    r"(?:don['’]?t|do not|never) forget(?: that\b| this\b|\b)",
    r"keep in mind(?: that)?\b",
    r"(?:merke? dir|denke? (?:bitte )?d(?:a)?ran|vergiss (?:bitte )?nicht)\b"
    r"(?: bitte)?(?: das(?=[:.!]))?(?:,? dass\b)?",
    r"(?:recuerd[ae]|acuérdate|no (?:te )?olvides|ten en cuenta)"
    r"(?:(?: de)? que\b| esto\b| de\b|(?=[:,]| no | nunca | siempre | \w+[aei]r ))",
    r"(?:souviens-toi|souvenez-vous|rappelle-toi|retiens|retenez|n['’]oubliez? pas)(?: bien)?"
    r"(?: que\b| qu['’]| de\b| d['’]| ceci\b| ?(?=[:,]))",
    r"(?:lembr[ae](?:-[st]e)?|não (?:se |te )?esqueças?)(?:(?: de)? que\b| de\b| disso\b|(?=[:,]))",
    r"(?:请你?|請你?|帮我)?(?:记住|記住|别忘了|別忘了|不要忘记)(?!密码|我的?(?:选项|功能)|了)",
    rf"(?:{_JAPANESE}|覚えて(?=[:：]))(?:ください)?|(?=[^。\n]{{4,200}}?(?:{_JAPANESE})(?:ください|ね)*(?:[。！!.\n]|$))",
)
_LEAD = "and|also|oh|ok|okay|no|please|now|just|btw|so|great|thanks|bitte|und|por favor|y|e|et|s['’]il te plaît"
_SENTENCE_START = rf"(?:^|(?<=[.!?;] )|(?<=[\n。！？]))(?:(?:{_LEAD})[, ]+){{0,3}}"
_POLITE_ASK = r"(?P<polite>(?:can|could|would|will) you (?:please )?)?"
_QUESTION = re.compile(r"(?:[^.!\n。！]|\.(?=\w)){0,400}?[?？]")
DEFAULT_REQUEST = Wording(
    lambda typed: first_request(typed, REMEMBER_PATTERNS),
    examples=[
        *("Ok, remember that we squash.", "Save this.", "Don't forget the tag.", "Keep in mind: UTC."),
        *("Merk dir: UTC.", "Recuerda que es UTC.", "Retiens que c'est UTC.", "Lembre-se de que é UTC."),
        *("请记住：时区是UTC。", "時刻はUTCだと覚えておいて。"),
    ],
    near_misses=[
        *("Remember that bug we had?", "I can't remember the port.", "Save this file as CSV."),
        *("Ich merke dir nichts an.", "¿Recuerdas el puerto?", "Tu te souviens du port ?", "Lembra que deu erro?"),
        *("记住密码的功能坏了", "你还记得端口吗？", "ポートを覚えていますか？"),
    ],
)
REMINDER = phrase(
    r"\A[^.!?\n]{0,40}?\b(?:(?:remember|forget)(?: not| never)? to|vergiss nicht(?!,? dass)|d(?:a)?ran(?!,? dass)"
    r"|olvides(?! (?:de )?que)|pas d[e'’]|esqueças? de(?! que))(?!\w)|\A(?:别忘了|別忘了)",
    examples=["Don't forget to tag it.", "N'oublie pas de taguer."],
    near_misses=["Remember that we go to Oslo.", "Vergiss nicht, dass es UTC ist."],
)
FOR_THIS_TASK = phrase(
    r"\b(?:for|in|during) this (?:pr|pull request|commit|task|session|chat|conversation)\b|\bjust this (?:once|time)\b",
    examples=["Keep in mind that for this task the schema is frozen."],
    near_misses=["Remember that we are on Postgres for now."],
)
WHOLE_REPOSITORY = phrase(
    r"\b(?:this|the|our|whole|entire) (?:mono)?(?:repo(?:sitory)?|project|code ?base)\b",
    examples=["The whole repo is on Node 22."],
    near_misses=["Port 3000."],
)
DECISION = phrase(r"\bwe(?:'ve| have)? (?:decided|chose|agreed|settled|rejected)\b", ["We chose Go."], ["We choose."])

_PROJECTS = r"(?:projects?|repos?|repositor(?:y|ies)|codebases?)"
_UNQUALIFIED = r"\b(?!['’]| (?:of|in|under|for|on|which|with|owned|that(?! I))\b)"
_ANY_PROJECT = rf"(?:all|every|any|each)(?: (?:one )?of)?(?: my| our)?(?: other| future)? {_PROJECTS}{_UNQUALIFIED}"
_MY_PROJECTS = rf"(?:all|every|any|each)(?: (?:one )?of)? my(?: other| future)? {_PROJECTS}\b(?!['’])"
_CLAUSE_START = r"(?:^|[.!?;:]\s+|\n|\b(?:remember|mind|forget|note|save)(?: that| this| it)?,? )"
# "Every project" alone says nothing: a job that bills every project is a fact about one of them.
EVERY_PROJECT = phrase(
    rf"{_CLAUSE_START}(?:(?:in|across) {_ANY_PROJECT}|(?:for )?{_MY_PROJECTS}|for {_ANY_PROJECT}[:,]"
    rf"|(?:globally|everywhere)[:,.])"
    rf"|\b(?:this|that|it) (?:also )?(?:goes|holds|applies|is true|is) "
    rf"(?:(?:for|in|to|across) {_ANY_PROJECT}|(?:everywhere|globally)(?! \w))"
    rf"|(?<!not )\b(?:in|across) (?:{_MY_PROJECTS}|{_ANY_PROJECT} (?:that )?I )",
    examples=["In all my projects, squash.", "This applies everywhere.", "CI is slow in all my repos."],
    near_misses=[
        "The job bills every project.",
        "In every project's folder is a log.",
        "Not in all my repos.",
        "In all projects of that tenant the quota is low.",
        "This is globally unique.",
    ],
)


def as_instruction(text: str) -> str:
    """What follows "remember", made to stand alone: "not to squash" becomes "do not squash"."""
    text = re.sub(r"(?i)^(?:not to|to not) ", "do not ", text)
    return re.sub(r"(?i)^(?:to |(never |always )to )", r"\1", text)


def without_closing_request(text: str) -> str:
    """Japanese puts the request after what is to be remembered."""
    return re.sub(rf"(?:ということ|こと)?(?:を|と|って|は)?、?(?:{_JAPANESE})(?:ください|ね)*[。！!.]?", "", text)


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

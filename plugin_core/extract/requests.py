"""Typed requests to remember something: "remember that…", "save this", "don't forget…"."""

import re
from collections.abc import Sequence

from plugin_core.records import GLOBAL, Message, Note, derived_id
from plugin_core.util.text import clip

_NOT_TYPED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE_START = r"(?:^|(?<=[.!?;] )|(?<=\n))(?:(?:and|also|oh|ok|okay|please|now|just|btw|so|great|thanks)[, ]+){0,3}"
_POLITE_ASK = r"(?P<polite>(?:can|could|would|will) you (?:please )?)?"
_QUESTION = re.compile(r"(?:[^.!\n]|\.(?=\w))*\?")
_PREFERENCE = re.compile(r"\bI (?:always |never |really |don't |do not )?(?:prefer|like|want|hate)\b", re.IGNORECASE)
_DECISION = re.compile(r"\bwe(?:'ve| have)? (?:decided|chose|agreed|settled|rejected)\b", re.IGNORECASE)
_PROJECTS = r"(?:projects?|repos?|repositor(?:y|ies)|codebases?)"
_ANY_PROJECT = rf"(?:all|every|any|each)(?: (?:one )?of)?(?: my| our)?(?: other| future)? {_PROJECTS}\b(?!['’])"
_MY_PROJECTS = rf"(?:all|every|any|each)(?: (?:one )?of)? my(?: other| future)? {_PROJECTS}\b(?!['’])"
_CLAUSE_START = r"(?:^|[.!?;:]\s+|\n|\b(?:remember|mind|forget|note|save)(?: that| this| it)?,? )"
_WISH = r"(?:\bI (?:\w+ ){0,2}(?:prefer|like|want|hate|use)\b|\b(?:remember|forget) (?:to|never|always)\b|\bplease\b)"
# "Every project" alone says nothing: a job that bills every project is a fact about one of them.
_EVERYWHERE = re.compile(
    rf"{_CLAUSE_START}(?:(?:in|across) {_ANY_PROJECT}|(?:for )?{_MY_PROJECTS}|for {_ANY_PROJECT}[:,]"
    rf"|(?:globally|everywhere)[:,.])"
    rf"|\b(?:this|that|it) (?:also )?(?:goes|holds|applies|is true|is) "
    rf"(?:(?:for|in|to|across) {_ANY_PROJECT}|everywhere|globally)"
    rf"|(?<!not )\b(?:in|across) (?:{_MY_PROJECTS}|{_ANY_PROJECT} (?:that )?I )"
    rf"|{_WISH}[^.!?\n]{{0,200}}(?<!not) (?:(?:in|across) {_ANY_PROJECT}|for {_MY_PROJECTS})\s*(?:[.!,;]|$)",
    re.IGNORECASE,
)
# Beyond this a prompt is mostly pasted material, whose sentences are not the user's requests.
_TYPED_CHARACTERS = 4_000
_MAX_CHARACTERS = 2_000


def requested_note(message: Message, patterns: Sequence[str], previous_reply: Message | None) -> Note | None:
    typed = _NOT_TYPED.sub("", message.text)
    if len(typed) > _TYPED_CHARACTERS:
        typed = typed[:_TYPED_CHARACTERS].partition("\n\n")[0]
    match = _first_request(typed, patterns)
    if not match:
        return None
    text, sources = _content(match), [message.id]
    if not text:  # "Save this" points back: at the sentences before it, or else at the agent's last answer.
        text = typed[: match.start()].strip()
        if len(text.split()) < 4:
            if not previous_reply:
                return None
            text, sources = previous_reply.text, [message.id, previous_reply.id]
    return Note(
        id=derived_id("n", message.id),
        text=clip(text, _MAX_CHARACTERS),
        time=message.time,
        kind="preference" if _PREFERENCE.search(text) else "decision" if _DECISION.search(text) else "fact",
        project=GLOBAL if _EVERYWHERE.search(_paragraph_of(match)) else message.project,
        host=message.host,
        session=message.session,
        sources=tuple(sources),
    )


def _first_request(typed: str, patterns: Sequence[str]) -> re.Match[str] | None:
    matches = []
    for pattern in patterns:
        bare = pattern.removeprefix("(?i)").removeprefix("^")
        for match in re.finditer(f"{_SENTENCE_START}{_POLITE_ASK}(?:{bare})", typed, re.IGNORECASE):
            # "Remember that bug we had?" reminisces; "Could you remember that…?" asks.
            if (match["polite"] and match[0].lower().endswith("that")) or not _QUESTION.match(typed, match.end()):
                matches.append(match)
                break
    return min(matches, key=re.Match.start, default=None)


def _paragraph_of(match: re.Match[str]) -> str:
    before, after = match.string[: match.start()], match.string[match.start() :]
    return before.rpartition("\n\n")[2] + after.partition("\n\n")[0]


def _content(match: re.Match[str]) -> str:
    """The rest of the paragraph, in the user's own words."""
    rest = match.string[match.end() :]
    if rest[:1] in ".!":
        return ""
    rest = rest.lstrip(" \t\n:,-–—").partition("\n\n")[0].strip()
    if rest.lower().startswith("to "):
        rest = rest[3:]
    return rest.removesuffix("?") if len(rest.split()) > 1 or not rest.isascii() else ""

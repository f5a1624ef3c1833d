"""Which part of a prompt a person typed for the agent, and which they pasted, quoted or dictated."""

import re
from itertools import pairwise

from plugin_core.language.wording import Wording, phrase

_FENCED_OR_QUOTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_TAGGED = re.compile(r'<([a-z][\w-]*)(?: [^<>]*)?>.*?</\1>|""".*?"""|\[Pasted text[^\]]*\]', re.DOTALL)
# A quotation of several words. A short one is a name, as in: call them "steps".
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|„[^“]*“|«[^»]*»|「[^」]*」|(?<!\w)\'[^\'\n]{20,}\'(?!\w)')
_LONGEST_NAME = 30
_BEFORE_A_BLOCK = re.compile(r":(?=\s*(?:```|\n>))")
# A log, a diff or a table runs to the end of its paragraph. Nothing shows where a document ends.
_LOG = re.compile(
    r"^(?:[ \t]{4,}[^\s*-]|\t|[+|$❯⏺⎿│]|//|/\*|@@|[\w./-]+\.\w+:\d+|Traceback\b).*(?:\n.+)*", re.MULTILINE
)
_DOCUMENT = re.compile(r"^(?:#{1,6} |---|===|\*\*.*\*\*:?$)", re.MULTILINE)
_BLANK, _QUOTED = "\ufffc", "\ufffd"
_COLON = re.compile(r":\s|：")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？])|\n")
# Beyond this a prompt is mostly pasted material.
_TYPED_CHARACTERS = 4_000

INTRODUCES_OTHER_WORDS = phrase(
    r"\b(?:says?|said|wrote|writes|reads|states|told me|replied|suggest(?:s|ed)|feedback|comments?|review(?:er)?|quote"
    r"|message|e-?mail|ticket|issue|readme|docs?|guide|text|line|sentence|prompt|spec"
    r"|requirements?|translate|summari[sz]e|proofread|reword|rephrase|paste[d]?|following|below|here(?:['’]s| is| are)"
    r"|from (?:the|our|their|slack)|schreibt|schrieb|sagt|dice|dijo|escribió|dit|écrit|diz|disse|escreveu)\b"
    r"|说|写道|翻译",
    examples=["The reviewer wrote", "Add this line to the README", "Translate"],
    near_misses=["One more thing", "From now on", "btw"],
)
INTRODUCES_OUTPUT = phrase(
    r"\b(?:errors?|warnings?|output|logs?|fails|failed|prints|printed)\b", ["I get this error"], ["The guide says"]
)
INTRODUCES_OWN_WISHES = phrase(
    r"\b(?:remember|forget|in mind|from now on|going forward|(?:my|some|few|ground|new|house) rules?)\b",
    examples=["Here are my rules", "Remember the following"],
    near_misses=["The guide says", "Check the lint rules"],
)


def without_blocks(prompt: str) -> str:
    """Without code blocks and block quotes. Of a very long prompt, only the first paragraph is left."""
    text = _FENCED_OR_QUOTED.sub("", _BEFORE_A_BLOCK.sub(".", prompt))
    return text if len(text) <= _TYPED_CHARACTERS else text[:_TYPED_CHARACTERS].partition("\n\n")[0]


def outside_blocks(prompt: str) -> str:
    """All of it but code blocks, block quotes and what a host has tagged as pasted."""
    return _TAGGED.sub("\n", _FENCED_OR_QUOTED.sub("\n", prompt))


def masked(text: str) -> str:
    """With other people's words blanked out. It has the same length, so a match in it is a match in the text."""

    def unless_a_name(quotation: re.Match[str]) -> str:
        is_name = len(quotation[0]) <= _LONGEST_NAME and not re.search(r"[.!?。]\s|\n", quotation[0])
        return quotation[0] if is_name else _QUOTED * len(quotation[0])

    text = _LOG.sub(lambda log: _blank(log[0]), _TAGGED.sub(lambda tagged: _blank(tagged[0]), text))
    text = _QUOTATION.sub(unless_a_name, text)
    start = document.start() if (document := _DOCUMENT.search(text)) else len(text)
    for colon in _COLON.finditer(text[:start]):
        lead_in = "".join(sentences_of(text[: colon.start()])[-1:])
        if INTRODUCES_OWN_WISHES.matches(lead_in):
            continue
        if INTRODUCES_OUTPUT.matches(lead_in):  # A program's output ends with its paragraph.
            output = text[colon.end() :].lstrip().partition("\n\n")[0]
            text = text[: colon.end()] + text[colon.end() :].replace(output, _blank(output), 1)
        elif INTRODUCES_OTHER_WORDS.matches(lead_in):
            start = colon.end()
            break
    return text[:start] + _blank(text[start:])


def own_words(prompt: str) -> str:
    return masked(without_blocks(prompt)).replace(_BLANK, "").replace(_QUOTED, "")


def own_sentences(prompt: str) -> list[str]:
    """One that holds a quotation is whole, and so begins with the person's own words."""
    text = without_blocks(prompt)
    own = masked(text)
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(own)), len(text)]
    spans = ((start, own[start:stop].partition(_BLANK)[0]) for start, stop in pairwise(ends))
    return [text[start : start + len(said)].strip() for start, said in spans if said.strip(f"{_QUOTED} \t\r\n")]


def _blank(text: str) -> str:
    return _BLANK * len(text)


def sentences_of(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


OWN_SENTENCE = Wording(
    lambda prompt: "Never squash." in own_sentences(prompt),
    examples=[
        "Thanks. Never squash.",
        "This error:\n```\nboom\n```\nNever squash.",
        "I get this error:\n\nboom\n\nNever squash.",
        "Here are my rules:\nNever squash.",
    ],
    near_misses=[
        'She said "Rebase first. Never squash. Then push."',
        "The guide says:\n\nRebase first. Never squash.",
        "The hook prints: Rejected. Never squash.",
        "> Never squash.",
        "Is this right?\n\n# Contributing\nNever squash.",
        "<guide>Rebase. Never squash.</guide>",
    ],
)

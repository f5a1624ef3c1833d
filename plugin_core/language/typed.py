"""Which part of a prompt a person typed for the agent, and which they pasted, quoted or dictated."""

import re
from collections.abc import Callable
from itertools import pairwise

from plugin_core.language.wording import Wording, phrase

_FENCED_OR_QUOTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r'<([a-z][\w-]*)(?: [^<>]*)?>|""".*?"""|\[Pasted text[^\[\]]*\]', re.DOTALL)
_CLOSING = re.compile(r"</([a-z][\w-]*)>")
# A quotation of several words. A short one is a name, as in: call them "steps".
_QUOTATION = re.compile(
    r'"[^"]*"|(?:“[^“”]*+){1,4}”|(?:„[^„“]*+){1,4}“|(?:«[^«»]*+){1,4}»|(?:「[^「」]*+){1,4}」'
    r"|(?<!\w)'[^'\n]{20,}'(?!\w)"
)
_LONGEST_NAME = 30
_BEFORE_A_BLOCK = re.compile(r":(?=\s*(?:```|\n>))")
# A log, a diff or a table runs to the end of its paragraph. Nothing shows where a document ends.
_LOG = re.compile(
    r"^(?:[ \t]{4,}[^\s*-]|\t|[+|$❯⏺⎿│]|//|/\*|@@|[\w./-]+\.\w+:\d+|Traceback\b).*(?:\n.+)*", re.MULTILINE
)
_DOCUMENT = re.compile(r"^(?:#{1,6} |---|===|\*\*.*\*\*:?$)", re.MULTILINE)
_BLANK, _QUOTED = "\ufffc", "\ufffd"
_COLON = re.compile(r":\s|：")
_PARAGRAPH = re.compile(r"\S.*(?:\n.+)*")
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
_INTRODUCTIONS = {"wishes": INTRODUCES_OWN_WISHES, "output": INTRODUCES_OUTPUT, "words": INTRODUCES_OTHER_WORDS}


def without_blocks(prompt: str) -> str:
    """Without code blocks and block quotes. Of a very long prompt, only the first paragraph is left."""
    text = _FENCED_OR_QUOTED.sub("", _BEFORE_A_BLOCK.sub(".", prompt))
    return text if len(text) <= _TYPED_CHARACTERS else text[:_TYPED_CHARACTERS].partition("\n\n")[0]


def outside_blocks(prompt: str) -> str:
    """All of it but code blocks, block quotes and what a host has tagged as pasted."""
    return _with_tagged(_FENCED_OR_QUOTED.sub("\n", prompt), lambda _: "\n")


def masked(text: str) -> str:
    """With other people's words blanked out. It has the same length, so a match in it is a match in the text."""

    def unless_a_name(quotation: re.Match[str]) -> str:
        is_name = len(quotation[0]) <= _LONGEST_NAME and not re.search(r"[.!?。]\s|\n", quotation[0])
        return quotation[0] if is_name else _QUOTED * len(quotation[0])

    text = _LOG.sub(lambda log: _blank(log[0]), _with_tagged(text, _blank))
    text = _QUOTATION.sub(unless_a_name, text)
    start = document.start() if (document := _DOCUMENT.search(text)) else len(text)
    return _without_introduced(text[:start]) + _blank(text[start:])


def _without_introduced(text: str) -> str:
    """Blanks what a sentence introduces with a colon as someone else's. One sentence may hold many colons."""
    pieces: list[str] = []
    kept_to = read_to = 0
    introduces: set[str] = set()
    for colon in _COLON.finditer(text):
        if colon.start() < kept_to:
            continue
        *earlier, lead_in = _SENTENCE_END.split(text[read_to : colon.start()].rstrip())
        read_to, introduces = colon.start(), set() if earlier else introduces
        introduces |= {name for name, wording in _INTRODUCTIONS.items() if wording.matches(lead_in)}
        if not introduces or "wishes" in introduces:
            continue
        if "output" not in introduces:
            return "".join(pieces) + text[kept_to : colon.end()] + _blank(text[colon.end() :])
        if output := _PARAGRAPH.search(text, colon.end()):  # A program's output ends with its paragraph.
            pieces += text[kept_to : output.start()], _blank(output[0])
            kept_to = read_to = output.end()
    return "".join(pieces) + text[kept_to:]


def _with_tagged(text: str, replacement: Callable[[str], str]) -> str:
    """Knowing where each tag last closes saves a search to the end for every one that never does."""
    last_closed = {closing[1]: closing.start() for closing in _CLOSING.finditer(text)}
    pieces: list[str] = []
    kept_to = position = 0
    while opening := _OPENING.search(text, position):
        position, name = opening.end(), opening[1]
        if name and last_closed.get(name, -1) < position:
            continue
        if name:
            position = text.index(f"</{name}>", position) + len(f"</{name}>")
        pieces += text[kept_to : opening.start()], replacement(text[opening.start() : position])
        kept_to = position
    return "".join(pieces) + text[kept_to:]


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

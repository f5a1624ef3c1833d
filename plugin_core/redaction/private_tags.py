"""Finds what a person wrapped in <private> tags, and tells a use of the tag from a mention of it."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import zip_longest

from plugin_core.redaction.patterns import Hit, compiled

_TAG = r"(?i)<(?P<closes>/?)private(?P<words>\s[^<>]{0,200}+)?(?<!/)>"
_ATTRIBUTES = r"""(?:\s++[\w-]++=(?:\\?"[^"]*+"|'[^']*+'|[\w-]++))*+\s*+"""
_FENCE = r"(?m)^[ \t>]{0,12}+(`{3,}+(?![^`\n]*+`)|~{3,}+)"
_INLINE_CODE = r"(?<!`)(?:``(?:[^`\n]|`(?!`)){1,400}+``|`[^`\n]++`)"
_QUOTE_PAIRS = ("``", '""', "''", "“”", "‘’", "()", "[]", "**")

# What follows the tag when it is the subject of the sentence, whatever came before.
_NAMED = r"""(?ix)
    [ -](?:(?:xml|html|opening|closing|open|start)[ ])?
        (?:tags?|blocks?|markers?|markup|elements?|wrappers?|syntax|sections?|spans?|feature|placeholders?)\b
  | [.,;?!)]++(?:\s|\Z) | \s*+\Z"""
_VERB = r"""(?ix) [ ]
    (?:is|isn't|was|does|doesn't|did|didn't|works?|hides|means|opens|starts|marks|keeps|strips|removes|gets|has
      |won't|wasn't|aren't|seems|stays|goes|cuts|breaks|broke|appears|shouldn't
      |should|will|would|can|can't|cannot|must|only|never|handling|parsing|support|content|text)\b"""
_LEADS_TO_A_MENTION = r"""(?ix) \b
    (?:the|an?|in|inside|within|with|without|of|about|for|between|after|before|like|as|by|on|to|does|is|if|when|whether
      |us(?:e|es|ed|ing)|typ(?:e|es|ed|ing)|writ(?:e|es|ing)|wrote|add(?:s|ed|ing)?|put|supports?|mentions?|handles?
      |sees?|says?|shows?|prints?|called|literal|unclosed|open|close|bare|stray|strips?|try)[ ]\Z"""
_GRAMMAR_WORD = r"""(?ix) [ ]
    (?:to|and|or|but|for|when|if|so|that|which|around|before|after|in|inside|at|on|as|with|without|from|instead|here
      |do|are|then|because|too|anywhere|yet|again|correctly|properly)\b"""
_CALLED_A_TAG = r"(?i)[ -](?:[a-z]{1,8}+ )?(?:tags?|markers?|markup|syntax)\b"
_TELLING = r"[\d@]|[a-z,:] [A-Z][A-Za-z]"
# What stands between the two tags when a text explains them.
_STAND_IN = r"""(?ix) (?:[\W_]|\b(?:and|or|then|it|with|ends?|close[sd]?|opens?|tags?|a|the|to|before|after|your
    |some|text|content|stuff|secret|private|something|this|here|like|so
    |foo|bar|x+|my|secrets|notes?|example|anything|whatever|hidden|sensitive|info|data|value|goes)\b)*+"""


def find_private(text: str) -> list[Hit]:
    """Each private block, tags included. Two may overlap."""
    return [*find_blocks(text), *find_doubted(text)]


def find_doubted(text: str) -> Iterator[Hit]:
    """What follows a tag that `find_blocks` took for a mention, where being wrong about that would cost something.

    The words around a pair never excuse what is inside it. An open tag hides the rest of its paragraph if its line goes
    on with a number, a name or an address.
    """
    tags = [tag for tag in compiled(_TAG).finditer(text) if compiled(_ATTRIBUTES).fullmatch(tag["words"] or "")]
    edges = [edge for block in find_blocks(text) for edge in block[:2]] if tags else []
    code_edges, hidden_to = _code_edges(text) if tags else [], 0
    for tag, following in zip_longest(tags, tags[1:]):
        is_type_argument = tag[0] == "<Private>" and text[tag.start() - 1 : tag.start()].isalnum()
        if tag["closes"] or is_type_argument or bisect(edges, tag.start()) % 2:
            continue
        if following and following["closes"] and not (_is_quoted(tag) and _is_quoted(following)):
            if not compiled(_STAND_IN).fullmatch(text, tag.end(), following.start()):
                yield Hit(tag.start(), following.end(), is_guess=True)
        elif tag.end() > hidden_to and not (_is_quoted(tag) or compiled(_CALLED_A_TAG).match(text, tag.end())):
            in_code = bisect(code_edges, tag.start()) % 2 == 1
            line = text[tag.end() : following.start() if following else None][:400].partition("\n")[0]
            if compiled(r"\A\w" if in_code else _TELLING).search(line):
                end = compiled(r"[`\n]" if in_code else r"\n[ \t\r]*+\n").search(text, tag.end())
                hidden_to = end.start() if end else len(text)
                yield Hit(tag.start(), hidden_to, is_guess=True)


def _is_quoted(tag: re.Match[str]) -> bool:
    text = tag.string
    return text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 2].lstrip("\\")[:1] in _QUOTE_PAIRS


def find_blocks(text: str) -> Iterator[Hit]:
    """Tags nest, and one left open hides the rest of the text.

    A tag that reads as a mention or a placeholder opens nothing, unless a closing tag turns up that no other explains.
    """
    code_edges: list[int] | None = None
    depth = start = 0
    doubtful: tuple[int, int] | None = None
    for tag in compiled(_TAG).finditer(text):
        before = text[max(0, tag.start() - 20) : tag.start()]
        is_quoted = _is_quoted(tag)
        if not tag["closes"]:
            code_edges = _code_edges(text) if code_edges is None else code_edges
            in_code = bisect(code_edges, tag.start()) % 2 == 1
            is_placeholder = not compiled(_ATTRIBUTES).fullmatch(tag["words"] or "")
            is_mention = is_quoted or _reads_as_mention(before, tag)
            if is_placeholder or is_mention or (in_code and not depth):
                doubtful = doubtful if depth or (doubtful and is_placeholder) else tag.span()
            else:
                start, depth, doubtful = start if depth else tag.start(), depth + 1, None
        elif is_quoted and before.endswith("`"):
            doubtful = None
        elif depth:
            depth -= 1
            if not depth and not _is_illustration(text, start, tag.start()):
                yield Hit(start, tag.end())
        elif doubtful:
            is_explained = compiled(_STAND_IN).fullmatch(text, doubtful[1], tag.start())
            if not is_explained and not compiled(_LEADS_TO_A_MENTION).search(before):
                yield Hit(doubtful[0], tag.end(), is_guess=True)
            doubtful = None
    if depth:
        yield Hit(start, len(text), is_guess=True)


def _is_illustration(text: str, start: int, closing_start: int) -> bool:
    """The pair holds no word at all, as in `<private>…</private>`."""
    return compiled(r"<[^>]*+>[\s.…/]*+").fullmatch(text, start, closing_start) is not None


def _reads_as_mention(before: str, tag: re.Match[str]) -> bool:
    text, end = tag.string, tag.end()
    is_type_argument = before[-1:].isalnum() and tag[0] == "<Private>"
    if is_type_argument or compiled(_NAMED).match(text, end):
        return True
    if compiled(_VERB).match(text, end):
        return compiled(r"\w \Z").search(before) is not None
    return bool(compiled(_GRAMMAR_WORD).match(text, end) and compiled(_LEADS_TO_A_MENTION).search(before))


def _code_edges(text: str) -> list[int]:
    """Where Markdown code starts and ends, in turn. A fence that is never closed is not taken for code."""
    edges: list[int] = []
    prose_start, opening, opening_start = 0, "", 0
    for fence in compiled(_FENCE).finditer(text):
        if not opening:
            opening, opening_start = fence[1], fence.start()
        elif fence[1].startswith(opening):
            edges += *_inline_edges(text, prose_start, opening_start), opening_start, fence.end()
            prose_start, opening = fence.end(), ""
    return [*edges, *_inline_edges(text, prose_start, len(text))]


def _inline_edges(text: str, start: int, end: int) -> Iterator[int]:
    for code in compiled(_INLINE_CODE).finditer(text, start, end):
        yield from code.span()

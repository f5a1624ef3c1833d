"""Markdown as a tree that the page builds element by element, so that stored text never passes through an HTML parser.

A node is a string, or a list of a tag, its attributes and its children.
"""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

Node = str | list[Any]

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# A pasted log or stack trace would otherwise turn into headings, and lose its lines of the form "[name]: value".
_PARSER.disable(["lheading", "reference"])
_LONGEST_PARSED = 200_000
_DEEPEST = 40
"""Emphasis nests without limit, and a tree that deep could be neither sent nor built."""
_OPERAND_END = re.compile(r"[\w)\]/]", re.ASCII)
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


def tree_of(text: str) -> list[Node]:
    """Each block has `start`, its offset in the text, by which the page finds a search's match."""
    tokens = _PARSER.parse(text) if len(text) <= _LONGEST_PARSED else []
    # The parser drops whatever lies beyond its limit on nesting.
    if not tokens or any(token.level >= _PARSER.options["maxNesting"] - 1 for token in tokens):
        return [["pre", {"start": 0}, text]] if text else []
    line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
    return _nodes(tokens, line_starts)


def tree_as_typed(text: str) -> list[Node]:
    """For a prompt, in which any character may be meant as itself. The parts are there for a match to be found by."""
    parts = re.finditer(r".+?(?:\n\n+|\Z)", text, re.DOTALL)
    return [["typed", {"start": part.start()}, part[0]] for part in parts]


def _with_literal_marks(tokens: Sequence[Token]) -> list[Token]:
    """CommonMark finds emphasis in `a*b*c`, `2**8 + 2**4` and `__init__`. In talk about code there is none."""
    result, opened = list(tokens), []
    for place, token in enumerate(tokens):
        if token.tag in ("em", "strong") and token.nesting == 1:
            opened.append(place)
        elif token.tag in ("em", "strong"):
            start = opened.pop()
            before = next((each.content for each in reversed(tokens[max(start - 2, 0) : start]) if each.content), "")
            if token.markup == "__" or _OPERAND_END.match(before[-1:]):
                result[start] = result[place] = Token("text", "", 0, content=token.markup)
    return result


def _nodes(tokens: Sequence[Token], line_starts: list[int]) -> list[Node]:
    top: list[Any] = []
    open_nodes = [top]
    for token in tokens:
        if token.nesting == -1:
            open_nodes.pop()
        elif token.type == "inline":
            open_nodes[-1] += _nodes(_with_literal_marks(token.children or ()), line_starts)
        elif token.nesting == 0:
            open_nodes[-1].append(_leaf(token, line_starts))
        elif token.hidden or len(open_nodes) > _DEEPEST:  # Its children go straight into its parent.
            open_nodes.append(open_nodes[-1])
        else:
            open_nodes[-1].append(node := [token.tag, _attributes(token, line_starts)])
            open_nodes.append(node)
    return top


def _leaf(token: Token, line_starts: list[int]) -> Node:
    match token.type:
        case "fence" | "code_block":
            language = {"language": token.info.split()[0][:20]} if token.info.strip() else {}
            return ["pre", _attributes(token, line_starts) | language, token.content.removesuffix("\n")]
        case "code_inline":
            return ["code", {}, token.content]
        case "image":  # Loading it would tell its site that this memory was read.
            return ["a", _attributes(token, line_starts), f"[image: {token.content or 'no description'}]"]
        case "softbreak" | "hardbreak":
            return "\n"
        case "hr":
            return ["hr", {}]
    return token.content


def _attributes(token: Token, line_starts: list[int]) -> dict[str, Any]:
    attributes: dict[str, Any] = {"start": line_starts[token.map[0]]} if token.map else {}
    if address := str(token.attrGet("href") or token.attrGet("src") or ""):
        attributes["href" if _WEB_ADDRESS.match(address) else "path"] = address
    if token.tag == "ol" and (first := token.attrGet("start")) is not None:
        attributes["first"] = first
    if alignment := token.attrGet("style"):
        attributes["align"] = str(alignment).removeprefix("text-align:")
    return attributes

"""JSON with comments and trailing commas, edited by splicing text so that everything else stays as it was typed."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

from installers.writer.formats.syntax import Address, Malformed, line_start

_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*")
_REST_OF_LINE = re.compile(rf"(?:[ \t]+|{_COMMENT})*")
_SCALAR = re.compile(rf"{_STRING}|-?\d[\d.eE+-]*|true|false|null")


@dataclass
class _Node:
    value: Any
    start: int
    end: int
    entry_start: int
    """Where its key starts, if it has one."""
    key: str | int = 0
    comma: int | None = None
    children: list["_Node"] = field(default_factory=list)


def parse(text: str) -> Any:
    return {} if _is_blank(text) else _root(text).value


def put(text: str, address: Address, value: Any) -> str:
    if _is_blank(text):
        text += ("\n" if text and not text.endswith("\n") else "") + "{}\n"
    parent = _find(_root(text), address[:-1])
    if old := _child(parent, address[-1]):
        one_line = "\n" not in text[old.start : old.end]
        rendered = _one_line(value) if one_line else _indented(text, value, _indent_at(text, old.entry_start))
        return text[: old.start] + rendered + _comments_within(text, old) + text[old.end :]
    label = f"{_one_line(address[-1])}: " if isinstance(parent.value, dict) else ""
    return _append(text, parent, label, value) if parent.children else _fill(text, parent, label, value)


def drop(text: str, address: Address) -> str:
    parent = _find(_root(text), address[:-1])
    node = _find(parent, address[-1:])
    comments = _comments_within(text, node)
    if node.comma is not None:
        text = text[: node.comma] + text[node.comma + 1 :]
    before, after = text[: node.entry_start], text[node.end :]
    if comments:
        before += comments.lstrip()
    elif re.match(r"[ \t]*\r?\n", after):
        before = re.sub(r"(\r?\n)?[ \t]*\Z", "", before, count=1)
    elif node is parent.children[0] or not before[line_start(text, node.entry_start) :].strip():
        after = after.lstrip(" ") if node.comma is not None else after
    else:
        before = before.removesuffix(" ")
    text = before + after
    if len(parent.children) == 1:
        return text[: parent.start] + re.sub(r"\A(.)\s+(?=[]}])", r"\1", text[parent.start :])
    if node.comma is None and (comma := parent.children[-2].comma):
        return text[:comma] + text[comma + 1 :]
    return text


def _append(text: str, parent: _Node, label: str, value: Any) -> str:
    """Add an entry after the last one and in its manner: on its own line or not, with a trailing comma or not."""
    last = parent.children[-1]
    at, separator, trailing = (last.end, ",", "") if last.comma is None else (last.comma + 1, "", ",")
    if text[line_start(text, last.entry_start) : last.entry_start].strip():
        return f"{text[:at]}{separator} {label}{_one_line(value)}{trailing}{text[at:]}"
    # A comment at the end of the last entry's line is about that entry, and stays with it.
    line_end = _skip(_REST_OF_LINE, text, at)
    indent = _indent_at(text, last.entry_start)
    entry = f"\n{indent}{label}{_indented(text, value, indent)}{trailing}"
    if text.startswith("\r\n", line_end):
        entry = entry.replace("\n", "\r\n")
    return text[:at] + separator + text[at:line_end] + entry + text[line_end:]


def _fill(text: str, parent: _Node, label: str, value: Any) -> str:
    """Give an empty container its first entry, after any comments in it."""
    outer = _indent_at(text, parent.start)
    inner = outer + _indent_unit(text)
    head = text[: parent.end - 1].rstrip(" \t\r\n")
    return f"{head}\n{inner}{label}{_indented(text, value, inner)}\n{outer}{text[parent.end - 1 :]}"


def _comments_within(text: str, node: _Node) -> str:
    """We write no comments, so any inside a value that is going away are the user's, and are kept."""
    tokens = re.findall(f"{_STRING}|{_COMMENT}", text[node.entry_start : node.end])
    indent = _indent_at(text, node.entry_start)
    return "".join(f" {token}\n{indent}" for token in tokens if token.startswith("/"))


def _one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _indented(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=_indent_unit(text)).replace("\n", "\n" + indent)


def _indent_unit(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _indent_at(text: str, offset: int) -> str:
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _find(node: _Node, address: Address) -> _Node:
    for key in address:
        child = _child(node, key)
        if child is None:
            raise KeyError(key)
        node = child
    return node


def _child(node: _Node, key: str | int) -> _Node | None:
    # Of two members with one name, hosts read the last.
    return next((child for child in reversed(node.children) if child.key == key), None)


def _is_blank(text: str) -> bool:
    return _skip(_GAP, text, 0) == len(text)


def _root(text: str) -> _Node:
    root = _read_value(text, _skip(_GAP, text, 0))
    if (end := _skip(_GAP, text, root.end)) < len(text):
        _fail(text, end, "expected the end of the file")
    return root


def _read_value(text: str, start: int) -> _Node:
    if text.startswith(("{", "["), start):
        return _read_container(text, start)
    end = _skip(_SCALAR, text, start)
    try:
        return _Node(json.loads(text[start:end]), start, end, start)
    except ValueError:
        _fail(text, start, "expected a JSON value")


def _read_container(text: str, start: int) -> _Node:
    is_object = text[start] == "{"
    closer = "}" if is_object else "]"
    children: list[_Node] = []
    at = _skip(_GAP, text, start + 1)
    while not text.startswith(closer, at):
        if children and children[-1].comma is None:
            _fail(text, at, f"expected a comma or {closer}")
        child = _read_member(text, at) if is_object else _read_value(text, at)
        if not is_object:
            child.key = len(children)
        children.append(child)
        at = _skip(_GAP, text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(_GAP, text, at + 1)
    value = {child.key: child.value for child in children} if is_object else [child.value for child in children]
    return _Node(value, start, at + 1, start, children=children)


def _read_member(text: str, start: int) -> _Node:
    if not text.startswith('"', start):
        _fail(text, start, "expected a name in double quotes")
    name = _read_value(text, start)
    colon = _skip(_GAP, text, name.end)
    if not text.startswith(":", colon):
        _fail(text, colon, "expected a colon")
    node = _read_value(text, _skip(_GAP, text, colon + 1))
    node.key, node.entry_start = name.value, start
    return node


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _fail(text: str, offset: int, reason: str) -> NoReturn:
    raise Malformed(text.count("\n", 0, offset) + 1, reason)

"""TOML, edited one statement at a time.

tomlkit is given only the statement that changes. Given the whole file, it counts the comments above a table as part of
the table before, and would delete them along with ours.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tomlkit

from installers.writer.formats.syntax import Address, Malformed, insert_lines, remove_lines

_STRING = r'''"""(?:\\[\s\S]|[^\\])*?"{3,5}|\'\'\'[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_TOKEN = re.compile(rf"{_STRING}|#.*|[][{{}}=\n]|\Z")


@dataclass(frozen=True)
class _Statement:
    """A table's header or a `key = value`, as whole lines."""

    table: Address
    key: Address
    start: int
    end: int

    @property
    def address(self) -> Address:
        return self.table + self.key


def parse(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        reason, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        raise Malformed(int(line[1]) if line else text.rstrip().count("\n") + 1, reason) from None


def put(text: str, address: Address, value: Any) -> str:
    statements = list(_statements(text))
    if holder := next((each for each in statements if each.key and _within(address, each.address)), None):
        return _edit_statement(text, holder, address, value)
    if any(_within(each.address, address) for each in statements):
        return put(drop(text, address), address, value)
    parent = address[:-1]
    siblings = [each for each in statements if _within(each.address, parent) and _within(parent, each.table)]
    if siblings and not isinstance(value, dict):
        key = tomlkit.key([str(part) for part in address[len(siblings[-1].table) :]])
        return insert_lines(text, siblings[-1].end, f"{key.as_string()} = {_inline(value).as_string()}\n")
    is_table = bool(parent) or isinstance(value, dict)
    for part in reversed(address):
        value = {part: value}
    if not is_table:
        return insert_lines(text, 0, tomlkit.dumps(value))
    return insert_lines(text, len(text), ("\n" if text else "") + tomlkit.dumps(value))


def drop(text: str, address: Address) -> str:
    for statement in reversed(list(_statements(text))):
        if _within(statement.address, address):
            start = statement.start
            if not statement.key and text.endswith("\n\n", 0, start):
                start -= 1  # The blank line that `put` leaves above a table.
            text = remove_lines(text, start, statement.end)
        elif statement.key and _within(address, statement.address):
            return _edit_statement(text, statement, address, None)
    if len(address) > 1 and not any(_within(each.address, address[:-1]) for each in _statements(text)):
        return put(text, address[:-1], {})  # The parent was only implied by what has just gone.
    return text


def _edit_statement(text: str, statement: _Statement, address: Address, value: Any) -> str:
    """Set a value at or inside one `key = value`. None, which TOML lacks, removes it."""
    document = tomlkit.parse(text[statement.start : statement.end])
    *parents, last = address[len(statement.table) :]
    container: Any = document
    for key in parents:
        container = container[key]
    if value is None:
        del container[last]
    elif last == len(container):
        container.append(_inline(value))
    else:
        container[last] = _inline(value)
    return text[: statement.start] + document.as_string() + text[statement.end :]


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.item(value)


def _statements(text: str) -> Iterator[_Statement]:
    """Split valid TOML at the line ends that are outside strings and brackets."""
    table: Address = ()
    start, depth, equals = 0, 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "=":
            equals = equals or token.end()
        elif token[0] in ("\n", "") and not depth:
            if equals:
                yield _Statement(table, _keys(text[start:equals] + "0"), start, token.end())
            elif text[start : token.end()].lstrip().startswith("["):
                table = _keys(text[start : token.end()])
                yield _Statement(table, (), start, token.end())
            start, equals = token.end(), 0


def _keys(source: str) -> Address:
    """The parts of a dotted key or a header, with their quoting undone."""
    keys = []
    data = tomllib.loads(source)
    while isinstance(data, dict) and data:
        key, data = data.popitem()
        keys.append(key)
    return tuple(keys)


def _within(address: Address, outer: Address) -> bool:
    return address[: len(outer)] == outer

"""What a check may say, and the one line of JSON that a note keeps it as."""

import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import chain, islice, product
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.redaction import redact

RUN, EDIT, FINISH = "run", "edit", "finish"
STOP, REMIND = "stop", "remind"
_GLOBS, _PATTERNS = ("path", "unless_edited"), ("match", "branch", "unless_ran", "unless_asked")
_LONGEST, _MOST_GLOBS = 500, 20
_MOST_REPEATS = 1_000
"""Compiling a pattern writes its repeats out, and no deadline covers that."""


class BadCheck(HoldoverError):
    """Its text is the reason."""


@dataclass(frozen=True)
class Check:
    """docs/rules.md says what each field means."""

    before: str = ""
    match: str = ""
    path: tuple[str, ...] = ()
    action: str = ""
    branch: str = ""
    unless_ran: str = ""
    unless_edited: tuple[str, ...] = ()
    unless_asked: str = ""

    @property
    def is_a_prohibition(self) -> bool:
        """Otherwise it asks for a step, and taking that step satisfies it."""
        return self.before != FINISH and not (self.unless_ran or self.unless_edited)


def checked(given: object) -> str:
    """The line to keep for a JSON text or a mapping, or else `BadCheck`."""
    try:
        found = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError) as error:
        raise BadCheck("it is not valid JSON. In a pattern, write each backslash twice") from error
    if not isinstance(found, dict):
        raise BadCheck('it is not an object, such as {"before": "run", "match": "git push --force"}')
    names = [each.name for each in fields(Check)]
    if unknown := [str(name)[:30] for name in found if name not in names]:
        raise BadCheck(f"it has no key {redact(unknown[0])!r}. Use: {', '.join(names)}")
    values = {name: _value(name, found[name]) for name in names if found.get(name)}
    check = Check(**values)
    if check.before not in (RUN, EDIT, FINISH):
        raise BadCheck(f'"before" must be {RUN}, {EDIT} or {FINISH}')
    if check.action not in ("", STOP, REMIND):
        raise BadCheck(f'"action" must be {STOP} or {REMIND}')
    if check.before == FINISH and check.match:
        raise BadCheck('the end of a turn has no text for "match". Use "path" or "unless_ran"')
    if check.before == RUN and not check.match:
        raise BadCheck('it would hold up every command. Say which with "match"')
    return json.dumps(values, ensure_ascii=False)


@lru_cache(maxsize=512)
def check_in(line: str) -> Check:
    check = Check(**json.loads(line))
    return replace(check, path=tuple(check.path), unless_edited=tuple(check.unless_edited))


def parsed(pattern: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as "possible nested set".
        return _parser.parse(pattern)


def _value(name: str, value: object) -> Any:
    if name not in _GLOBS:
        text = _text(name, value)
        return _pattern(name, text) if name in _PATTERNS else text
    given = (_text(name, each).removeprefix("./") for each in (value if isinstance(value, list) else [value]))
    globs = list(islice(chain.from_iterable(map(_without_braces, given)), _MOST_GLOBS + 1))
    if len(globs) > _MOST_GLOBS:
        raise BadCheck(f'"{name}" has over {_MOST_GLOBS} globs')
    if any(not glob or glob.startswith(("/", "~", "../")) for glob in globs):
        raise BadCheck(f'"{name}" must be given from the top of the repository, such as src/*.py')
    return globs


def _without_braces(glob: str) -> Iterator[str]:
    """`*.{ts,tsx}` stands for two globs."""
    parts = re.split(r"\{([^{}]*,[^{}]*)\}", glob)
    return map("".join, product(*(part.split(",") if number % 2 else [part] for number, part in enumerate(parts))))


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise BadCheck(f'"{name}" must be text')
    if len(value) > _LONGEST:
        raise BadCheck(f'"{name}" is over {_LONGEST} characters')
    if "\b" in value:  # JSON and YAML both read \b within double quotes as a backspace.
        value = value.replace("\b", r"\b")
    if redact(value, certain=True) != value:
        raise BadCheck(f'"{name}" holds a secret')
    return value.encode(errors="replace").decode()


def _pattern(name: str, text: str) -> str:
    try:
        repeats = _repeats(parsed(text))
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise BadCheck(f'"{name}" is not a regular expression: {error}') from error
    if repeats > _MOST_REPEATS:
        raise BadCheck(f'"{name}" asks for over {_MOST_REPEATS:,} repeats')
    return text


def _repeats(pattern: Any) -> int:
    """Those of repeats within repeats multiply."""

    def inner(value: Any) -> Iterator[int]:
        if isinstance(value, _parser.SubPattern):
            yield _repeats(value)
        elif isinstance(value, list | tuple):
            yield from (count for each in value for count in inner(each))

    counts = (
        (value[0] + 1 if operator.name.endswith("_REPEAT") else 1) * max(inner(value), default=1)
        for operator, value in pattern
    )
    return max(counts, default=1)

"""A person's own front matter fields, which Obsidian calls properties. Many notes keep all their facts there."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from plugin_core.language.properties import HOUSEKEEPING
from plugin_core.redaction import redact
from plugin_core.util.text import clip, one_line

TYPE_FIELDS = ("type", "kind", "category", "categories")
_MOST_VALUES = 300
_DEEPEST = 4
_VALUE_CHARACTERS = 2_000


def properties_in(fields: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """Each name with its value as one redacted line. A nested field is named `outer.inner`. Empty ones go."""
    values: dict[str, list[str]] = {}
    own = {name: value for name, value in fields.items() if not HOUSEKEEPING.matches(name)}
    # With YAML's aliases, a few lines can stand for endless values.
    for name, value in islice(_flattened("", own, _DEEPEST), _MOST_VALUES):
        if value.strip():
            values.setdefault(one_line(redact(name)), []).append(_redacted(name, value))
    return tuple((name, clip(", ".join(listed), _VALUE_CHARACTERS)) for name, listed in values.items())


def types_of(properties: Iterable[tuple[str, str]]) -> list[str]:
    """What its owner files a note as, such as "book" for `categories: ["[[Book]]"]`."""
    words = (word for name, value in properties if name in TYPE_FIELDS for word in value.split(", "))
    return list(dict.fromkeys(word.strip("[]#").casefold() for word in words))


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif not (value and depth):
        yield name, ""
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}" if name else key, inner, depth - 1)
    else:
        for each in value:
            is_link = isinstance(each, list) and len(each) == 1 and isinstance(each[0], str)  # Written with no quotes.
            yield from _flattened(name, f"[[{each[0]}]]" if is_link else each, depth - 1)


def _redacted(name: str, value: str) -> str:
    """A password may be known only by the name before it."""
    lead = f"{redact(name)}: "
    return one_line(redact(lead + value).removeprefix(lead))

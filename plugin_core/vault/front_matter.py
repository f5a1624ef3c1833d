"""A Markdown file's YAML front matter: reading it, writing it, and changing it without disturbing the rest."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

_FENCED = re.compile(r"\s*^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_MAX_CHARACTERS = 100_000


def parse(document: str) -> tuple[dict[str, Any], str]:
    """The fields and the body. Every scalar stays text, so `title: no` is not a boolean. Keys are in lower case."""
    match = _FENCED.match(document)
    if not match:
        return {}, document
    if len(match[1]) > _MAX_CHARACTERS:
        raise ValueError(f"its front matter is over {_MAX_CHARACTERS:,} characters")
    try:
        fields = yaml.load(_with_plain_spaces(match[1]), Loader=yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = document.count("\n", 0, match.start(1)) + 1 + (mark.line if mark else 0)
        raise ValueError(f"its front matter is not valid YAML at line {line}") from error
    if not isinstance(fields, dict):
        return {}, document  # Two horizontal rules with prose between them.
    return {_plain(key): value for key, value in fields.items()}, document[match.end() :]


def render(fields: Mapping[str, Any], body: str) -> str:
    return f"---\n{''.join(_line(name, value) for name, value in fields.items())}---\n{body}\n"


def edit(document: str, changes: Mapping[str, Any], body: str | None = None) -> str:
    """Set fields, or with None remove them. Every other line keeps its comments, quotes and place."""
    before, old_body = parse(document)
    match = _FENCED.match(document) if old_body != document else None
    opening, block, closing = "---\n", "", "---\n"
    if match:
        opening, block, closing = document[: match.start(1)], match[1], document[match.end(1) : match.end()]
    for name, value in changes.items():
        block = _with_field(block, name, value)
    edited = opening + block + closing.rstrip("\n") + "\n" + (old_body if body is None else body + "\n")

    expected = {**before, **parse(render(changes, ""))[0]}
    if parse(edited)[0] != {name: value for name, value in expected.items() if changes.get(name, "") is not None}:
        raise ValueError("its front matter is written in a form that cannot be changed safely")
    return edited


def _with_field(block: str, name: str, value: Any) -> str:
    """Splice at the lines that the YAML parser reports for the field."""
    lines = block.splitlines(keepends=True)
    start = stop = len(lines)
    root = yaml.compose(_with_plain_spaces(block), Loader=yaml.BaseLoader)
    for key, old in root.value if root else ():
        if _plain(key.value) == name:
            while isinstance(old, yaml.CollectionNode) and old.value and not old.flow_style:
                old = old.value[-1][1] if isinstance(old, yaml.MappingNode) else old.value[-1]
            start, stop = key.start_mark.line, old.end_mark.line + bool(old.end_mark.column)
    lines[start:stop] = [] if value is None else [_line(name, value)]
    return "".join(lines)


def _with_plain_spaces(block: str) -> str:
    """Text pasted from a web page has no-break spaces after its keys, where YAML would see no field at all."""
    return re.sub(r"(?m)^([\w -]{1,60}:)\xa0", r"\1 ", block)


def _line(name: str, value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{name}: [{', '.join(_scalar(each) for each in value)}]\n"
    return f"{name}: {_scalar(value)}\n"


def _scalar(value: Any) -> str:
    """Bare where that is safe in any YAML reader, else quoted on one line, so that no value can end the block."""
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    word = re.fullmatch(r"[A-Za-z/][\w./-]*(?: [\w./-]+)*", text) and isinstance(yaml.safe_load(text), str)
    if word or re.fullmatch(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?", text):
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).strip()


def _plain(key: object) -> str:
    return re.sub(r"[ -]", "_", str(key).strip().lower())

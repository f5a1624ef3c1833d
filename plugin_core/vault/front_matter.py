"""A Markdown file's YAML front matter: reading it, writing it, and changing it without disturbing the rest."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import yaml

_FENCED = re.compile(r"\s*^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_MAX_CHARACTERS = 100_000
_UNSAFE = "its front matter is written in a form that cannot be changed safely"


class Value(NamedTuple):
    """One value of a field, and where the document has it, quotes included."""

    name: str
    text: str
    start: int
    end: int


class _Loader(yaml.BaseLoader):
    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        """What stands in quotes is meant exactly, its spaces and the word null included."""
        text = str(node.value)
        if getattr(node, "style", None) in ('"', "'"):
            return text
        return "" if text in ("null", "~") else text.strip()


def parse(document: str) -> tuple[dict[str, Any], str]:
    """The fields and the body. Every scalar stays text, so `title: no` is not a boolean. Keys are in lower case."""
    match = _FENCED.match(document)
    if not match:
        return {}, document
    if len(match[1]) > _MAX_CHARACTERS:
        raise ValueError(f"its front matter is over {_MAX_CHARACTERS:,} characters")
    try:
        fields = yaml.load(_with_plain_spaces(match[1]), Loader=_Loader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = document.count("\n", 0, match.start(1)) + 1 + (mark.line if mark else 0)
        raise ValueError(f"its front matter is not valid YAML at line {line}") from error
    if not isinstance(fields, dict):
        return {}, document  # Two horizontal rules with prose between them.
    return {_plain(key): value for key, value in fields.items()}, document[match.end() :]


def block_of(document: str) -> str:
    """The front matter as it is written, whether or not it is valid."""
    match = _FENCED.match(document)
    return match[1] if match else ""


def render(fields: Mapping[str, Any], body: str) -> str:
    return f"---\n{''.join(_line(name, value) for name, value in fields.items())}---\n{body}\n"


def edit(document: str, changes: Mapping[str, Any], body: str | None = None) -> str:
    """Set fields, or with None remove them. Every other line keeps its comments, quotes and place."""
    before, old_body = parse(document)
    match = _FENCED.match(document) if old_body != document else None
    opening, block, closing = "---\n", "", "---\n"
    if match:
        opening, block, closing = document[: match.start(1)], match[1], document[match.end(1) : match.end()]
    wanted = parse(render(changes, ""))[0]
    for name, value in changes.items():
        if value is None or before.get(name) != wanted.get(name):
            block = _with_field(block, name, value)
    body = old_body if body is None else body + "\n"
    if not (block or (match and not before) or _FENCED.match(body)):  # The fences go with the last field.
        return body
    edited = opening + block + (closing.rstrip("\n") + "\n" if body else closing) + body

    expected = {**before, **wanted}
    if parse(edited)[0] != {name: value for name, value in expected.items() if changes.get(name, "") is not None}:
        raise ValueError(_UNSAFE)
    return edited


def one_line_values(document: str) -> Iterator[Value]:
    """The fields' values and the items of their lists, except blocks of text. Broken YAML has none."""
    match = _FENCED.match(document)
    try:
        root = _composed(match[1]) if match and parse(document)[0] else None
    except ValueError:
        return
    for key, node in root.value if root else ():
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            # An alias is reported at the place of its anchor, which is an earlier field's.
            is_own = item.start_mark.index >= key.end_mark.index
            if match and is_own and isinstance(item, yaml.ScalarNode) and item.style not in ("|", ">"):
                start, end = (match.start(1) + mark.index for mark in (item.start_mark, item.end_mark))
                yield Value(_plain(key.value), item.value, start, end)


def _with_field(block: str, name: str, value: Any) -> str:
    """Splice at the offsets that the YAML parser reports for the field. Comments in and after it stay."""
    root = _composed(block)
    if root and (not isinstance(root, yaml.MappingNode) or root.flow_style):
        raise ValueError(_UNSAFE)
    line = "" if value is None else _line(name, value)
    found = [(key, node) for key, node in (root.value if root else ()) if _plain(key.value) == name]
    if not found:
        return block + line
    key, node = found[-1]
    while isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    start = key.start_mark.index
    end = start + len(block[start : node.end_mark.index].rstrip())
    after, _, rest = block[end:].partition("\n")
    last_line = line.removesuffix("\n") + after if line else after.lstrip()
    lines = [*_comments_in(block, start, end), *filter(None, [last_line])]
    return block[:start] + "".join(f"{each}\n" for each in lines) + rest


def _comments_in(block: str, start: int, end: int) -> Iterator[str]:
    """Only a # between two tokens starts a comment."""
    for token, following in pairwise(yaml.scan(_with_plain_spaces(block), Loader=yaml.BaseLoader)):
        if start <= token.end_mark.index <= following.start_mark.index < end:
            yield from re.findall("#.*", block[token.end_mark.index : following.start_mark.index])


def _composed(block: str) -> Any:
    try:
        return yaml.compose(_with_plain_spaces(block), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:  # An earlier change broke it, as by removing an anchor.
        raise ValueError(_UNSAFE) from error


def _with_plain_spaces(block: str) -> str:
    """Text pasted from a web page has no-break spaces after its keys, where YAML would see no field at all."""
    return re.sub(r"(?m)^([\w -]{1,60}:)\xa0", r"\1 ", block)


def _line(name: str, value: Any) -> str:
    if isinstance(value, dict):
        return f"{name}:\n" + "".join(f"  {_line(key, inner)}" for key, inner in value.items())
    if isinstance(value, tuple | list):
        return f"{name}: [{', '.join(scalar(element) for element in value)}]\n"
    return f"{name}: {scalar(value)}\n"


def scalar(value: Any) -> str:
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

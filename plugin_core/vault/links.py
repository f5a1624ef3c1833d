"""Links and observations, as Obsidian and basic-memory write them.

[[Target]] anywhere is a link. A line `- relation [[Target]]`, or a front matter field `relation: "[[Target]]"`, gives
it a type. A line `- [category] text` is an observation.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

MENTIONS = "mentions"
_FORGOTTEN = "(forgotten)"

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")
_FILE = re.compile(r"\.(?:base|canvas|pdf|png|jpe?g|gif|webp|avif|svg|mp[34]|m4a|wav|webm|mov)\Z", re.IGNORECASE)
"""Obsidian links to and embeds these as it does notes, but they are none."""
_RELATION_LINE = re.compile(r'[ \t]{0,12}[-*+] +"?([A-Za-z][\w-]{0,30}(?: [a-z]{1,12}){0,2})"?:{0,2} +(?=\[\[)')
_OBSERVATION = re.compile(r"^[ \t]{0,12}[-*+] +\[([^\[\]\n]{2,40})\] +(\S.*)$", re.MULTILINE)


def links_in(fields: Mapping[str, Any], body: str) -> list[tuple[str, str]]:
    """Each relation with the name of its target."""
    found = [(relation, target) for relation, value in fields.items() for target in targets_in(value)]
    for line in without_code(body).splitlines() if "[[" in body else ():
        typed = _RELATION_LINE.match(line)
        for link in _LINK.finditer(line):
            found.append((typed[1] if typed and link.start() == typed.end() else MENTIONS, link[1].strip()))
    return list(
        dict.fromkeys((relation_name(relation), target) for relation, target in found if not _FILE.search(target))
    )


def targets_in(value: Any) -> list[str]:
    """The links in a front matter value. Unquoted, YAML reads [[Target]] as a list within a list."""
    targets = []
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, str):
            targets += [link.strip() for link in _LINK.findall(each)]
        elif isinstance(each, list) and len(each) == 1 and isinstance(each[0], str):
            targets.append(each[0])
    return targets


def entries_in(value: Any) -> list[str]:
    """A front matter value as a list that links can join or leave. Raises ValueError if it is more than a list."""
    entries = []
    for each in value if isinstance(value, list) else [value]:
        if not isinstance(each, str) and not targets_in([each]):
            raise ValueError("it holds more than a list")
        entries.append(each if isinstance(each, str) else f"[[{each[0]}]]")
    return list(filter(None, entries))


def without_links(text: str, is_unwanted: Callable[[str], bool]) -> str:
    rest = _LINK.sub(lambda link: "" if is_unwanted(link[1].strip()) else link[0], text)
    return text if rest == text else rest.strip(" ,")


def with_links_changed(text: str, new_target: Callable[[str], str | None]) -> str:
    """None leaves a link as it is. One that is left with no target leaves only its label."""

    def changed(link: re.Match[str]) -> str:
        if (target := new_target(link[1].strip())) is None:
            return link[0]
        label = link[0][:-2].partition("|")[2]
        return f"[[{target}{label and '|'}{label}]]" if target else label or _FORGOTTEN

    return _LINK.sub(changed, text)


def observations_in(body: str) -> list[tuple[str, str]]:
    return [(category, text.strip()) for category, text in _OBSERVATION.findall(without_code(body))]


def without_code(body: str) -> str:
    return _CODE.sub("", body)


def relation_name(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def link_name(text: str) -> str:
    """One spelling for a title, a file name and a permalink that differ only in case and punctuation."""
    bare = re.sub(r"\.(?:md|markdown)$", "", unicodedata.normalize("NFC", text).strip().casefold())
    return "-".join(re.findall(r"[^\W_]+[+#]*", bare))

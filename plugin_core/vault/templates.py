"""Telling the templates in an Obsidian vault from its notes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from plugin_core.language.properties import TEMPLATES
from plugin_core.vault.links import without_code

# Obsidian's own variables and Templater's commands. Any other pair of braces may be a note about Jinja or Vue.
PLACEHOLDER = re.compile(
    r"\{\{ ?(?:date|time|title|(?-i:VALUE|NAME))(?: ?:[^{}\n]{0,60})? ?\}\}|<%[^%]{0,2000}%>", re.I
)
_TEMPLATER = re.compile(r"<%[^%]{0,2000}?\btp\.")
_SETTINGS = {
    "templates.json": "folder",
    "daily-notes.json": "template",
    "plugins/templater-obsidian/data.json": "templates_folder",
}


def configured_places(root: Path) -> list[str]:
    """The folders and files that Obsidian's settings name as templates, in lower case and without `.md`."""
    places = []
    for file, key in _SETTINGS.items():
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # The file is Obsidian's to mend.
            places.append(json.loads((root / ".obsidian" / file).read_bytes())[key].strip("/").lower())
    return [place.removesuffix(".md") for place in places if place]


def is_among_templates(name: str, places: Sequence[str]) -> bool:
    path = PurePosixPath(name.lower())
    is_configured = any(path.with_suffix("").is_relative_to(place) for place in places)
    return is_configured or any(TEMPLATES.matches(folder) for folder in path.parent.parts)


def with_plain_fields(document: str, front_matter: str) -> str:
    """`created: {{date}}` is not valid YAML, so a field that begins with a placeholder is read as empty."""
    plain = re.sub(
        rf"(?im)^([\w -]{{1,60}}:[ \t]+|[ \t]{{0,12}}- +)\[*(?:{PLACEHOLDER.pattern}).*", r"\1", front_matter
    )
    return document.replace(front_matter, plain, 1)


def is_unfilled(front_matter: str, body: str) -> bool:
    """Whether it has placeholders where no note about them would: in its fields or its headings."""
    prose = without_code(body)
    headings = "\n".join(re.findall(r"(?m)^#{1,6} .*", prose))
    values = re.findall(r"(?m)^(?:[\w -]{1,60}:|[ \t]{0,12}-)[ \t\"'\[]{1,6}(.*)", front_matter)
    return bool(any(map(PLACEHOLDER.match, values)) or PLACEHOLDER.search(headings) or _TEMPLATER.search(prose))

"""Procedures to and from SKILL.md, the form in which hosts keep skills."""

import re
from pathlib import Path
from typing import Any

from plugin_core.calls.results import Described
from plugin_core.errors import HoldoverError
from plugin_core.util.files import decode_or_refuse, read_limited
from plugin_core.util.text import slug
from plugin_core.vault import front_matter

FILE_NAME = "SKILL.md"
_MAX_BYTES = 2**20


def read_skill(path: Path) -> dict[str, Any]:
    """The arguments for `remember`. Only a name and a description are taken from the front matter."""
    path = path / FILE_NAME if path.is_dir() else path
    try:
        fields, body = front_matter.parse(decode_or_refuse(read_limited(path, _MAX_BYTES), path))
    except ValueError as error:
        raise HoldoverError(f"Cannot read {path}: {error}.") from error
    name, description = (value if isinstance(value := fields.get(key), str) else "" for key in ("name", "description"))
    return {
        "kind": "procedure",
        "text": body.strip(),
        "title": name or path.resolve().parent.name,
        "summary": description,
    }


def as_skill(note: Described) -> tuple[str, str]:
    """The skill's name, which its folder must have too, and its file."""
    if note["kind"] != "procedure":
        raise HoldoverError(f"{note['id']} is a {note['kind']}. Only a procedure can be a skill.")
    name = re.sub(r"[^a-z0-9]+", "-", slug(note["title"] or note["summary"], 64)).strip("-") or note["id"]
    return name, front_matter.render({"name": name, "description": note["summary"]}, note["text"])

"""The files that a note names, and whether a name means a given path."""

import re
from fnmatch import fnmatchcase

from plugin_core.language.wording import Wording
from plugin_core.records import Note

NOTE_KINDS = ("preference", "decision", "fact", "procedure", "entity")
_NOTE_CHARACTERS = 4_000
_MOST_FILES_OF_A_NOTE = 4
"""A text that names more is a list, and says little of any."""


def _file_names(text: str) -> list[str]:
    names = []
    for word in re.findall(r"[\w@~*./\\\[\]-]+", re.sub(r"\b\w+://\S+", " ", text), re.ASCII):
        name = word.replace("\\", "/").strip("[]").lstrip("@").rstrip(".").removeprefix("./")
        name = name[2:-2] if name.startswith("**") and name.endswith("**") else name  # Bold, in Markdown.
        if re.search(r"(?:^|[\w*/])\.[A-Za-z][\w-]*$|(?:^|/)(?:Make|Docker|Just|Gem|Proc|Jenkins)file$", name):
            names.append(name)
    return list(dict.fromkeys(names))


FILE_NAME = Wording(
    lambda text: _file_names(text),
    examples=["see `src/cart.py:12`", "the Makefile", "all *.pb.go", "in .env"],
    near_misses=["see https://example.com/a.html", "version 1.2", "the cart", "under vendor/"],
)


def files_named(note: Note) -> list[str]:
    """Paths, their ends, or patterns such as `*.pb.go`."""
    if note.kind not in NOTE_KINDS or not note.is_injectable:
        return []
    in_text = FILE_NAME.matches(f"{note.title}\n{note.text}"[:_NOTE_CHARACTERS])
    return [*note.files, *(in_text if len(in_text) <= _MOST_FILES_OF_A_NOTE else ())]


def last_part(name: str) -> str:
    """What a name is looked up by: that of the file, or for a pattern its extension."""
    part = name.rpartition("/")[2].lower()
    return "*." + part.rpartition(".")[2] if "*" in part else part


def means(name: str, path: str) -> bool:
    """`path` is from the top of the repository. A name may give only its end, or begin further up."""
    name, path = name.lower(), path.lower()
    if re.match(r"/|~|[a-z]:", name) and "/" in path and name.endswith(f"/{path}"):
        return True
    return fnmatchcase(f"/{path}", "*/" + name.lstrip("/").replace("**/", "*").replace("[", "[[]"))

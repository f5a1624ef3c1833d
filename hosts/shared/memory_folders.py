"""A host's memory as a folder: a Markdown file for each fact, and MEMORY.md, which lists them or holds facts itself."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hosts.shared.reading import text_at
from plugin_core.errors import HoldoverError
from plugin_core.events import BuiltinMemory
from plugin_core.util.files import decode_or_refuse
from plugin_core.vault import front_matter

_INDEX_LINE = re.compile(r"^(?:\s{0,80}[-*] \[[^\]\n]*\]\([^)\n]*\.md\).*|#+ .*)$", re.MULTILINE)


def memories_in(folders: Mapping[Path, str]) -> Iterator[BuiltinMemory]:
    """Each folder comes with a working folder of its project, which is empty if it serves them all."""
    refusals = []
    for folder, cwd in folders.items():
        for path in sorted(each for each in folder.glob("*.md") if each.is_file()):
            try:
                document = decode_or_refuse(path.read_bytes(), path)
            except HoldoverError as error:  # It must not hide the files after it.
                refusals.append(str(error))
                continue
            try:
                fields, body = front_matter.parse(document)
            except ValueError:
                fields, body = {}, document
            if path.name == "MEMORY.md":
                body = _INDEX_LINE.sub("", body)
            is_preference = (text_at(fields, "metadata", "type") or text_at(fields, "type")) in ("user", "feedback")
            text = body.strip() or text_at(fields, "description")
            yield BuiltinMemory(str(path), text, "preference" if is_preference else "fact", cwd, path.stat().st_mtime)
    if refusals:
        raise HoldoverError(" ".join(refusals))

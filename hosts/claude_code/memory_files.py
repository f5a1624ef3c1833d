"""Claude Code's own memory: a Markdown file for each fact, and MEMORY.md, which lists them or holds facts itself."""

import re
from collections.abc import Iterator

from hosts.claude_code.folders import projects_folder, working_folder
from hosts.protocol import Environment
from hosts.shared.reading import text_at
from plugin_core.errors import HoldoverError
from plugin_core.events import BuiltinMemory
from plugin_core.util.files import decode_or_refuse
from plugin_core.vault import front_matter

_INDEX_LINE = re.compile(r"^(?:\s{0,80}[-*] \[[^\]\n]*\]\([^)\n]*\.md\).*|#+ .*)$", re.MULTILINE)


def memories(environment: Environment) -> Iterator[BuiltinMemory]:
    refusals = []
    for folder in sorted(projects_folder(environment).glob("*/memory")):
        cwd = working_folder(folder.parent) or str(folder.parent)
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

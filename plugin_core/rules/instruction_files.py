"""What a project's CLAUDE.md, AGENTS.md and the like say. They are only ever read, and a note keeps none of it."""

import math
import os
import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from plugin_core.language.phrases import NEGATION
from plugin_core.language.typed import sentences_of
from plugin_core.projects import top_of
from plugin_core.records import Note, derived_id
from plugin_core.redaction import redact
from plugin_core.rules.phrases import in_its_folder
from plugin_core.rules.rulebook import found_for
from plugin_core.util.files import decode_text
from plugin_core.util.text import one_line

OF_ANY_HOST = (
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "HERMES.md", ".hermes.md", ".cursorrules"),
    ".github/copilot-instructions.md",
)
_WITH_IMPORTS = ("CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
_MOST_BYTES = 32_000
"""Codex reads no further."""
_NOT_PROSE = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|<!--.*?(?:-->|\Z)|^[ \t]*\|[^\n]*")
_NEW_BLOCK = re.compile(r"(?m)^[ \t]*(?:[-*+]\s|\d{1,3}[.)]\s|$)|^(#+\s.*)")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]{1,200}\.md)\b")


class Statement(NamedTuple):
    """A paragraph or a list item."""

    file: str
    text: str


class _File(NamedTuple):
    statements: dict[str, Statement]
    imports: list[str]
    changed: float


def statements(folder: str, names: Sequence[str] = OF_ANY_HOST, as_of: float = math.inf) -> dict[str, Statement]:
    """For a session that begins in `folder`, by the id of each and of each of its sentences.

    `names` are as in `Reader.INSTRUCTION_FILES`. A file that has changed since `as_of` says nothing.
    """
    found: dict[str, Statement] = {}
    if os.path.isabs(folder):
        here = Path(os.path.realpath(folder))
        top = top_of(here) or here
        for file in (file for file in _files(top, here, names) if file.changed <= as_of):
            found |= {id: statement for id, statement in file.statements.items() if id not in found}
    return found


def statement_id(text: str) -> str:
    """Markup, case, spacing and a full stop make no difference."""
    return derived_id("f", re.sub(r"[\s*_`\\]", "", unicodedata.normalize("NFC", text.casefold())).rstrip(".!。！"))


def is_stated(rule: Note, ids: Container[str]) -> bool:
    """Whether one of these statements says what the rule does, in its words or by a review's finding."""
    if not ids or found_for(rule, rule.file_disagrees) in ids:
        return False
    return any(id in ids for id in ids_that_would_state(rule))


def ids_that_would_state(rule: Note) -> list[str]:
    own = statement_id(in_its_folder(rule.text, rule.folder))
    return list(filter(None, (own, found_for(rule, rule.file_agrees))))


def _files(top: Path, here: Path, names: Sequence[str]) -> Iterator[_File]:
    """Each is followed by those that it imports."""
    for folder in (each for each in (here, *here.parents) if each.is_relative_to(top)):
        for choice in (each for each in names if folder == here or not each.startswith("./")):
            path = next((folder / name for name in choice.split("|") if os.path.isfile(folder / name)), None)
            if path and (file := _file_at(path, top)):
                yield file
                for name in file.imports if path.name in _WITH_IMPORTS else ():
                    yield from filter(None, [_file_at(Path(os.path.realpath(path.parent / name)), top)])


def _file_at(path: Path, top: Path) -> _File | None:
    """Nothing outside the repository is read, wherever a link or an import leads."""
    with suppress(OSError):
        if os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(top):
            status = path.stat()
            return _File(*_read(path, path.relative_to(top).as_posix(), status.st_mtime_ns), status.st_mtime)
    return None


@lru_cache(maxsize=32)
def _read(path: Path, name: str, _stamp: int) -> tuple[dict[str, Statement], list[str]]:
    """Its statements, and the files that it imports."""
    with path.open("rb") as file:
        text = decode_text(file.read(_MOST_BYTES * 32)).encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore")
    prose = _NOT_PROSE.sub("\n", redact(text))
    found: dict[str, Statement] = {}
    heading = lead_in = ""
    for block in filter(None, map(one_line, filter(None, _NEW_BLOCK.split(prose)))):
        if block.startswith("#"):
            heading, lead_in = _limit_in(block.strip("#: ")), ""
        elif limit := lead_in or heading:
            found[statement_id(limit + block)] = Statement(name, limit + block)
        else:
            found |= dict.fromkeys(map(statement_id, (block, *sentences_of(block))), Statement(name, block))
        lead_in = _limit_in(block[:-1]) if block.endswith(":") else lead_in
    return found, _IMPORT.findall(prose)


def _limit_in(heading: str) -> str:
    """Under "Never" or "In tests only", a line does not mean what it says alone. Only a review can match that."""
    return f"{heading}: " if NEGATION.matches(heading) or "only" in heading.casefold().split() else ""

"""Words without which a call cannot concern any check. holdover/before_tool.py looks for them in a hook's raw input.

A cue is a line of words with tabs between them, which must all be there. One too many costs only time.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from plugin_core.rules.checks.form import EDIT, FINISH, RUN, check_in, parsed
from plugin_core.util.files import replace_file

_AN_EDIT = "<edit>"
"""The client adds this word to the input of an edit."""
_PLAIN = re.compile(r"[a-z0-9 _.:-]{2,}")
"""What no host's JSON escapes."""
_MOST_ALTERNATIVES = 64

Alternatives = list[frozenset[str]]


@lru_cache(maxsize=512)
def cues_for(check_line: str, folder: str) -> tuple[str, ...]:
    """For a rule with a check, a folder or both. They cover the calls that set its flags too."""
    cues = _edits([f"{folder}/*"]) if folder else []
    if check_line:
        check = check_in(check_line)
        files = _edits(check.path or ["*"])
        if check.before == EDIT:
            cues += _both(files, _required(parsed(check.match)))
        elif check.before == FINISH or check.path or check.unless_ran:
            cues += files
        cues += _required(parsed(check.match)) if check.before == RUN else []
        cues += _required(parsed(check.unless_ran)) if check.unless_ran else []
        cues += _edits(check.unless_edited)
    return tuple("\t".join(sorted(words)) for words in cues)


def write_cues(path: Path, cues: Iterable[str]) -> None:
    content = "".join(f"{cue}\n" for cue in sorted(set(cues))).encode()
    with suppress(OSError):
        if path.read_bytes() == content:
            return
    with suppress(OSError):  # With a full disk, older cues stay until the next prompt.
        replace_file(path, content)


def _edits(globs: Iterable[str]) -> Alternatives:
    return [frozenset({_AN_EDIT, *_PLAIN.findall(re.sub(r"\[.[^]]*]", "*", glob.lower()))}) for glob in globs]


def _required(pattern: Any) -> Alternatives:
    """Every text that the parsed pattern matches has all the words of one of these."""
    found: Alternatives = [frozenset()]
    literal = ""
    for operator, value in pattern:
        literal += chr(value).lower() if operator.name == "LITERAL" and value < 128 else "\n"
        if operator.name == "SUBPATTERN":
            found = _both(found, _required(value[-1]))
        elif operator.name == "BRANCH":
            found = _both(found, [words for branch in value[1] for words in _required(branch)])
        elif operator.name.endswith("_REPEAT") and value[0]:
            found = _both(found, _required(value[-1]))
    return _both(found, [frozenset(_PLAIN.findall(literal))])


def _both(first: Alternatives, second: Alternatives) -> Alternatives:
    if len(first) * len(second) > _MOST_ALTERNATIVES:
        return min(first, second, key=lambda each: (not all(each), len(each)))
    return list({one | other for one in first for other in second})

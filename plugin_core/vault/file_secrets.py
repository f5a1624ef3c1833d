"""Taking secrets out of a file that a person wrote. Every other byte stays."""

import re
from bisect import bisect_left
from typing import NamedTuple

from plugin_core.redaction import Span, find_secrets, redact
from plugin_core.redaction.spans import marker
from plugin_core.util.saved_text import Edit, decode
from plugin_core.vault import front_matter

_MOST_PASSES = 6


class Finding(NamedTuple):
    line: int
    kind: str


def remove_secrets(data: bytes, is_note: bool = False, certain: bool = True) -> tuple[bytes, list[Finding]]:
    """The clean file, and what was found."""
    findings: list[Finding] = []
    for _ in range(_MOST_PASSES):  # Removing one secret can uncover the edge of another.
        saved = decode(data)
        spans = find_secrets(saved.text, certain)
        edits = _note_edits(saved.text, spans) if is_note else _markers(spans)
        if not edits:
            break
        line_ends = [found.start() for found in re.finditer("\n", saved.text)]
        findings += [Finding(bisect_left(line_ends, edit.start) + 1, kind) for edit, kind in edits.items()]
        data = saved.spliced(edits)
    return data, sorted(findings)


def _markers(spans: list[Span]) -> dict[Edit, str]:
    return {Edit(span.start, span.end, marker(span.kind)): span.kind for span in spans}


def _note_edits(document: str, spans: list[Span]) -> dict[Edit, str]:
    """A front matter value is replaced whole and in quotes, since YAML would read a bare marker as a list."""
    edits = {}
    for name, value, start, end in front_matter.one_line_values(document):
        if name == "project":  # It must go on matching the folder's name, whatever that looks like.
            spans = [span for span in spans if not start <= span.start < span.end <= end]
        elif secrets := find_secrets(f"{name}: {value}", certain=True):
            label, _, clean = redact(f"{name}: {value}", certain=True).partition(": ")
            if label == name:
                edits[Edit(start, end, front_matter.scalar(clean))] = secrets[0].kind
                spans = [span for span in spans if span.end <= start or span.start >= end]
    return edits | _markers(spans)

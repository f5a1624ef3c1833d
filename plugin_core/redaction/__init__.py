"""Removes secrets from text before it is stored."""

import re

from plugin_core.redaction.rules import RULES
from plugin_core.redaction.spans import Span, marker, replace_spans

__all__ = ["redact"]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MOST_PASSES = 6


def redact(text: str) -> str:
    """Return the text with each secret replaced by `[redacted:<kind>]`. The result always encodes as UTF-8."""
    if not text:
        return text
    text = _UNSTORABLE.sub("\ufffd", text)
    # Removing one secret can uncover the edge of another, so only an unchanged pass proves the text clean.
    for _ in range(_MOST_PASSES):
        redacted = replace_spans(text, _find_secrets(text))
        if redacted == text:
            return text
        text = redacted
    # More passes would let crafted text cost quadratic time, and returning it would leak what is left.
    return marker("text")


def _find_secrets(text: str) -> list[Span]:
    lowered = text.lower()
    spans: list[Span] = []
    for rank, rule in enumerate(RULES):
        for hint in rule.hints:
            if hint in lowered:
                spans.extend(Span(start, end, rank, rule.kind) for start, end in rule.find(text))
                break
    return spans

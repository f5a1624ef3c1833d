"""Removes secrets from text before it is stored."""

import re
from bisect import bisect

from plugin_core.redaction.hints import rule_picker
from plugin_core.redaction.patterns import compiled
from plugin_core.redaction.rules import ID_RULES, RULES
from plugin_core.redaction.spans import Span, marker, merge_spans, replace_spans

__all__ = ["Span", "find_secrets", "redact"]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MOST_PASSES = 6
_rules_to_run = rule_picker(RULES)

# What looks random and is no secret: embedded files, drawings, certificates and public keys.
_BREAK = r"(?:\r?\n|\\r\\n|\\n|&#1[03];|&#x[AD];|[ ])[ \t]{0,40}+"
# A short line belongs to the data only as the last of several wrapped ones. Otherwise it could be anything.
_BASE64 = rf"(?:[A-Za-z0-9+/]|%2[BF]|\\/)++(?:(?:{_BREAK}[A-Za-z0-9+/]{{60,}}+)++(?:{_BREAK}[A-Za-z0-9+/]++)?)?=*+"
# How the first bytes of PNG, JPEG, GIF, WebP, SVG, ICO, PDF, WOFF and WebAssembly files read in base64.
_FILE_SIGNATURE = r"iVBORw0KGg|/9j/[24]|R0lGOD[dl]|UklGR|PHN2Zy|AAABAA|JVBERi0|d09G[RM]g|AGFzbQ"
_PUBLIC_BLOCK = r"(?:CERTIFICATE(?: REQUEST)?|(?:RSA |PGP )?PUBLIC KEY(?: BLOCK)?|(?:PGP|SSH) SIGNATURE)-----"
_PUBLIC = "|".join(
    (
        rf";base64,\s{{0,40}}+{_BASE64}",
        rf"(?<![A-Za-z0-9+/])(?:{_FILE_SIGNATURE}){_BASE64}",
        r"""\b(?:d[=:][ ]?|path\()\{?\\?["'][ ]?[Mm][ ]?[\d.-][\d\s.,+eMmZzLlHhVvCcSsQqTtAa-]*+""",
        r"""["']mappings["']:[ ]?["'][A-Za-z0-9+/,;]++""",
        rf"-----BEGIN {_PUBLIC_BLOCK}(?:[A-Za-z0-9+/=\s]|\\[nr])++(?=-----END )",
    )
)


def redact(text: str, certain: bool = False, for_id: bool = False) -> str:
    """Return the text with each secret replaced by `[redacted:<kind>]`. The result always encodes as UTF-8."""
    if not text:
        return text
    text = _UNSTORABLE.sub("\ufffd", text)
    # Removing one secret can uncover the edge of another, so only an unchanged pass proves the text clean.
    for _ in range(_MOST_PASSES):
        secrets = find_secrets(text, certain, for_id)
        if not secrets:
            return text
        text = replace_spans(text, secrets)
    # More passes would let crafted text cost quadratic time. Hiding all of it is safe, but is a guess.
    return text if certain else marker("text")


def find_secrets(text: str, certain: bool = False, for_id: bool = False) -> list[Span]:
    """The secrets that one pass finds, in order and without overlap. A marker is not a secret.

    `certain` leaves out guesses. It is for a file that a person wrote, where a wrong guess destroys their words.
    `for_id` uses only the rules that never change. It is for a text that is hashed, and never kept.
    """
    spans: list[Span] = []
    for rank in _rules_to_run(text):
        if for_id and rank >= len(ID_RULES):
            continue
        rule = RULES[rank]
        spans += [Span(start, end, rank, rule.kind) for start, end, guess in rule.find(text) if not (certain and guess)]
    return merge_spans(text, _outside_public_data(text, spans))


def _outside_public_data(text: str, spans: list[Span]) -> list[Span]:
    """An image in base64 is random enough to fit a rule by chance."""
    public = [found.span() for found in compiled(_PUBLIC).finditer(text)] if spans else []
    starts = [start for start, _ in public]

    def is_public(span: Span) -> bool:
        index = bisect(starts, span.start) - 1
        return index >= 0 and span.end <= public[index][1]

    return [span for span in spans if not is_public(span)]

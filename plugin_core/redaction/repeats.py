"""Knows a secret again where it is repeated with nothing to give it away. Only fingerprints of it are kept."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote
from zlib import crc32

from plugin_core.redaction.patterns import compiled
from plugin_core.redaction.shapes import Shape, shape_of
from plugin_core.redaction.spans import Span, replace_spans

_SHORTEST, _LONGEST = 4, 500
_FOUND_INSIDE_WORDS_FROM = 8


def fingerprints_of_secret(value: str, kind: str) -> set[str]:
    """Of it, of the parts of it that are secrets by themselves, and of both as a URL or a string would spell them."""
    parts = [part for part in compiled(r"[^\s;=:()\[\]{}\"']++").findall(value) if shape_of(part) >= Shape.PASSWORD]
    spellings = {
        spelling
        for each in (value, *parts)
        for spelling in (each, quote(each, safe="", errors="replace"), unquote(each), json.dumps(each)[1:-1])
    }
    return {
        f"{_anchor(each[:_SHORTEST])} {len(each)} {_digest(each)} {kind}"
        for each in spellings
        if _SHORTEST <= len(each) <= _LONGEST
    }


class KnownSecrets:
    def __init__(self, fingerprints: Iterable[str]) -> None:
        self._lengths: defaultdict[int, set[int]] = defaultdict(set)
        self._kinds: dict[str, str] = {}
        for anchor, length, digest, kind in map(str.split, sorted(fingerprints)):
            self._lengths[int(anchor)].add(int(length))
            self._kinds[digest] = kind

    def hidden_in(self, text: str) -> str:
        return replace_spans(text, list(self._repeats(text))) if self._kinds else text

    def _repeats(self, text: str) -> Iterator[Span]:
        for start in range(len(text) - _SHORTEST + 1):
            for length in self._lengths.get(_anchor(text[start : start + _SHORTEST]), ()):
                value, end = text[start : start + length], start + length
                if (kind := self._kinds.get(_digest(value))) and end <= len(text):
                    is_inside_a_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                    if not is_inside_a_word or (length >= _FOUND_INSIDE_WORDS_FROM and not value.isalpha()):
                        yield Span(start, end, 0, kind)


def _anchor(start: str) -> int:
    """Says where a full hash is worth taking. It is too short to tell how a secret starts."""
    return crc32(start.encode(errors="replace")) & 0x3FF


def _digest(value: str) -> str:
    return hashlib.blake2b(value.encode(errors="replace"), digest_size=5).hexdigest()

"""What was inside <private> tags, in a form that finds it again where the agent repeats it.

Only fingerprints are kept: hashes of the telling words, and of every run of up to three words.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set

from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.redaction.private_tags import find_private
from plugin_core.redaction.spans import Span, replace_spans

# Identifiers count by their parts, and scripts that are written without spaces by their characters.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z\u0e00-\U0010ffff]+|\d+|[^\W\d_]")
_NOT_TEXT = re.compile(r"</?private[^<>]*>|\[redacted:[a-z-]+\]", re.IGNORECASE)
_RUN = 3
_SHORT_BLOCK_WORDS = 100
"""In a longer block most words are ordinary ones, and hiding each of them would leave nothing of the session."""
_MOST_WORDS = 20_000
_COMMON_FROM = 5
"""A term that is in this many stored chunks is part of the person's everyday vocabulary."""

Frequencies = Callable[[Iterable[str]], Mapping[str, int]]


def fingerprints_of_private(text: str, frequencies: Frequencies) -> set[str]:
    """`frequencies` says how many stored chunks hold each term."""
    spans = [Span(start, end, 0, "private") for start, end in find_private(text)]
    if not spans:
        return set()
    public = {_key(word[0]) for word in _words(replace_spans(text, spans))}
    phrases: set[tuple[str, ...]] = set()
    for span in spans:
        words = [word[0] for word in _words(text[span.start : span.end])][:_MOST_WORDS]
        keys = [_key(word) for word in words]
        counts = frequencies(set(keys))
        for word, key in zip(words, keys, strict=True):
            stands_out = len(words) <= _SHORT_BLOCK_WORDS or not word.islower()
            if (
                stands_out
                and len(word) > 2
                and _is_telling(word)
                and key not in public
                and counts.get(key, 0) < _COMMON_FROM
            ):
                phrases.add((key,))
        if len(keys) <= _RUN:
            phrases.add(tuple(keys))
        runs = (slice(start, start + _RUN) for start in range(len(keys) - _RUN + 1))
        phrases |= {tuple(keys[run]) for run in runs if any(_is_telling(word) or word.isdigit() for word in words[run])}
    return {_fingerprint(phrase) for phrase in phrases if phrase}


def hide_private_words(text: str, fingerprints: Set[str]) -> str:
    if not fingerprints:
        return text
    words = list(_words(text))
    keys = [_key(word[0]) for word in words]
    spans: list[Span] = []
    for start in range(len(words)):
        for stop in range(start + 1, min(start + _RUN, len(words)) + 1):
            if _fingerprint(keys[start:stop]) in fingerprints:
                spans.append(Span(words[start].start(), words[stop - 1].end(), 0, "private"))
    return replace_spans(text, spans)


def _words(text: str) -> Iterator[re.Match[str]]:
    return _WORD.finditer(_NOT_TEXT.sub(lambda markup: " " * len(markup[0]), text))


def _key(word: str) -> str:
    """The same for a word's other cases and endings."""
    return next(iter(terms_of(word.lower())), word.lower())


def _is_telling(word: str) -> bool:
    return any(weight_of(term) > 0.25 for term in terms_of(word.lower()))


def _fingerprint(keys: Iterable[str]) -> str:
    return hashlib.blake2b(" ".join(keys).encode(errors="replace"), digest_size=6).hexdigest()

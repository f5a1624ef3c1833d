"""What was inside <private> tags, in a form that finds it again where the agent repeats it.

Only fingerprints are kept: hashes of the telling words, of every run of up to three words, and of runs written as one.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache

from plugin_core.language.specificity import is_chore, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.redaction.private_tags import find_private
from plugin_core.redaction.spans import Span, replace_spans

# Identifiers count by their parts, and scripts that are written without spaces by their characters.
_WORD = re.compile(r"[A-Z]+(?![a-zß-öø-ž])|[A-Z]?(?:[^\W\d_A-Z\u0e00-\U0010ffff]|[\u0300-\u036f])+|\d+|[^\W\d_]")
_NOT_TEXT = re.compile(r"</?private[^<>]*>|\[redacted:[a-z-]+\]", re.IGNORECASE)
_LATIN_LETTER = re.compile(r"LATIN \w+ (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]{1,2})\b")
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_RUN = 3
_MOST_GROUPS = 10
_TELLING_DIGITS = 5
_SHORT_BLOCK_WORDS = 100
"""In a longer block most words are ordinary ones, and hiding each of them would leave nothing of the session."""
_MOST_WORDS = 20_000
_COMMON_FROM = 5
"""A term that is in this many stored chunks is part of the person's everyday vocabulary."""

Frequencies = Callable[[Iterable[str]], Mapping[str, int]]


def fingerprints_of_private(text: str, frequencies: Frequencies) -> set[str]:
    """`frequencies` says how many stored chunks hold each term."""
    spans = [Span(start, end, 0, "private") for start, end, _ in find_private(text)]
    if not spans:
        return set()
    public = {_key(word[0]) for word in _words(replace_spans(text, spans))}
    phrases: set[tuple[str, ...]] = set()
    joined: set[str] = set()
    for span in spans:
        words = [word[0] for word in _words(text[span.start : span.end])][:_MOST_WORDS]
        keys = [_key(word) for word in words]
        counts = frequencies(set(keys))
        telling = set()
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
                telling.add(word)
        for start, stop in _joinable(words):
            run = words[start:stop]
            is_long_number = sum(map(str.isdigit, "".join(run))) >= _TELLING_DIGITS
            if is_long_number or len(run) == len(words) or not telling.isdisjoint(run):
                joined |= {_joined(run), _joined(map(_spelled_out, run))}
        if len(keys) <= _RUN:
            phrases.add(tuple(keys))
        runs = (slice(start, start + _RUN) for start in range(len(keys) - _RUN + 1))
        phrases |= {tuple(keys[run]) for run in runs if any(_is_telling(word) or word.isdigit() for word in words[run])}
    return {_fingerprint(phrase) for phrase in phrases if phrase} | joined


def everyday_words(words: Sequence[str], public_text: str, frequencies: Frequencies) -> set[str]:
    """Those that say little, that the text also has, or that the person often uses."""
    if not words:
        return set()
    public, counts = {_key(word[0]) for word in _words(public_text)}, frequencies(set(map(_key, words)))
    return {
        word
        for word in words
        if not _is_telling(word) or is_chore(word) or _key(word) in public or counts.get(_key(word), 0) >= _COMMON_FROM
    }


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
    spelled = [word[0] for word in words]
    for start, stop in _joinable(spelled):
        if _joined(spelled[start:stop]) in fingerprints:
            spans.append(Span(words[start].start(), words[stop - 1].end(), 0, "private"))
    return replace_spans(text, spans)


def _words(text: str) -> Iterator[re.Match[str]]:
    return _WORD.finditer(_NOT_TEXT.sub(lambda markup: " " * len(markup[0]), text))


def _joinable(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and stop of each run that may be written as one word, or grouped in another way."""
    for start in range(len(words)):
        for stop in range(start + 1, min(start + _MOST_GROUPS, len(words)) + 1):
            if stop - start > _RUN and not (words[stop - 1].isdigit() or words[stop - 2].isdigit()):
                break
            yield start, stop


def _joined(words: Iterable[str]) -> str:
    """The same whatever the case, the accents and what stands between the words."""
    return _fingerprint(["=", "".join(map(_plain, words))])


def _spelled_out(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower().translate(_SPELLED_OUT)


@lru_cache(maxsize=4_096)
def _plain(word: str) -> str:
    """Unicode does not decompose a letter such as ø or ł, but its name tells."""
    letters = (letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    named = ((letter, _LATIN_LETTER.match(unicodedata.name(letter, ""))) for letter in letters)
    return "".join(name[1] if name else letter for letter, name in named).casefold()


def _key(word: str) -> str:
    """The same for a word's other cases and endings."""
    return next(iter(terms_of(word.lower())), word.lower())


def _is_telling(word: str) -> bool:
    return any(weight_of(term) > 0.25 for term in terms_of(word.lower()))


def _fingerprint(keys: Iterable[str]) -> str:
    return hashlib.blake2b(" ".join(keys).encode(errors="replace"), digest_size=6).hexdigest()

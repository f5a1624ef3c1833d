"""Text to search terms. LanceDB gets terms, never raw text, so nothing that a user types can be an operator."""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from plugin_core.language.wording import Wording

# Scripts that are written without spaces: Thai to Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not `\w`.
_LETTERS = rf"(?:[a-zA-Z]++|[^\W{_UNSPACED}]|[{_INDIC}])++"  # The first choice is only for speed.
_WORD = re.compile(rf"([{_UNSPACED}]+)|({_LETTERS}(?:(?<=\d)\.\d+)*)(?:['’][a-z]{{1,2}}\b)?")
_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\WA-Z\d_]+|[A-Z]|\d+")
_ACCENT = re.compile("[\u0300-\u036f]")
_MAX_TERM = 64
_STEMMER = SnowballStemmer("english")

_STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can cannot could couldn did didn do does doesn doing don down during each few for from further had hadn
    has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just let
    me more most my myself no nor not now of off ok okay on once only or other our ours ourselves out over own please
    same she should shouldn so some such than thanks that the their theirs them themselves then there these they this
    those through to too under until up us very was wasn we were weren what when where which while who whom why will
    with would wouldn yeah yes you your yours yourself yourselves
    """.split()  # noqa: SIM905
)
STOP_WORD = Wording(_STOP_WORDS.__contains__, examples=["the", "please"], near_misses=["go", "test"])


def terms_of(text: str) -> list[str]:
    """Stemmed words; identifiers both whole and in parts; unspaced scripts as overlapping pairs of characters."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if word:
            found += _terms_of_word(word[:_MAX_TERM])
        else:
            found += [unspaced[start : start + 2] for start in range(max(len(unspaced) - 1, 1))]
    return found


@lru_cache(maxsize=20_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word))).strip("_")
    parts = [part.lower() for part in _PART.findall(word)] if word.isascii() else word.casefold().split("_")
    if len(parts) < 2:
        return tuple(_STEMMER.stem_word(part) for part in parts if part and not STOP_WORD.matches(part))
    whole = word.replace("_", "").casefold()
    if "." in word or (len(parts) > 3 and any(part.isdigit() for part in parts) and "_" not in word):
        return (whole,)  # A version or a hash, whose pieces mean nothing.
    meaningful = [part for part in parts if len(part) > 1 and not STOP_WORD.matches(part)]
    return tuple(_STEMMER.stem_word(part) for part in (whole, *meaningful))

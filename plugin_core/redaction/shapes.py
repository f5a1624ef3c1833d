"""Judges a word by itself: how much does it look like a password or a key?"""

from enum import IntEnum

from plugin_core.redaction.literals import is_ordinary
from plugin_core.redaction.patterns import compiled
from plugin_core.redaction.values import JUDGED_LENGTH, is_location, is_name, is_placeholder

_WRAPPED = r"""(?:\\?["'`“”‘’„«»「」*(])*+"""
_FILE_OR_ADDRESS = r".*(?:\w:\W|\.[a-z]{1,5}+(?::\d++)*+\Z|://|/.*/|\[redacted:)"
_CAMEL_CASE_WITH_NUMBER = r"[A-Za-z]++(?:\d{1,3}+(?:[A-Z]++[a-z]{2,}+)++)++"
_CODE = r"[A-Za-z_][\w.]*+(?:\([a-z_.\"']*+\)?|\[\d*+\]?|=\S*+)|--?\w\S*+|[$@#%]\w++|\d++[a-zA-Z]{1,5}+|U\+\w++|0x\w++"


class Shape(IntEnum):
    NO_VALUE = 0
    """A placeholder, a path, code, or a word that is said of secrets."""
    WORD = 1
    """As `sunflower` or `4711`."""
    MIXED = 2
    """As `hunter2`, but also `postgres15`."""
    PASSWORD = 3
    """As `Summer2024` or `p4ssw0rd!`."""
    KEY = 4
    """A long run of letters and digits."""


def bare(text: str, start: int, end: int) -> tuple[int, int]:
    """Without the quotes around a word and the punctuation after it."""
    opening = compiled(_WRAPPED).match(text, start, end)
    start = opening.end() if opening else start
    word = text[start:end].rstrip("\"'`“”‘’«»「」*\\.,;:?。，")
    if word.endswith((")", "]", "}")) and not compiled(r"[(\[{]").search(word):
        word = word.rstrip(")]}\"'`*")
    return start, start + len(word)


def shape_of(word: str) -> Shape:
    if word.isdigit() and len(word) >= 4:
        return Shape.WORD
    if not 4 <= len(word) <= JUDGED_LENGTH or is_placeholder(word) or is_location(word) or is_ordinary(word):
        return Shape.NO_VALUE
    if compiled(_FILE_OR_ADDRESS).match(word) or compiled(_CODE).fullmatch(word):
        return Shape.NO_VALUE
    changes = len(compiled(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])").findall(word))
    has_symbol = compiled(r"[A-Za-z][!@#$%]++[A-Za-z]|\d[!@#$%^&*+]|[!@#$%^&*+]\d").search(word) is not None
    if len(word) >= 16 and changes >= 4 and compiled(r"[\w+/=-]++").fullmatch(word) and not is_name(word):
        return Shape.KEY
    if len(word) < 6 or not (changes or has_symbol) or is_name(word) or not compiled("[A-Za-z]").search(word):
        return Shape.WORD
    has_both_cases = word not in (word.lower(), word.upper())
    is_code = compiled(rf"{_CAMEL_CASE_WITH_NUMBER}|[0-9a-f]++|[^_./:,;|]*+[_./:,;|].*").fullmatch(word) is not None
    is_address = compiled(r"[a-z]{3,}+@[a-z\d.-]++").fullmatch(word) is not None
    is_unusual = (has_symbol and not is_address) or (not (is_code or is_address) and (has_both_cases or changes >= 3))
    return Shape.PASSWORD if len(word) >= 8 and is_unusual else Shape.MIXED


def is_unmistakable(word: str) -> bool:
    """It looks like a password or a key, and like nothing else."""
    return shape_of(word) >= Shape.PASSWORD and not is_product(word) and not is_revision(word)


def is_product(word: str) -> bool:
    """A name and a version, as `Office365`. `Summer2024` looks the same, so only its place can tell them apart."""
    return compiled(r"[A-Za-z]++\d++[A-Za-z]*+").fullmatch(word) is not None


def is_revision(word: str) -> bool:
    """A commit's hash, from which only its place tells a hexadecimal key."""
    return compiled(r"[0-9a-f]{7,16}|[0-9a-f]{40}|[0-9a-f]{64}").fullmatch(word) is not None

"""Small operations on text that many parts share."""

import re
import unicodedata

_TERMINAL_CODES = re.compile(
    r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Without anything that would steer a terminal or reverse the reading order."""
    return _TERMINAL_CODES.sub("", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def letters_of(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending on a whole word where there is one."""
    if len(text) <= limit:
        return text
    kept = text[: max(limit - 1, 0)]
    space = kept.rfind(" ")
    return (kept[:space] if space > limit * 0.7 else kept).rstrip() + "…"


def clip_middle(text: str, limit: int) -> str:
    """At most `limit` characters from both ends, which is where a long text asks and concludes."""
    if len(text) <= limit:
        return text
    marker = f" [… {len(text):,} characters in all …] " if limit > 2_000 else " … "
    half = max((limit - len(marker)) // 2, 1)
    return text[:half] + marker + text[-half:]


def slug(text: str, limit: int = 48) -> str:
    """Letters, digits and dashes, short enough for a file name on any system."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text[: limit * 4]).lower())
    name = "-".join(words).encode()[:limit].decode(errors="ignore")
    return name.strip("-") or "untitled"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

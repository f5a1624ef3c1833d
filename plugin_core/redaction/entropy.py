"""Finds random-looking values that have no known prefix and no telling name."""

from collections.abc import Iterator

from plugin_core.redaction.patterns import Hit, compiled
from plugin_core.redaction.values import JUDGED_LENGTH, looks_random

_RUN = r"[A-Za-z0-9+/_-]{24,}+={0,2}"
_PUBLIC_PREFIX = (
    r"sha(?:1|256|384|512)-|0x[0-9A-Fa-f]++\Z|AAAA[BCE][23][NV]|Qm[1-9A-Za-z]{44}\Z|[a-z]{2,12}_01[A-Za-z0-9]{22}\Z"
    r"|(?:msg|req|toolu|srvtoolu|call|chatcmpl|resp|run|asst|thread|file|ses|cus|sub|price|prod|evt|ch|pi|pk)[_-]"
)
_PUBLIC_LABEL = (
    r"(?i)(?:(?:sha-?\d{1,3}|md5|\bh1|integrity|checksum|digest|etag|fingerprint|(?:\b|_)id"
    r"|(?<!password_)hash|nonce|(?:public|pub)[_-]?key)"
    r"[\\\"']{0,2} ?[:=] ?[\\\"']{0,2}"
    r"|[?&](?:list|si|ref|cursor|page)=)\Z"
)
_ALPHABET = r"abcdefgh|ABCDEFGH|AaBbCcDd"
_FOLDER = r"(?<![^/])[A-Za-z][a-z_-]{2,}+(?![^/])"


def find_random(text: str) -> Iterator[Hit]:
    for run in compiled(_RUN).finditer(text):
        start, end = run.span()
        if text[start - 1 : start + 1] in ("\\n", "\\r", "\\t"):
            start += 1
        value = text[start : min(end, start + JUDGED_LENGTH)]
        before = text[max(0, start - 80) : start]
        if looks_random(value) and not _is_public(value, before) and not _is_path(value, before, text[end : end + 2]):
            yield Hit(start, end, is_guess=True)


def _is_public(value: str, before: str) -> bool:
    return bool(
        compiled(_PUBLIC_PREFIX).match(value)
        or compiled(_PUBLIC_LABEL).search(before[-20:])
        or compiled(_ALPHABET).search(value)
    )


def _is_path(value: str, before: str, after: str) -> bool:
    """Base64 has slashes too, so a slash alone proves nothing."""
    if "+" in value or value.endswith("="):
        return False
    has_extension = compiled(r"\.[a-z]").match(after) is not None
    if "/" not in value:
        return has_extension or compiled(r"[A-Za-z]:\\\S{0,80}+\Z").search(before) is not None
    anchored = has_extension or value.startswith("/") or before.endswith((".", "~"))
    on_a_host = compiled(r"://[\w.:/%-]{0,80}+\Z").search(before) is not None
    return on_a_host or len(compiled(_FOLDER).findall(value)) >= (1 if anchored else 2)

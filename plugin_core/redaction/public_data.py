"""Finds stretches that look random and are no secret: embedded files, drawings, certificates and public keys."""

from collections.abc import Iterator

from plugin_core.redaction.patterns import compiled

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


def find_public(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each such stretch, in order."""
    return (found.span() for found in compiled(_PUBLIC).finditer(text))

"""Judges one value: is it a stand-in, a name, or something made to be unguessable?"""

from plugin_core.redaction.patterns import compiled

# A value's start says what it is, and the bound keeps the cost of judging constant.
JUDGED_LENGTH = 200

_PLACEHOLDER = r"""(?x)
    \$[{(] | \{\{ | \#\{ | %\( | \[(?i:redacted|hidden|filtered|masked) | \$env: | op://
  | (?: \$(?:[A-Z_][A-Z0-9_]*+|[A-Za-z_]++|\d) | %\w++% | %[a-z] | <.*> | \[[A-Za-z_ -]*+\] | [\W_]*+ )\Z
  | \$[A-Z_]++[/:.-]
  | .*(?: \{[A-Za-z_][\w.]*+(?:[(\[!:].*)?\} | \{\d?\} | \$\{ | \*{3} | \.{3}\Z | …\Z | xxxxx | XXXXX )
  | (?i: (?:[a-z]++[_-]){0,3}(?:your|insert|replace|example|sample|dummy|fake|placeholder|redacted)[a-z_ -]*+\Z )
  | (?i: (?:x++|change[_-]?(?:me|it)|todo|tbd|none|null|nil|undefined|true|false|string|secret|token|key)\Z )
  | (?i: (?:my|the|new|old|db|user)?[_-]?(?:pass(?:word|wd|phrase)?|pwd?|api[_-]?key)\Z )
  | (?i: [a-z_ -]{1,60}[_ -]here\Z )
"""
_TEMPLATE = r"\$\{[A-Za-z_]\w++[}:.]|\$[A-Z_]{4}|\{[a-z_.]{4,}+\}|\{\{ |\[(?:redacted:|a-z|A-Z|0-9)"
_LOCATION = r"(?:~|\.\.?)/|/[a-z_.-]{2,}+(?:/|\Z)|/[A-Z][a-z]{3,}+/|[A-Za-z]:\\|[a-z]{2,12}://|arn:"
_WORD = r"(?:[A-Za-z][a-z]++|[A-Z]++|[a-z])"
_JOINED_WORDS = rf"(?:{_WORD}\d{{0,3}}+[_./:-]{{1,2}}+)+{_WORD}?\d{{0,3}}+"
_CAMEL_CASE = r"[a-z]*+(?:[A-Z]{1,6}+[a-z]{2,}+)*"
_NAME = rf"_{{0,2}}+(?:{_JOINED_WORDS}|{_CAMEL_CASE})"
_PIECE = r"[0-9a-f]{7,}+|[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++"
_SYLLABLES = r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}+|(?<![A-Za-z0-9])[A-Z]{3,}+(?![A-Za-z])"


def is_placeholder(value: str) -> bool:
    return compiled(_PLACEHOLDER).match(value[:JUDGED_LENGTH]) is not None


def is_filled_in(value: str) -> bool:
    return not is_placeholder(value)


def is_location(value: str) -> bool:
    return compiled(_LOCATION).match(value) is not None


def is_name(value: str) -> bool:
    """Words joined in one of the ways that programs join them, or a single word."""
    return compiled(_NAME).fullmatch(value[:JUDGED_LENGTH]) is not None


def looks_random(value: str) -> bool:
    """Random text switches between cases and digits every two characters or so, and rarely spells anything."""
    head = value[:JUDGED_LENGTH]
    if head.lower() == head or head.upper() == head or head.count("_") + head.count("-") > len(head) / 6:
        return False
    pieces = len(compiled(_PIECE).findall(head))
    spelled = sum(map(len, compiled(_SYLLABLES).findall(head)))
    return pieces - spelled / 4 >= len(head) * 0.25 and spelled < len(head) * 0.65


def is_noise(value: str) -> bool:
    """Letters, digits and punctuation in no order, as Django and WordPress generate. It can hold `$(` by chance."""
    head = value[:JUDGED_LENGTH].removeprefix("django-insecure-")
    if len(head) < 20 or len(set(head) & set("!@#$%^&*()=+")) < 2 or head.count(" ") > len(head) / 8:
        return False
    pieces = len(compiled(r"[A-Z]?[a-z]++|[A-Z]++|\d++|[^\w ]|_").findall(head))
    if compiled(r"[a-z0-9!@#$%^&*(_=+)-]{50}").fullmatch(head):
        return pieces >= 19
    has_mixture = compiled(r"[A-Za-z]\d|\d[A-Za-z]").search(head) is not None
    return pieces >= len(head) * 0.5 and has_mixture and not compiled(_TEMPLATE).search(head)


def is_opaque(value: str) -> bool:
    """Unlike words or a number. Weaker evidence than `looks_random`, so it needs a prefix or a name beside it."""
    head = value[:JUDGED_LENGTH]
    if len(head) < 8 or " " in head or is_placeholder(head) or is_location(head):
        return False
    if len(head) >= 12 and looks_random(head):
        return True
    if compiled(r"[A-Za-z]").search(head) is None:
        return sum(map(str.isdigit, head)) >= 16
    if compiled(r"\d").search(head) is None:
        return compiled(r"[a-z]{24}|[A-Z]{24}").search(head) is not None
    return not is_name(head)

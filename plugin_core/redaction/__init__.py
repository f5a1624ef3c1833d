"""Removes secrets from text before it is stored."""

import re

_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.IGNORECASE | re.DOTALL)
_TOKEN = re.compile(r"(?<![A-Za-z0-9])(?:sk-|gh[pousr]_|xox[abprs]-|AKIA)[A-Za-z0-9_-]{16,}")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def redact(text: str) -> str:
    """Return the text with each secret replaced by `[redacted:<kind>]`."""
    text = _UNSTORABLE.sub("\ufffd", text)
    return _TOKEN.sub("[redacted:token]", _PRIVATE.sub("[redacted:private]", text))

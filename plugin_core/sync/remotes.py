"""A remote's address, and the credentials that may be written into it."""

import os
import re
from dataclasses import dataclass, field

from plugin_core.errors import HoldoverError
from plugin_core.redaction import redact

_WITH_USER = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*://)(?P<user>[^/]*|[^/:]*:.*)@(?P<rest>[^@]*)")
_OVER_A_NETWORK = re.compile(r"[^/\\]{2,}:")  # One letter before the colon is a Windows drive.


@dataclass(frozen=True)
class Remote:
    address: str
    """Fit to be shown and stored."""
    as_given: str = field(repr=False)
    secret: str = field(default="", repr=False)

    def scrubbed(self, text: str) -> str:
        text = text.replace(self.as_given, self.address)
        for part in filter(None, self.secret.split(":")):
            text = re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", "***", text)
        return redact(text)


def parse_remote(given: str) -> Remote:
    given = given.strip()
    if not given or given.startswith("-") or not given.isprintable():
        raise HoldoverError("A remote is a git URL or the path of a bare repository.")
    if not _OVER_A_NETWORK.match(given):
        path = os.path.abspath(os.path.expanduser(given))
        return Remote(path, path)
    parts = _WITH_USER.fullmatch(given)
    if not parts:
        return Remote(given, given)
    if "ssh" not in parts["scheme"].lower():  # Over HTTP, a token often stands in for the user's name.
        return Remote(parts["scheme"] + parts["rest"], given, parts["user"])
    user, _, password = parts["user"].partition(":")
    return Remote(f"{parts['scheme']}{user}@{parts['rest']}", given, password)

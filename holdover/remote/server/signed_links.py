"""Links that fetch one attachment with no token, for a few minutes.

The key is the hash of the token that asked for the link. So revoking the token ends its links, and every process that
serves the same home can check them.
"""

import hmac
import time
from urllib.parse import quote

from holdover.remote.server import tokens
from plugin_core.home import Home

LIFE_SECONDS = 600


def signed(name: str, token: str) -> str:
    """The link's path and query. `name` is the attachment's path in the vault."""
    expires = str(int(time.time()) + LIFE_SECONDS)
    return f"/{quote(name)}?expires={expires}&signature={_signature(tokens.hashed(token), name, expires)}"


def person_with(home: Home, name: str, expires: str, signature: str) -> str | None:
    """Whom the link was made for, if it is genuine and has time left."""
    for grant in tokens.grants(home):
        if hmac.compare_digest(_signature(grant.hash, name, expires).encode(), signature.encode(errors="replace")):
            return grant.person if expires.isdecimal() and time.time() < float(expires) else None
    return None


def _signature(key: str, name: str, expires: str) -> str:
    return hmac.new(key.encode(), f"{expires}\n{name}".encode(errors="replace"), "sha256").hexdigest()

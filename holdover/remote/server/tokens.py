"""Who may use the server. A token is 256 random bits, so a plain hash keeps it from whoever reads the file."""

import hashlib
import hmac
import json
import re
import secrets
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.records import SHARED
from plugin_core.util.files import make_private_folder, replace_file

_NAME = re.compile(r"[a-z][a-z0-9._-]{0,31}")


@dataclass(frozen=True)
class Grant:
    person: str
    hash: str
    created: float

    @property
    def id(self) -> str:
        """It starts with a digit, which no person's name does."""
        return f"0{self.hash[:7]}"


def grants(home: Home) -> list[Grant]:
    """Read anew for every request, so that revoking takes effect at once in every process."""
    try:
        return [Grant(**row) for row in json.loads(_file(home).read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise HoldoverError(f"{_file(home)} is damaged. Delete it, and add the tokens again.") from error


def person_with(home: Home, token: str) -> str | None:
    hash = hashed(token)
    return next((grant.person for grant in grants(home) if hmac.compare_digest(grant.hash, hash)), None)


def add(home: Home, person: str) -> tuple[str, Grant]:
    if not _NAME.fullmatch(person):
        raise HoldoverError("A name starts with a small letter, then up to 31 small letters, digits, or . _ -")
    if f"@{person}" == SHARED:
        raise HoldoverError(f"The name {person} is kept for shared projects. Choose another.")
    token = f"holdover_{secrets.token_urlsafe(32)}"
    grant = Grant(person, hashed(token), time.time())
    with _locked(home):
        _save(home, [*grants(home), grant])
    return token, grant


def revoke(home: Home, person_or_id: str) -> list[Grant]:
    with _locked(home):
        known = grants(home)
        if not (revoked := [each for each in known if person_or_id in (each.person, each.id)]):
            raise HoldoverError("No token has that person or id. `holdover token list` shows them.")
        _save(home, [each for each in known if each not in revoked])
    return revoked


def _file(home: Home) -> Path:
    return home.root / "tokens.json"


def _locked(home: Home) -> FileLock:
    make_private_folder(home.run)
    return FileLock(home.run / "tokens.lock", mode=0o600)


def _save(home: Home, kept: list[Grant]) -> None:
    replace_file(_file(home), json.dumps([asdict(each) for each in kept], indent=1).encode(), mode=0o600)


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()

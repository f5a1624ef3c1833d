"""The variables that lead a host to an account. Of a secret among them, only a digest is stored."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import lru_cache

from hosts.protocol import Environment
from plugin_core.redaction import redact

_SEALED = "sealed:"
_SURROUNDINGS = re.compile(
    r"(?i)(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|CODEX_CA_CERTIFICATE"
    r"|CLAUDE_CODE_(?:CLIENT_\w+|CERT_STORE)|OPENCODE_DISABLE_\w+|ANTHROPIC_\w{0,80}MODEL"
    r"|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR"
)
"""They say how to get to an account and its models, but not whose it is."""
_HARMLESS_NAME = re.compile(
    r"(?i)\w{0,80}(?:PATH|HOME|_DIR|_FILE|_CERTS?|_CERTIFICATE|_STORE|_URL|_PORT|_PROXY|_MODEL|_REGION\w*|_PROFILE|_PROJECT"
    r"|_PROJECT_ID|_RESOURCE|_ADDRESS|_USE_\w+|_SKIP_\w+|DISABLE_\w+|APPLICATION_CREDENTIALS)"
)
_ADDRESS_WITH_SECRET = re.compile(r"\A(?>(?s:.*?)://)(?s:.*)(?:[@?]|/[\w-]{24})")


def matching(names: re.Pattern[str], environment: Environment) -> dict[str, str]:
    return {name: sealed(name, value) for name, value in environment.items() if value and names.fullmatch(name)}


def surroundings(environment: Environment) -> dict[str, str]:
    return matching(_SURROUNDINGS, environment) | {"PATH": _lasting_path(environment.get("PATH", ""))}


@lru_cache(maxsize=256)
def sealed(name: str, value: str) -> str:
    """Any variable counts as a secret unless both its name and its value show that it is none."""
    if _HARMLESS_NAME.fullmatch(name) and not _ADDRESS_WITH_SECRET.search(value) and redact(value) == value:
        return value
    return digest(value)


@lru_cache(maxsize=256)
def digest(secret: str) -> str:
    """A slow one, since a proxy's password may be short."""
    return _SEALED + hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), b"holdover", 5_000)[:16].hex()


def secrets_in(variables: Environment, sources: Iterable[Environment]) -> dict[str, str]:
    """By digest, the values of these sealed variables that any of the sources holds."""
    found = ((seal, source.get(name)) for source in sources for name, seal in variables.items() if is_sealed(seal))
    return {seal: value for seal, value in found if value and digest(value) == seal}


def is_sealed(value: str) -> bool:
    return value.startswith(_SEALED)


@lru_cache(maxsize=16)
def _lasting_path(path: str) -> str:
    """Some version managers give each shell a link of its own to their folder."""
    return os.pathsep.join(dict.fromkeys(map(os.path.realpath, filter(os.path.isabs, path.split(os.pathsep)))))

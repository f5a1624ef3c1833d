"""What a host's module provides so that it can read its own sessions, on the account that each ran under."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from hosts.protocol import Environment
from hosts.shared.programs import Program
from plugin_core.errors import HoldoverError
from plugin_core.events import Event, Session, Transcript
from plugin_core.network.llm import Reply

T = TypeVar("T")


class Waits(HoldoverError):
    """A session cannot be read on its own account. Equal causes have equal words, so that they can be counted."""


@dataclass(frozen=True)
class Account:
    """Where a host sends what it is asked. It is stored, so secrets are in it as digests."""

    host: str
    label: str
    """It follows "on", as in "your Claude sign-in"."""
    variables: Mapping[str, str]
    """Those that choose the host's folder, its provider and its key."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """The rest of the choice, from the host's files and command line."""
    surroundings: Mapping[str, str] = field(default_factory=dict)
    """The PATH and proxies of its latest session. They may change while the account stays the same."""

    @property
    def key(self) -> str:
        parts = json.dumps([self.host, self.variables, self.facts], sort_keys=True)
        return hashlib.sha256(parts.encode()).hexdigest()[:24]


class Accounts(Protocol):
    """Each function raises `Waits` where it cannot tell."""

    @property
    def MOMENT(self) -> type[Event]:
        """The event of each turn at which `at_hook` is asked."""

    def at_hook(self, environment: Environment, session: Session, parent: int) -> Account | None:
        """From a hook's variables, its parent process and the host's files. None leaves it to the transcript."""

    def in_shell(self, environment: Environment) -> Account:
        """What the person would get by opening the host there."""

    def from_transcript(self, transcript: Transcript) -> Account:
        """For a session that no hook saw."""

    def confirm(self, account: Account, transcript: Transcript) -> None:
        """That the host's own record agrees with what the hooks saw."""

    def as_it_is_now(self, account: Account) -> Account:
        """Where the same variables and choices lead today. After a new sign-in, that has another key."""

    def own_variables(self, account: Account) -> Environment:
        """Those that the host's settings define. A key may be found among them."""

    def model_in(self, transcript: Transcript) -> str:
        """The session's own, for a provider that lacks the small one."""


class Headless(Protocol):
    TITLE: str
    SMALL_MODEL: str

    def ask(self, program: Program, account: Account, models: Sequence[str], instructions: str, text: str) -> Reply:
        """With the first of the models that the provider has. An empty name is the host's own default."""


def until_changed(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Keep what was read from a file for as long as the file stays as it is."""
    kept: dict[Path, tuple[object, T]] = {}

    def cached(path: Path) -> T:
        try:
            status = path.stat()
        except OSError:
            return read(path)
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        if path not in kept or kept[path][0] != stamp:
            kept[path] = stamp, read(path)
        return kept[path][1]

    return cached


def read_or_empty(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def server_of(url: str) -> str:
    """For a label, so with no password."""
    return next(iter(re.findall(r"://(?:[^/]*@)?([^/?#]+)", url)), "a gateway")

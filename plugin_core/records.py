"""The two kinds of thing that holdover stores: messages, which are captured, and notes, which are curated."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Literal

KINDS = ("fact", "preference", "decision", "task", "entity", "procedure", "snippet", "document", "summary", "thread")
RULE = "preference"
"""The kind of a rule, and of a candidate for one."""
WORKSPACE_KINDS = (RULE, "fact", "decision", "entity", "procedure", "snippet")
"""Rules and lessons, as against records of one repository's work."""
UNTIL_ACCEPTED = 32_472_144_000.0
"""A candidate's `valid_from`, the year 2999. So no release that reads the vault gives it to an agent."""
LESSON = "lesson"
"""The tag of a note that a review drew from a session."""
IMPORTED = "import"
"""The host of conversations that were imported from a file."""
CARD = "card"
"""The kind of a note in which a review sums up a session. Nothing else saves one."""
MAX_MESSAGE_CHARACTERS, MAX_COMMAND_CHARACTERS = 200_000, 2_000
SPOKEN_ROLES = ("user", "assistant")
SCRIPT, HOOK = "script", "hook"
HOST = "host"
"""The speaker of an error that is the host's own, such as a usage limit, and not a command's."""
GLOBAL = ""
"""The project of a note that holds everywhere."""
SHARED = "@shared"
"""A server files a project as `@person/NAME` or `@shared/NAME`, and a person's global notes as `@person`."""

_BASE_32 = "abcdefghijklmnopqrstuvwxyz234567"
_LETTER_PAIRS = [first + second for first in _BASE_32 for second in _BASE_32]

Status = Literal["current", "superseded", "expired", "not yet valid", "undone"]


@dataclass(frozen=True)
class Message:
    kind: ClassVar[str] = "message"
    NO_OPEN_STEPS: ClassVar[str] = "(no open steps)"

    id: str
    project: str
    host: str
    session: str
    role: str
    text: str
    time: float
    message_id: str = ""
    speaker: str = ""
    exit_code: int | None = None
    branch: str = ""
    cwd: str = ""
    folder: str = ""
    """Where its turn took place, from the top of the repository, which is a dot."""
    after: str = ""
    """The id of the message before it, if it was captured later than some that follow it. Its own if it is first."""
    sender: str = ""
    """Who sent a prompt in the person's name: a `SCRIPT` or scheduler, or another tool's `HOOK` or plugin."""
    within_turn: bool = False
    """The person said it while the agent worked, as when they refused a call."""

    @property
    def is_typed(self) -> bool:
        """Whether these are the person's own words."""
        return self.role == "user" and not self.sender

    @property
    def origin(self) -> str:
        """A second identity, from the source's own id. Unlike `id`, it outlasts a change to the redaction rules."""
        if not self.message_id:
            return self.id
        return _recent_id("m", self.project, self.host, self.session, self.role, self.message_id)

    @property
    def likeness(self) -> str:
        """What a server and its client can both call this message, though each gives it another id."""
        return derived_id("s", self.host, self.session, self.role, "".join(self.text.split()))

    @property
    def identities(self) -> tuple[str, ...]:
        """A tombstone for any of these keeps it out."""
        return self.id, self.origin, self.likeness

    def is_among(self, tombstones: frozenset[str]) -> bool:
        """With no tombstones, as in a first import, its identities are not worked out."""
        return bool(tombstones) and not tombstones.isdisjoint(self.identities)


@dataclass(frozen=True)
class Note:
    id: str
    text: str
    time: float
    kind: str = "fact"
    project: str = GLOBAL
    title: str = ""
    summary: str = ""
    tags: tuple[str, ...] = ()
    pinned: bool = False
    host: str = ""
    session: str = ""
    sources: tuple[str, ...] = ()
    """The messages that it came from."""
    files: tuple[str, ...] = ()
    """Those that it is about, from the top of the repository."""
    quote: str = ""
    """For a rule, the sentence in which the person said it."""
    confirmed_by: str = ""
    """For a rule that they did not write: "review" or "person", once one of those has vouched for it."""
    check: str = ""
    """For a rule, the moment at which it would be broken, as one line of JSON."""
    check_author: str = ""
    """An agent's mark while its check waits to be confirmed, or "person" if they want no check."""
    file_agrees: str = ""
    file_disagrees: str = ""
    """Each names a statement in the project's instruction files, where a review has found one."""
    saved_by: str = ""
    """In a shared project, the person who saved it."""
    imported_from: str = ""
    """Where its host keeps the same memory by itself."""
    supersedes: tuple[str, ...] = ()
    superseded_by: str = ""
    valid_from: float | None = None
    valid_until: float | None = None
    aliases: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """Each a relation and the name of its target, as found in the file."""
    attachments: tuple[str, ...] = ()
    location: str = ""
    """A document's path or URL."""
    sessions: tuple[str, ...] = ()
    """A thread's sessions, each as "host:session"."""
    folder: str = ""
    """From the top of the repository: the folder that a rule is limited to, or that another note was said in."""
    properties: tuple[tuple[str, str], ...] = ()
    """Its owner's own front matter: each a name and a value."""
    dormancy: str = ""
    """Why only a search gives it: it is a template, is finished with, or has nothing to say."""

    @property
    def is_injectable(self) -> bool:
        """Whether an agent may be given it unasked."""
        return not self.dormancy

    @property
    def holds_in_workspace(self) -> bool:
        """Whether the other repositories of its workspace get it. A rule for one folder means nothing in those."""
        return self.kind in WORKSPACE_KINDS and not self.imported_from and not (self.kind == RULE and self.folder)

    @property
    def is_candidate(self) -> bool:
        return self.kind == RULE and self.valid_from == UNTIL_ACCEPTED

    @property
    def is_lesson(self) -> bool:
        """Whether it was drawn from past work. One that a prompt asked for has that prompt's session, and no files."""
        is_drawn = self.kind in ("decision", "fact") and bool(self.sources and (self.files or not self.session))
        return LESSON in self.tags or (is_drawn and not self.pinned)

    def is_built_into(self, host: str) -> bool:
        return bool(self.imported_from) and self.host == host


Item = Message | Note


def properties_line(properties: Iterable[Sequence[str]]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in properties)


def is_global(project: str) -> bool:
    return project == GLOBAL or (project.startswith("@") and "/" not in project)


def is_within(folder: str, outer: str) -> bool:
    """Both are given from the top of a repository, which is the empty string."""
    return not outer or f"{folder}/".startswith(f"{outer}/")


def undone_mark(message_id: str) -> str:
    """How an `undone` message names another. A host's own id could be taken for a secret, and redacted."""
    return derived_id("u", message_id)


def restored_mark(message_id: str) -> str:
    return derived_id("r", message_id)


def is_note_id(text: str) -> bool:
    return bool(re.fullmatch(r"n[a-z2-7]{12}", text))


def is_message_id(text: str) -> bool:
    return bool(re.fullmatch(r"m[a-z2-7]{12}", text))


def owner_of(project: str) -> str:
    """On a server, `@person` or `@shared`. Elsewhere there is one owner, who needs no name."""
    return project.partition("/")[0] if project.startswith("@") else ""


def author_of(item: Item) -> str:
    """Whose it is in a shared project. Empty elsewhere, and for a note that an earlier release saved by hand."""
    if owner_of(item.project) != SHARED:
        return ""
    return (item.saved_by if isinstance(item, Note) else "") or owner_of(item.session).removeprefix("@")


def derived_id(prefix: str, *parts: object) -> str:
    """One letter and 60 bits of hash: short enough to read out, and the same on every machine."""
    bits = int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:8])
    # Base 32, ten bits at a time. An import makes a dozen ids for each message, and `base64` takes four times as long.
    return prefix + "".join([_LETTER_PAIRS[bits >> shift & 1023] for shift in (54, 44, 34, 24, 14, 4)])


_recent_id = lru_cache(maxsize=1024)(derived_id)
"""Capture asks several times for each message's origin."""

"""What a client sends to the server, as JSON. Projects are resolved and text is redacted before it gets here.

Either side may be the older release. So a new field needs a default that means what its absence meant, an operation's
new argument must be empty until it is used, and a client must do without any key that an answer gains.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from plugin_core.events import Event

MAX_BODY_BYTES = 16 * 2**20
_COPIED_FROM_AN_EVENT = ("replay", "opens", "fleeting", "closes", "compacted_at")


@dataclass(frozen=True)
class Asked:
    """POST /operations/NAME. `project` holds the names of the caller's project, best first."""

    project: tuple[str, ...] = ()
    host: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Happened:
    """POST /moments: an event, less what is to be captured from it."""

    moment: str
    """The name of a `Moment`. One that the server does not know gets silence."""
    project: tuple[str, ...]
    host: str
    session: str
    prompt: str = ""
    replay: bool = False
    opens: bool = False
    fleeting: bool = False
    closes: bool = False
    compacted_at: float = 0.0
    shown: tuple[str, ...] = ()
    """Ids that the transcript shows to be in the context already."""
    recalls: bool = True
    captures: bool = True


@dataclass(frozen=True)
class SentMessage:
    id: str
    project: str
    host: str
    session: str
    role: str
    """One that the server does not know is stored like any other."""
    text: str
    time: float
    message_id: str = ""
    speaker: str = ""
    exit_code: int | None = None
    branch: str = ""
    cwd: str = ""


@dataclass(frozen=True)
class SentNote:
    """A copy of what a host remembers by itself. One with no project is global."""

    id: str
    project: str
    host: str
    kind: str
    text: str
    time: float
    imported_from: str


@dataclass(frozen=True)
class Captured:
    """POST /captures. Sending it twice adds nothing."""

    messages: tuple[SentMessage, ...] = ()
    notes: tuple[SentNote, ...] = ()


def circumstances(record: Event | Happened) -> dict[str, Any]:
    """The fields that both records have, and that cross unchanged."""
    return {name: getattr(record, name) for name in _COPIED_FROM_AN_EVENT}


def encoded(record: Asked | Happened | Captured) -> bytes:
    return json.dumps(asdict(record), ensure_ascii=False).encode(errors="replace")

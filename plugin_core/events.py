"""What an adapter tells the core. No host's name or field gets past these records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Literal

Role = Literal["user", "assistant", "summary", "command", "edit", "plan"]
Cursor = dict[str, Any]
"""A reader's own record of how far it got. It is stored as JSON, so it holds no unredacted text. Empty at first."""

HELD_TEXT = ("calls", "tasks", "running", "steps")
"""The only keys under which a cursor may keep text of the conversation, in a list or as the values of a dictionary.

Capture takes out of them what is paused, private or forgotten.
"""


@dataclass(frozen=True)
class Entry:
    """One thing said or done in a session, before redaction.

    `text` is what a person typed (user), what the agent answered (assistant), the host's compaction summary
    (summary), a shell command (command), the path of a changed file (edit), or the open steps, one a line (plan).

    Entries of one host are the same message when their turn, role, text and exit code agree. So `turn` names the
    exchange in a way that is unique in that host and equal in hooks, transcripts, resumes and forks.
    """

    turn: str
    role: Role
    text: str
    time: float | None = None
    message_id: str = ""
    speaker: str = ""
    exit_code: int | None = None


@dataclass(frozen=True)
class Transcript:
    """Where a host keeps one session: a file of its own, or a database that it shares with others."""

    host: str
    session: str
    path: Path


@dataclass(frozen=True)
class Batch:
    """A bounded stretch of a transcript, and the cursor to go on from once it is stored."""

    entries: list[Entry]
    cursor: Cursor
    cwd: str = ""
    branch: str = ""
    understood: bool = False
    """The reader knew these records for conversation, even if it kept none. Else no entries means a changed format."""
    injected: list[str] = field(default_factory=list)
    """Our own earlier injections that are still in the context, where the transcript shows them."""
    damaged: int = 0
    """How many finished lines could not be read, and were passed over."""


@dataclass(frozen=True)
class BuiltinMemory:
    """One memory that a host keeps by itself. `key` is its file's path.

    `cwd` is a folder of its project, or empty if it holds everywhere. A file that holds none gives one with no text.
    """

    key: str
    text: str
    kind: str = "fact"
    cwd: str = ""
    time: float | None = None


class Moment(Enum):
    START = auto()
    """A session opens or resumes. It gets the brief unless it has had it."""
    FORK = auto()
    """A session opens on a copy of another's context, brief included."""
    PROMPT = auto()
    """A person sent a prompt. It gets recall, and the checkpoint if COMPACTING was not followed by COMPACTED."""
    COMPACTING = auto()
    """The context is about to be replaced by a summary."""
    COMPACTED = auto()
    """The context was replaced. It gets the checkpoint and the brief."""
    IDLE = auto()
    """A turn or the session ended."""


@dataclass(frozen=True)
class Event:
    """One call of a hook."""

    moment: Moment
    host: str
    session: str
    cwd: str
    transcript: Transcript | None = None
    prompt: str = ""
    entries: tuple[Entry, ...] = ()
    """Messages that the payload itself carries. They are stored after the transcript's, and never twice."""
    unflushed: Callable[[Cursor], Sequence[Entry]] | None = None
    """Like `entries`, for those that depend on how far the transcript could be read."""
    replay: bool = False
    """START: the host does not keep our text, so give the same bytes as last time."""
    opens: bool = False
    """PROMPT: the host's START is unreliable, so add the brief if the session has not had it."""
    fleeting: bool = False
    """PROMPT: our text lasts one model call. So each prompt gets the brief too, and `replay` repeats the whole."""
    aside: bool = False
    """PROMPT: it is one of our own commands, so the messages that payloads carry are dropped until the next."""
    closes: bool = False
    """IDLE: the session ends and the host does not keep our text, so a resumed one needs the brief again."""
    compacted_at: float = 0.0
    """PROMPT: a compaction that no hook may have reported came after this time. Add the checkpoint if none followed."""

"""What an adapter tells the core. No host's quirk gets past these records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol

from plugin_core.records import HOST, restored_mark, undone_mark
from plugin_core.util.text import clip, one_line

Role = Literal["user", "assistant", "summary", "command", "error", "read", "edit", "plan", "report", "undone"]
Cursor = dict[str, Any]
"""A reader's own record of how far it got. It is stored as JSON. Empty at first."""

HELD_TEXT = ("calls", "tasks", "closed_tasks", "running", "steps")
"""The only keys under which a cursor may keep text of the conversation, in a list or as the values of a dictionary.

Capture takes out of them what is secret, paused, private or forgotten.
"""


@dataclass(frozen=True)
class Entry:
    """One thing said or done in a session, before redaction.

    `text` is what a person typed (user), what the agent answered (assistant), the host's compaction summary
    (summary), a shell command (command), all the output of the command just before, if that failed (error; capture
    keeps a few lines), the path of a file (read, edit), the open steps, one a line (plan), or a subagent's final answer
    (report). `undone_entry` makes the last kind.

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
    cwd: str = ""
    branch: str = ""
    """Both are those of its own turn, where the transcript tells. Otherwise the batch's are taken."""
    within_turn: bool = False
    """The person gave these words while the agent worked, so they do not begin a turn."""
    is_scripted: bool = False
    """A script, a scheduler or another tool's hook sent this prompt. It is not the person's words."""
    is_from_hook: bool = False
    """`hook_entry` sets it."""
    was_passed_over: bool = False
    """Earlier releases did not read it, so they left no tombstone for it when its turn was forgotten or paused."""
    formerly: "Entry | None" = None
    """The same thing as an earlier release misread it. The message keeps that id, and a stored one is corrected."""


def answer_entry(turn: str, question: str, answer: str, time: float | None, message_id: str) -> Entry:
    """The question is the agent's. As a quotation, it cannot be taken for the person's request to remember."""
    quoted = "".join(f"> {line}\n" for line in question.splitlines())
    return Entry(turn, "user", f"{quoted}\n{answer}", time, message_id, within_turn=True)


def hook_entry(prompt: Entry) -> Entry:
    """Another tool's hook or plugin said this. Unlike a script's prompt, it carries on the request before it."""
    return replace(prompt, within_turn=True, is_scripted=True, is_from_hook=True)


def host_error(turn: str, text: str, time: float | None, message_id: str) -> Entry:
    """The host could not go on with the turn, as at a usage limit."""
    return Entry(turn, "error", clip(one_line(text), 200) or "An error.", time, message_id, speaker=HOST)


def undone_entry(turn: str, message_ids: Iterable[str], time: float | None) -> Entry:
    """Says that the person took back the entries with these ids, as by a rewind. It may come before or after them."""
    marks = sorted({undone_mark(id) for id in message_ids})
    return Entry(turn, "undone", f"Earlier turns were undone: {' '.join(marks)}", time)


def restored_entry(turn: str, message_ids: Iterable[str], time: float | None) -> Entry:
    """Says that the entries with these ids only seemed to be undone. They then stand, whatever else is said of them."""
    marks = sorted({restored_mark(id) for id in message_ids})
    return Entry(turn, "undone", f"Earlier turns still stand: {' '.join(marks)}", time)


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
    remote: str = ""
    """The address of the folder's git remote, if the transcript names it. It outlasts the folder."""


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


@dataclass(frozen=True)
class Session:
    """The session that a hook was called for."""

    host: str
    id: str
    cwd: str
    transcript: Transcript | None = None
    subagent: str = ""
    """The id of the subagent that the hook was called in, which has a context of its own. `id` is its parent's."""


@dataclass(frozen=True)
class Event:
    """Something that happened in a session. One call of a hook reports one or more, in order."""

    session: Session


class Start(Event):
    """A session opens or resumes. It gets the brief unless it has had it."""


class Resend(Start):
    """The host does not keep our text, and asks for it again. It gets the same bytes, so that prompt caches hold."""


class Fork(Event):
    """A session opens on a copy of another's context, brief included."""


@dataclass(frozen=True)
class Prompt(Event):
    """A person sent a prompt. It gets recall, and the checkpoint if `Compacting` was not followed by `Compacted`."""

    text: str = ""
    is_scripted: bool = False
    """The payload shows that no person typed it. Some hosts tell that only in the transcript."""
    command: str = ""
    """The name of our own command that it calls, such as "remember"."""


class OwnCommand(Prompt):
    """The prompt is one of our commands. Its answer repeats what is stored, so `Said` is dropped until the next."""


class Compacting(Event):
    """The context is about to be replaced by a summary."""


@dataclass(frozen=True)
class Compacted(Event):
    """The context was replaced. It gets the checkpoint and the brief's notes."""

    after: float | None = None
    """For a compaction that was only found later: a time before it. Nothing is given if a checkpoint came since."""


class ContextLost(Event):
    """The host has dropped all that we gave it."""


class Idle(Event):
    """A turn or the session ended."""


@dataclass(frozen=True)
class Said(Event):
    """The payload holds a message that the transcript may not have yet. `Reader.entries_for` gives its entry."""

    role: Role
    text: str = ""
    turn: str = ""


class SubagentStart(Event):
    """A subagent is about to get its task. It knows nothing of what its parent was told."""


class ToolUse(Event):
    """A tool has finished, and text can follow its result. Nothing is captured: the transcript will tell."""


@dataclass(frozen=True)
class FileRead(ToolUse):
    path: str
    """As the host spells it: absolute, or relative to the session's `cwd`."""


@dataclass(frozen=True)
class Searched(ToolUse):
    pattern: str
    """What the agent looked for, in files or in their names."""


@dataclass(frozen=True)
class CommandFailed(ToolUse):
    command: str
    output: str


@dataclass(frozen=True, kw_only=True)
class Act(Event):
    """The agent is about to do something that a rule's check may concern. Nothing of it is stored.

    Where text from before a call never reaches the model, report it twice: before, to be stopped, and after.
    """

    can_stop: bool = True
    can_remind: bool = True


@dataclass(frozen=True)
class Run(Act):
    command: str


@dataclass(frozen=True)
class Edit(Act):
    path: str
    """As for `FileRead`."""
    text: str = ""
    """What it adds to the file."""


class Finish(Event):
    """The agent is about to end its turn, and can still be sent back. Not for a turn that was sent back already."""


@dataclass(frozen=True)
class Answer:
    """What the core has to say to a hook's events. It is usually empty."""

    text: str = ""
    """For the model."""
    notice: str = ""
    """One line for the person, in hosts that can show one without the model seeing it."""
    stops: bool = False
    """Deny the call of an `Act`, or send the agent back from a `Finish`. The text is the reason."""


class Reader(Protocol):
    """The part of a host's adapter that the core calls."""

    INSTRUCTION_FILES: tuple[str, ...]
    """Those of a project that the host gives its model. Of names with `|` between them, it reads the first it finds.

    It looks in each folder up to the top of the repository, but for a name that starts with `./` only in its own.
    """

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
        """What the transcript gained since `cursor`, read-only and in bounded memory. Nothing new, no batch."""

    def entries_for(self, event: Said | Fork, cursor: Cursor) -> list[Entry]:
        """What the event adds to a transcript that was read up to `cursor`. None of it is ever stored twice."""

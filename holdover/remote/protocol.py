"""What a client sends to the server, as JSON. Projects are resolved and text is redacted before it gets here.

Either side may be the older release. So a new field needs a default that means what its absence meant, an operation's
new argument must be empty until it is used, and a client must do without any key that an answer gains.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from plugin_core.checkouts import Tenure
from plugin_core.envelope import as_stored
from plugin_core.events import (
    Act,
    CommandFailed,
    Compacted,
    Compacting,
    ContextLost,
    Edit,
    Event,
    FileRead,
    Finish,
    Fork,
    Idle,
    Prompt,
    Resend,
    Run,
    Searched,
    Session,
    Start,
    SubagentStart,
)
from plugin_core.lifecycle.observing import Hook, first
from plugin_core.projects import Project
from plugin_core.repository import Repository
from plugin_core.settings import Settings

MAX_BODY_BYTES = 16 * 2**20
_MOST_PATHS = 20
MOMENTS: dict[str, type[Event]] = {
    "PROMPT": Prompt,
    "COMPACTED": Compacted,
    "COMPACTING": Compacting,
    "START": Start,
    "FORK": Fork,
    "SUBAGENT_START": SubagentStart,
    "RUN": Run,
    "EDIT": Edit,
    "COMMAND_FAILED": CommandFailed,
    "FILE_READ": FileRead,
    "SEARCHED": Searched,
    "IDLE": Idle,
}
"""A request names one event: the first of these that its hook had. Its flags stand for the others."""


@dataclass(frozen=True)
class Member:
    """Another project of the caller's workspace."""

    names: tuple[str, ...]
    tenures: tuple[Tenure, ...] = ()


@dataclass(frozen=True)
class Asked:
    """POST /operations/NAME. `project` holds the names of the caller's project, best first."""

    project: tuple[str, ...] = ()
    host: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    zone: str = ""
    """The caller's time zone, by name or as an offset such as +0200."""
    tenures: tuple[Tenure, ...] = ()
    workspace: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Happened:
    """POST /moments: an event, less what is to be captured from it."""

    moment: str
    """One of `MOMENTS`. One that the server does not know gets silence."""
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
    branch: str = ""
    threshold: float = Settings.recall_threshold
    subagent: str = ""
    paths: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()
    """The files that were read."""
    command: str = ""
    output: str = ""
    """The lines of the failed command's output that name the error."""
    thread: str = ""
    """The id of the thread that `holdover resume` opened the session for."""
    own_command: str = ""
    """The name of ours that the prompt calls."""
    is_scripted: bool = False
    reviews: bool = True
    """Whether the person's machine has the review on."""
    zone: str = ""
    checks: bool = True
    folder: str = ""
    stated: tuple[str, ...] = ()
    """These three are as in `Hook`."""
    edits: tuple[tuple[str, str], ...] = ()
    """Each a file and what is to be added to it. Checks are matched against them, and they are not kept."""
    can_stop: bool = False
    """The host can deny the call, or at the end of a turn send the agent back."""
    can_remind: bool = True
    tenures: tuple[Tenure, ...] = ()
    workspace: tuple[Member, ...] = ()
    repository: Repository = field(default_factory=Repository)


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
    folder: str = ""
    after: str = ""
    sender: str = ""
    within_turn: bool = False


@dataclass(frozen=True)
class SentNote:
    """A copy of what a host remembers by itself. One with no project is global. One with no text was dropped."""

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


def to_wire(hook: Hook, shown: Iterable[str] = ()) -> Happened:
    events, session = hook.events, hook.events[0].session
    moment = next(name for name, kind in MOMENTS.items() if first(kind, events))
    is_prompt, is_lost, compacted = moment == "PROMPT", bool(first(ContextLost, events)), first(Compacted, events)
    told = events if hook.recalls else ()
    failed, prompt = first(CommandFailed, told), first(Prompt, events)
    act, run, edits = first(Act, told), first(Run, told), [each for each in told if isinstance(each, Edit)]
    return Happened(
        *(moment, hook.project.names, session.host, session.id, hook.query if hook.recalls else ""),
        replay=bool(first(Resend, events)),
        opens=is_prompt and bool(first(Start, events)),
        fleeting=is_prompt and is_lost,
        closes=is_lost and not is_prompt,
        compacted_at=(compacted and compacted.after) or 0.0,
        shown=tuple(shown),
        recalls=hook.recalls,
        captures=hook.captures,
        branch=hook.branch,
        threshold=hook.threshold,
        subagent=session.subagent,
        paths=tuple(event.path for event in told if isinstance(event, FileRead)),
        searches=tuple(event.pattern for event in told if isinstance(event, Searched)),
        command=failed.command if failed else as_stored(run.command) if run else "",
        output=failed.output if failed else "",
        thread=hook.thread,
        own_command=prompt.command if prompt else "",
        is_scripted=bool(prompt and prompt.is_scripted),
        reviews=hook.reviews,
        checks=hook.checks,
        folder=as_stored(hook.folder),
        stated=tuple(hook.stated),
        edits=tuple((as_stored(each.path), as_stored(each.text)) for each in edits[:_MOST_PATHS]),
        can_stop=act.can_stop if act else bool(first(Finish, events)),
        can_remind=not act or act.can_remind,
        tenures=hook.project.tenures,
        workspace=members_of(hook.project),
        repository=hook.repository,
    )


def members_of(project: Project) -> tuple[Member, ...]:
    return tuple(Member(each.names, each.tenures) for each in project.workspace)


def from_wire(happened: Happened, session: Session) -> list[Event]:
    """The prompt's text is left to the caller."""
    kind = Resend if happened.replay and happened.moment == "START" else MOMENTS[happened.moment]
    reads = [FileRead(session, as_stored(path, "command")) for path in happened.paths[:_MOST_PATHS]]
    if kind is CommandFailed:
        return [
            CommandFailed(session, as_stored(happened.command, "command"), as_stored(happened.output, "error")),
            *reads,
        ]
    if kind in (FileRead, Searched):
        return [*reads, *(Searched(session, as_stored(each, "command")) for each in happened.searches[:_MOST_PATHS])]
    powers = {"can_stop": happened.can_stop, "can_remind": happened.can_remind}
    if kind is Run:
        return [Run(session, happened.command, **powers)]
    if kind is Edit:
        return [Edit(session, path, text, **powers) for path, text in happened.edits[:_MOST_PATHS]]
    events: list[Event] = [ContextLost(session)] if happened.fleeting or happened.closes else []
    events += [Start(session)] if happened.opens or happened.fleeting else []
    events += [Compacted(session, after=happened.compacted_at)] if happened.compacted_at else []
    if kind is Prompt:
        return [*events, Prompt(session, is_scripted=happened.is_scripted, command=happened.own_command[:30])]
    return [*events, kind(session), *([Finish(session)] if happened.can_stop else [])]


def encoded(record: Asked | Happened | Captured) -> bytes:
    return json.dumps(asdict(record), ensure_ascii=False).encode(errors="replace")

"""The payloads that our shim sends from inside Hermes. They carry no messages: those are read from state.db."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hosts.hermes.access import Caller, is_admitted
from hosts.hermes.sessions import find_session, last_compaction, parts_of
from hosts.hermes.transcript import DATABASE, NAME
from hosts.hermes.wording import is_our_command, typed_in
from hosts.protocol import Payload
from hosts.shared.databases import open_read_only
from hosts.shared.reading import required, text_at, tool_event
from hosts.shared.skills import skill_called
from plugin_core.errors import HoldoverError
from plugin_core.events import (
    Answer,
    Compacted,
    Event,
    Fork,
    Idle,
    Prompt,
    Resend,
    Session,
    Start,
    SubagentStart,
    Transcript,
)
from plugin_core.settings import Settings

_EVENTS: dict[str, type[Event]] = {"system_prompt": Resend, "compacted": Compacted, "idle": Idle}


@dataclass(frozen=True)
class _Conversation:
    id: str
    is_branch: bool = False
    has_our_brief: bool = False
    compacted_at: float = 0.0


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name = required(payload, "event")
    if name == "access" or not is_admitted(_caller(payload), settings):
        return []
    path = Path(required(payload, "hermes_home")) / DATABASE
    conversation = _look_up(path, required(payload, "session_id"))
    if name in ("tool", "subagent"):  # A subagent's come with its parent's session and caller.
        session = Session(NAME, conversation.id, text_at(payload, "cwd"), subagent=text_at(payload, "subagent"))
        return tool_event(payload, session) if name == "tool" else [SubagentStart(session)]
    session = Session(NAME, conversation.id, text_at(payload, "cwd"), Transcript(NAME, conversation.id, path))
    if name == "prompt":
        return _prompted(session, text_at(payload, "prompt"), conversation)
    if name == "first_prompt":  # Without the provider's slot the brief rides on a prompt, which a branch has copied.
        return [Fork(session) if conversation.is_branch else Start(session)]
    return [_EVENTS[name](session)] if name in _EVENTS else []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    output = {"context": answer.text, "admitted": is_admitted(_caller(payload), settings)}
    # Only in the classic terminal is standard output the person's screen. Elsewhere it may carry a protocol.
    is_shown = answer.notice and payload.get("platform") == "cli"
    return json.dumps(output | {"notice": answer.notice} if is_shown else output)


def _prompted(session: Session, message: str, conversation: _Conversation) -> list[Event]:
    if is_our_command(message):
        # Nothing to search, but it shows which session the user is in.
        return [Prompt(session, command=skill_called(message))]
    if not (prompt := typed_in(message)):
        return []
    # A resumed session keeps its stored system prompt, which may be from before holdover was installed.
    start = [] if conversation.has_our_brief else [Start(session)]
    return [*start, Compacted(session, after=conversation.compacted_at), Prompt(session, prompt)]


def _caller(payload: Payload) -> Caller:
    users = (text_at(payload, "user_id"), text_at(payload, "user_id_alt"))
    return Caller(text_at(payload, "platform"), users, text_at(payload, "session_key"), text_at(payload, "purpose"))


def _look_up(path: Path, session_id: str) -> _Conversation:
    """Recall goes on when the database cannot be read. Capture will report that."""
    with suppress(HoldoverError), open_read_only(path) as database:
        if session := find_session(database, session_id):
            parts = parts_of(database, session)
            first = parts[0]
            return _Conversation(first.id, first.is_branch, session.has_our_brief, last_compaction(database, parts))
    return _Conversation(session_id)

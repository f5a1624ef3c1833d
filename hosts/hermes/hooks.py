"""The payloads that our shim sends from inside Hermes. They carry no messages: those are read from state.db."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hosts.hermes.access import Caller, is_admitted
from hosts.hermes.sessions import find_session, last_compaction, parts_of
from hosts.hermes.transcript import DATABASE, NAME
from hosts.hermes.wording import is_our_command, typed_in
from hosts.protocol import Payload
from hosts.shared.acts import edits_in, edits_in_patch
from hosts.shared.databases import open_read_only
from hosts.shared.reading import dict_at, required, text_at, tool_event
from hosts.shared.skills import skill_called
from plugin_core.errors import HoldoverError
from plugin_core.events import (
    Act,
    Answer,
    Compacted,
    Event,
    Finish,
    Fork,
    Idle,
    Prompt,
    Resend,
    Run,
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
    if name in ("before_tool", "tool", "subagent"):  # A subagent's come with its parent's session and caller.
        session = Session(NAME, conversation.id, text_at(payload, "cwd"), subagent=text_at(payload, "subagent"))
        if name == "before_tool":
            return [replace(act, can_remind=bool(payload.get("can_remind"))) for act in _acts(payload, session)]
        return tool_event(payload, session) if name == "tool" else [SubagentStart(session)]
    session = Session(NAME, conversation.id, text_at(payload, "cwd"), Transcript(NAME, conversation.id, path))
    if name == "prompt":
        return _prompted(session, text_at(payload, "prompt"), conversation)
    if name == "finish":
        return [Idle(session), Finish(session)]
    if name == "first_prompt":  # Without the provider's slot the brief rides on a prompt, which a branch has copied.
        return [Fork(session) if conversation.is_branch else Start(session)]
    return [_EVENTS[name](session)] if name in _EVENTS else []


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    output = {"context": answer.text, "admitted": is_admitted(_caller(payload), settings)}
    output |= {"stops": True} if answer.stops else {}
    # Only in the classic terminal is standard output the person's screen. Elsewhere it may carry a protocol.
    is_shown = answer.notice and payload.get("platform") == "cli"
    return json.dumps(output | {"notice": answer.notice} if is_shown else output)


def _acts(payload: Payload, session: Session) -> list[Act]:
    given = dict_at(payload, "input")
    if payload.get("tool_name") == "terminal":
        return [Run(session, text_at(given, "command"))]
    return [*(edits_in_patch(session, text_at(given, "patch")) or edits_in(session, given))]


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

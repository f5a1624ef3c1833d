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
from hosts.shared.databases import open_read_only
from hosts.shared.reading import required, text_at
from plugin_core.errors import HoldoverError
from plugin_core.events import Event, Moment, Transcript
from plugin_core.settings import Settings


@dataclass(frozen=True)
class _Conversation:
    id: str
    is_branch: bool = False
    has_our_brief: bool = False
    compacted_at: float = 0.0


def parse(payload: Payload, settings: Settings) -> Event | None:
    name = required(payload, "event")
    if name == "access" or not is_admitted(_caller(payload), settings):
        return None
    path = Path(required(payload, "hermes_home")) / DATABASE
    conversation = _look_up(path, required(payload, "session_id"))
    idle = Event(Moment.IDLE, NAME, conversation.id, text_at(payload, "cwd"), Transcript(NAME, conversation.id, path))
    match name:
        case "system_prompt":
            return replace(idle, moment=Moment.START, replay=True)
        case "first_prompt":  # Without the provider's slot the brief rides on a prompt, which a branch has copied.
            return replace(idle, moment=Moment.FORK if conversation.is_branch else Moment.START)
        case "compacted":
            return replace(idle, moment=Moment.COMPACTED)
        case "prompt":
            return _prompted(idle, text_at(payload, "prompt"), conversation)
        case "idle":
            return idle
    return None


def render(payload: Payload, text: str, settings: Settings) -> str:
    return json.dumps({"context": text, "admitted": is_admitted(_caller(payload), settings)})


def _prompted(idle: Event, message: str, conversation: _Conversation) -> Event | None:
    if is_our_command(message):
        return replace(idle, moment=Moment.PROMPT)  # Nothing to search, but it shows which session the user is in.
    if not (prompt := typed_in(message)):
        return None
    # A resumed session keeps its stored system prompt, which may be from before holdover was installed.
    opens = not conversation.has_our_brief
    return replace(idle, moment=Moment.PROMPT, prompt=prompt, opens=opens, compacted_at=conversation.compacted_at)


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

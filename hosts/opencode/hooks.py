"""The exchange with plugin.js.

It sends `{event, session, directory, environment}`, and with a prompt also `text` and, if one was typed, `command`.
Before a tool it adds `tool_name` and `input`, and after one `tool_name` and what `tool_event` reads. For a subagent,
`session` is the parent's id and `subagent` its own. It gets `{text, stops, notice, compactAt}`.
"""

import json
from contextlib import suppress
from dataclasses import replace

from hosts.opencode.sessions import NAME, transcript_of
from hosts.opencode.transcript import as_typed, is_from_run
from hosts.protocol import Payload
from hosts.shared.acts import edits_in, edits_in_patch, without_patches
from hosts.shared.reading import dict_at, required, text_at, tool_event
from hosts.shared.skills import is_expansion, skill_called
from plugin_core.errors import HoldoverError
from plugin_core.events import (
    Answer,
    Compacted,
    Event,
    Finish,
    Idle,
    Prompt,
    Resend,
    Run,
    Session,
    SubagentStart,
)
from plugin_core.settings import Settings

_OPENINGS: dict[str, type[Event]] = {"start": Resend, "compacted": Compacted}


def parse(payload: Payload, settings: Settings) -> list[Event]:
    name, id = required(payload, "event"), required(payload, "session")
    environment = dict_at(payload, "environment")
    session = Session(NAME, id, text_at(payload, "directory"), subagent=text_at(payload, "subagent"))
    if name == "before":
        return _before_tool(text_at(payload, "tool_name"), dict_at(payload, "input"), session)
    if name == "tool":
        return tool_event(payload, session)
    if session.subagent:
        return [SubagentStart(session)] if name == "start" else []
    if name == "prompt":
        text = text_at(payload, "text")
        typed = as_typed(text_at(payload, "command") or text)
        if is_expansion(text):
            return [Prompt(session, command=skill_called(text))]
        return [Prompt(session, typed, is_scripted=is_from_run(text))] if typed else []
    if name in _OPENINGS:
        with suppress(HoldoverError):  # The brief does not need the database, and `idle` reports what is wrong with it.
            session = replace(session, transcript=transcript_of(id, environment))
        return [_OPENINGS[name](session)]
    if name != "idle":
        return []
    session = replace(session, transcript=transcript_of(id, environment))
    return [Idle(session), Finish(session)] if payload.get("canGoBack") else [Idle(session)]


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    output = {"text": answer.text, "compactAt": settings.compact_at if settings.compact_at < 1 else 0}
    extras = {"stops": answer.stops, "notice": answer.notice}
    return json.dumps(output | {key: value for key, value in extras.items() if value})


def _before_tool(tool: str, given: Payload, session: Session) -> list[Event]:
    if tool in ("bash", "shell"):
        return [Run(session, without_patches(text_at(given, "command")))]
    return [*edits_in(session, given), *edits_in_patch(session, text_at(given, "patchText"))]

"""Antigravity's hook payloads. They name no event, and what a hook injects lasts for one model call."""

import json
from dataclasses import replace
from pathlib import Path

from hosts.antigravity.transcript import NAME, best_log, last_request, request_in
from hosts.protocol import Payload
from hosts.shared.reading import required, text_at
from plugin_core.events import (
    Answer,
    ContextLost,
    Event,
    Idle,
    Prompt,
    Resend,
    Session,
    Start,
    Transcript,
)
from plugin_core.settings import Settings


def parse(payload: Payload, settings: Settings) -> list[Event]:
    id, given = required(payload, "conversationId"), text_at(payload, "transcriptPath")
    path = best_log(Path(given).parent) if Path(given).name else None
    session = Session(NAME, id, _workspace(payload), Transcript(NAME, id, path) if path else None)
    match payload.get("invocationNum"):
        case None:  # Stop.
            return [Idle(session)]
        case 0:
            prompt = request_in(text_at(payload, "lastUserInput")) or (last_request(path) if path else "")
            return [ContextLost(session), Start(session), Prompt(session, prompt)]
    return [Resend(replace(session, transcript=None))]


def render(payload: Payload, answer: Answer, settings: Settings) -> str:
    return json.dumps({"injectSteps": [{"ephemeralMessage": answer.text}]} if answer.text else {})


def _workspace(payload: Payload) -> str:
    """The hook's own working folder is the host's configuration, never the project."""
    match payload.get("workspacePaths"):
        case [str(folder), *_]:
            return folder
    return ""

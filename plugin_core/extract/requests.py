"""Typed requests to remember something: "remember that…", "save this", "don't forget…"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plugin_core.language.requests import DECISION, EVERY_PROJECT, PREFERENCE, first_request
from plugin_core.records import GLOBAL, Message, Note, derived_id
from plugin_core.store import queries
from plugin_core.store.standing import current
from plugin_core.store.store import Store
from plugin_core.util.text import clip

_NOT_TYPED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
# Beyond this a prompt is mostly pasted material, whose sentences are not the user's requests.
_TYPED_CHARACTERS = 4_000
_MAX_CHARACTERS = 2_000


def save_requested_notes(store: Store, patterns: Sequence[str], messages: list[Message], everywhere: str) -> None:
    """Only a new message makes a note, so one that its owner deleted stays deleted. Call this before storing them."""
    prompts = {message.id for message in store.unknown([message for message in messages if message.role == "user"])}
    reply = queries.last_of_role(store.catalog, messages[0], "assistant") if prompts else None
    for message in messages:
        if message.role == "assistant":
            reply = message
        elif message.id in prompts and (note := requested_note(message, patterns, reply)):
            note = replace(note, project=note.project or everywhere)
            store.glance()
            same = [old for old in queries.notes_where(store.catalog, "text", note.text) if old.project == note.project]
            if note.id not in store.tombstones.ids() and not current(store.catalog, same):
                store.add_note(note)


def requested_note(message: Message, patterns: Sequence[str], previous_reply: Message | None) -> Note | None:
    typed = _NOT_TYPED.sub("", message.text)
    if len(typed) > _TYPED_CHARACTERS:
        typed = typed[:_TYPED_CHARACTERS].partition("\n\n")[0]
    match = first_request(typed, patterns)
    if not match:
        return None
    text, sources = _content(match), [message.id]
    if not text:  # "Save this" points back: at the sentences before it, or else at the agent's last answer.
        text = typed[: match.start()].strip()
        if len(text.split()) < 4:
            if not previous_reply:
                return None
            text, sources = previous_reply.text, [message.id, previous_reply.id]
    return Note(
        id=derived_id("n", message.id),
        text=clip(text, _MAX_CHARACTERS),
        time=message.time,
        kind="preference" if PREFERENCE.matches(text) else "decision" if DECISION.matches(text) else "fact",
        project=GLOBAL if EVERY_PROJECT.matches(_paragraph_of(match)) else message.project,
        host=message.host,
        session=message.session,
        sources=tuple(sources),
    )


def _paragraph_of(match: re.Match[str]) -> str:
    before, after = match.string[: match.start()], match.string[match.start() :]
    return before.rpartition("\n\n")[2] + after.partition("\n\n")[0]


def _content(match: re.Match[str]) -> str:
    """The rest of the paragraph, in the user's own words."""
    rest = match.string[match.end() :]
    if rest[:1] in ".!":
        return ""
    rest = rest.lstrip(" \t\n:,-–—").partition("\n\n")[0].strip()
    if rest.lower().startswith("to "):
        rest = rest[3:]
    return rest.removesuffix("?") if len(rest.split()) > 1 or not rest.isascii() else ""

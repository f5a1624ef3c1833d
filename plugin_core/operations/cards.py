"""One session's card, with what was learned from the session, and the person's correction of it."""

import secrets
from dataclasses import replace
from typing import Literal, TypedDict

from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, described
from plugin_core.cards.card import card_of
from plugin_core.cards.written import card_text, written_card
from plugin_core.errors import HoldoverError
from plugin_core.operations.note_fields import checked_text
from plugin_core.records import CARD, RULE, SPOKEN_ROLES, Message, Note, derived_id
from plugin_core.rules import rulebook
from plugin_core.store import cards, queries, reviews
from plugin_core.store.links import edges_to
from plugin_core.util.text import one_line

_QUOTED_CHARACTERS = 400


class Learned(Described):
    is_muted: bool


class SessionCard(TypedDict):
    id: str
    """The session's first message."""
    goal: str
    outcome: str
    open: str
    written_by: Literal["review", "person"] | None
    """None if the three lines are taken from the messages."""
    note_id: str | None
    """The written card, even while it is not used."""
    is_muted: bool
    sources: list[str]
    """The first request and the last answer."""
    version: str
    learned: list[Learned]
    """The rules and other notes that cite the session."""


def session_card(call: Call, id: str) -> SessionCard:
    """`id` names the session, one of its messages, or its written card."""
    call.catch_up()
    messages, muted = _messages_of(call, id), call.muted()
    [session] = reviews.sessions_holding(call.catalog, [messages[0].id])
    note, written = reviews.card_for(call.catalog, session), written_card(call.catalog, session, muted)
    if written:
        goal, outcome, open = written.goal, written.outcome, written.open
    elif card := card_of(call.catalog, cards.ends_of(call.catalog, session.key)):
        goal, outcome = card.goal(_QUOTED_CHARACTERS).text, card.outcome(_QUOTED_CHARACTERS).text
        open = "; ".join(step.text for step in card.open_steps)
    else:
        goal = outcome = open = ""
    citing = {edge.source for edge in edges_to(call.catalog, [each.id for each in messages], "source")}
    learned = [each for each in call.catalog.with_ids(citing) if each.kind != CARD and call.sees(each.project)]
    learned.sort(key=lambda each: (each.kind != RULE, each.time))
    return {
        "id": messages[0].id,
        "goal": goal,
        "outcome": outcome,
        "open": open,
        "written_by": ("person" if written.note.confirmed_by == rulebook.BY_PERSON else "review") if written else None,
        "note_id": note.id if note else None,
        "is_muted": bool(note and note.id in muted),
        "sources": list(_ends_of(messages)),
        "version": _version_of(note),
        "learned": [{**each, "is_muted": each["id"] in muted} for each in described(call.catalog, learned)],
    }


def correct_card(
    call: Call, id: str, goal: str, outcome: str = "", open: str = "", version: str | None = None
) -> SessionCard:
    """It holds until the session goes on and is reviewed again. `version` is the one that `session_card` gave."""
    if not goal.strip():
        raise HoldoverError("A card needs a goal. Say what the session was for.")
    text, store = checked_text(card_text(*map(one_line, (goal, outcome, open)))), call.store
    call.catch_up()
    with store.locked():
        messages = _messages_of(call, id)
        last, sources = messages[-1], _ends_of(messages)
        call.check_may_change(last)
        if not sources:
            raise HoldoverError("Nothing was said in this session, so it has no card.")
        note = reviews.card_for(call.catalog, last)
        if version and version != _version_of(note):
            raise HoldoverError("The card was changed by someone else meanwhile. Read it again, then save.")
        # Where no progress is on record, a card counts as a review's, and the session as read.
        [session] = reviews.sessions_holding(call.catalog, [last.id])
        reviews.save_progress(store.state, session, *reviews.progress_of(call.catalog, store.state, [session]))
        if note:
            changes = {"sources": sources, "created": last.time, "confirmed_by": rulebook.BY_PERSON}
            store.edit_note(note.id, changes, text)
        else:
            note = Note(derived_id("n", secrets.token_hex()), text, last.time, CARD, last.project, sources=sources)
            store.add_note(replace(note, host=last.host, session=last.session, confirmed_by=rulebook.BY_PERSON))
    call.runtime.changed()
    return session_card(call, last.id)


def _messages_of(call: Call, id: str) -> list[Message]:
    item = call.item(id)
    named = call.catalog.with_ids(item.sources) if isinstance(item, Note) and item.kind == CARD else [item]
    if not (message := next((each for each in named if isinstance(each, Message)), None)):
        raise HoldoverError(f"{item.id} is not part of a session that is stored here.")
    return [each for each in queries.session_of(call.catalog, message.id) if each.project == message.project]


def _ends_of(messages: list[Message]) -> tuple[str, ...]:
    said = [message.id for message in messages if message.role in SPOKEN_ROLES]
    return tuple(dict.fromkeys([*said[:1], *said[-1:]]))


def _version_of(note: Note | None) -> str:
    return derived_id("v", note and note.text)

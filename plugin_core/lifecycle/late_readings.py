"""Fitting a later reading of a transcript to what is stored of it, as when a new release's reader finds more."""

from collections.abc import Sequence
from dataclasses import replace

from plugin_core.events import Entry
from plugin_core.records import Message, Note
from plugin_core.store import queries
from plugin_core.store.links import edges_of
from plugin_core.store.store import Store
from plugin_core.util.times import now


def in_their_places(store: Store, messages: list[Message], previous: str) -> list[Message]:
    """History is only appended to, so a new message that belongs in the middle names the one before it."""
    if not messages:
        return []
    new = {message.id for message in store.unknown(messages)}
    last = queries.last_of_role(store.catalog, messages[0], None)
    end, placed = last.id if last else "", []
    stored = store.catalog.with_ids([previous, *(message.id for message in messages)]) if new and end else []
    in_session = {item.id for item in stored if item.session == messages[0].session}
    previous = previous if previous in in_session else ""
    for message in messages:
        if message.id in new and previous in ("", end):
            end = message.id
        elif message.id in new:
            message = replace(message, after=previous)
        previous = message.id if message.id in new or message.id in in_session else previous
        placed.append(message)
    return placed


def correct_misreadings(
    store: Store, messages: list[Message], pairs: Sequence[tuple[Entry, Message]], wrong_project: str
) -> None:
    """Mend what release 0.1 stored. It gave no message a folder, and that tells its messages from later ones."""
    fresh, misread = (
        {message.id: message for message in messages},
        {message.id for entry, message in pairs if entry.formerly},
    )
    corrected = []
    notes: dict[Note, Message] = {}
    for old in store.catalog.with_ids(fresh):
        if not isinstance(old, Message) or old.session != (read := fresh[old.id]).session:
            continue
        new = old
        if not old.folder and (read.folder or old.id in misread):
            text = read.text if old.id in misread or old.role == "edit" else old.text
            new = replace(old, role=read.role, text=text, folder=read.folder, branch=read.branch or old.branch)
        if wrong_project and old.project == wrong_project:
            new = replace(new, project=read.project)
        if new != old:
            corrected.append(new)
        if (new.role, new.project) != (old.role, old.project):
            made = (edge.source for edge in edges_of(store.catalog, [old.id]) if edge.relation == "source")
            notes |= {note: new for note in store.catalog.with_ids(made) if isinstance(note, Note)}
    # The notes come first, so that after a crash the next reading still finds the messages to correct.
    for note, message in notes.items():
        if message.role != "user":  # It was made from words that the person never typed.
            store.edit_note(note.id, {"valid_until": note.valid_until or now()})
        elif note.project == wrong_project:
            store.edit_note(note.id, {"project": message.project})
    store.correct_messages(corrected)

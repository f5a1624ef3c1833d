"""Fitting a later reading of a transcript to what is stored of it, as when a new release's reader finds more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plugin_core.events import Entry
from plugin_core.records import Message, Note
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.links import edges_of
from plugin_core.store.store import Store
from plugin_core.util.times import now


@dataclass
class Order:
    """Follows one reading of a transcript from its start.

    History is only appended to, so a message that the stored session lacks in its middle names the one before it.
    """

    _previous: str = ""
    _position: float = 0.0
    """That of the furthest stored message that the reading has met."""

    def placed(self, catalog: Catalog, messages: list[Message]) -> list[Message]:
        if not messages or not (last := queries.last_of_role(catalog, messages[0], None)):
            return messages
        positions = queries.positions(catalog, last, [last.id, self._previous, *(message.id for message in messages)])
        self._position = positions.get(self._previous, self._position)
        placed = {}
        for message in messages:
            if message.id in placed:  # A turn may run one command twice, and only the first is stored.
                continue
            placed[message.id] = message
            if positions.get(message.id, 0) > self._position:
                self._previous, self._position = message.id, positions[message.id]
            elif self._previous and self._position < positions[last.id] and not catalog.holds(message):
                placed[message.id], self._previous = replace(message, after=self._previous), message.id
        return list(placed.values())


def leading_to_the_forgotten(store: Store, pairs: Sequence[tuple[Entry, Message]]) -> list[str]:
    """Tombstones for what an earlier reader passed over, such as a goal, if what follows was forgotten or paused."""
    messages, forgotten = [message for _, message in pairs], store.tombstones.ids()
    if not forgotten or not any(entry.was_passed_over for entry, _ in pairs):
        return []
    new, bans, precedes_a_gap = {message.id for message in store.unknown(messages)}, [], False
    for entry, message in reversed(pairs):
        if message.id not in new:
            precedes_a_gap = not forgotten.isdisjoint(message.identities)
        elif precedes_a_gap and entry.was_passed_over:
            bans += [message.id, message.origin]
        elif message.role == "user":
            precedes_a_gap = False
    return bans


def correct_misreadings(
    store: Store, messages: list[Message], pairs: Sequence[tuple[Entry, Message]], wrong_project: str
) -> None:
    """Mend what earlier releases stored. 0.1 gave no message a folder, and 0.2 gave none a sender."""
    fresh, misread = (
        {message.id: message for message in reversed(messages)},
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
            new = replace(new, message_id=read.message_id or old.message_id)
        if read.sender and not old.sender:
            new = replace(new, sender=read.sender, text=read.text if old.id in misread else new.text)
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

"""Saving a note, and forgetting."""

import secrets
import time
from collections.abc import Sequence

from plugin_core.errors import HoldoverError
from plugin_core.lifecycle import envelope
from plugin_core.operations.call import Call, Data, describe
from plugin_core.records import GLOBAL, KINDS, Item, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.standing import Standing

MAX_NOTE_CHARACTERS = 100_000
_PURGE_SECONDS = 60.0


def remember(
    call: Call,
    text: str,
    kind: str = "fact",
    project: str | None = None,
    everywhere: bool = False,
    pin: bool = False,
    supersedes: str | None = None,
) -> Data:
    if len(text) > MAX_NOTE_CHARACTERS:
        raise HoldoverError(f"A note holds at most {MAX_NOTE_CHARACTERS:,} characters. Save it as several.")
    if not (text := redact(envelope.strip(text))):
        raise HoldoverError("The note is empty. Say what to remember.")
    if kind.lower() not in KINDS:
        raise HoldoverError(f"There is no kind named {kind}. Use one of: {', '.join(KINDS)}.")
    store = call.store
    store.complete_catalog()
    with store.locked():
        store.refresh_notes()
        old = call.item(supersedes) if supersedes else None
        note = Note(
            id=derived_id("n", secrets.token_hex()),
            text=text,
            time=time.time(),
            kind=kind.lower(),
            project=GLOBAL if everywhere else old.project if old and not project else call.project(project).name,
            pinned=pin,
            host=call.host,
            supersedes=(old.id,) if old else (),
        )
        store.add_note(note)
        if isinstance(old, Note):
            store.edit_note(old.id, {"superseded_by": note.id})
    call.memory.changed()
    return describe(note, Standing())


def forget(call: Call, ids: Sequence[str], dry_run: bool = False) -> Data:
    """A note goes together with the messages that it was made from, which would otherwise still say the same."""
    store = call.store
    store.complete_catalog()
    store.refresh_notes()
    named = [call.item(id) for id in ids]
    items: dict[str, Item] = {item.id: item for item in named}
    for source in (source for item in named if isinstance(item, Note) for source in item.sources):
        if message := store.catalog.get(source):
            items[source] = message
    if not dry_run:
        store.erase(list(items.values()))
        call.memory.engine().await_purge(_PURGE_SECONDS)
    return {"forgotten": [describe(item, Standing()) for item in items.values()]}

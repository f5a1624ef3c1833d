"""Copies of what hosts remember by themselves, so that the other hosts know it too."""

import time
from collections.abc import Iterable

from plugin_core.lifecycle import envelope
from plugin_core.lifecycle.events import BuiltinMemory
from plugin_core.projects import Project, project_at
from plugin_core.records import GLOBAL, KINDS, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store import Store


def copy_builtin_memories(store: Store, settings: Settings, host: str, memories: Iterable[BuiltinMemory]) -> int:
    """Add what is new, and say how many. What the host changed or dropped is marked as ended, never deleted."""
    store.complete_catalog()
    store.refresh_notes()
    known = {note.id: note for note in store.catalog.notes("host = ?", host) if note.imported_from}
    present, added = set(), 0
    for memory in memories:
        project = project_at(memory.cwd, settings) if memory.cwd else Project(GLOBAL)
        text = redact(envelope.strip(memory.text))
        # The text is part of the id, so a copy that the user has edited is never written over.
        id = derived_id("n", host, memory.key, text)
        present.add(id)
        if id in known or not text or not settings.captures(project.tables) or id in store.tombstones.ids():
            continue
        kind = memory.kind if memory.kind in KINDS else "fact"
        origin = f"{store.vault.machine}:{redact(memory.key)}"
        made = memory.time or time.time()
        store.add_note(Note(id, text, made, kind, project.name, host=host, imported_from=origin))
        added += 1
    for id, note in known.items():
        # Another machine's copy, or another profile's, is not ours to end.
        ours = note.imported_from.startswith(f"{store.vault.machine}:")
        if ours and present and id not in present and note.valid_until is None:
            store.edit_note(id, {"valid_until": time.time()})
    return added

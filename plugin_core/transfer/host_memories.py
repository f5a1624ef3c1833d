"""Copies of what hosts remember by themselves, so that the other hosts know it too."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from plugin_core import envelope
from plugin_core.events import BuiltinMemory
from plugin_core.lifecycle.capture import Capture
from plugin_core.lifecycle.pauses import pause_finder
from plugin_core.projects import Project, project_of_session
from plugin_core.records import GLOBAL, KINDS, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.store import queries
from plugin_core.store.muted import muted_ids
from plugin_core.store.standing import standings
from plugin_core.store.store import Store
from plugin_core.util.times import now
from plugin_core.vault.periods import is_in_forgotten_period
from plugin_core.vault.tombstones import line_bans, without_banned_lines

_SENT = "memories sent"
_DROPPED = "dropped-by-host"
"""The tag on a copy that we ended. One that its owner ended stays so, even while the host has it."""


def copy_builtin_memories(capture: Capture, host: str, memories: Iterable[BuiltinMemory]) -> int:
    """Add what is new, and say how many. What the host changed or dropped is marked as ended, never deleted."""
    store, settings = capture.store, capture.settings
    memories = list(memories)
    ban_paused_lines(capture, host, memories)
    known = {note.id: note for note in queries.notes_where(store.catalog, "host", host) if note.imported_from}
    overruled = _overruled_lines(store, list(known.values()))
    present, files_read, added = set(overruled), set(), 0
    sent: dict[str, str] = {}
    for memory in memories:
        project, note = _as_note(capture, host, memory)
        forgotten = store.tombstones.ids()
        if derived_id("n", host, memory.key, note.text) in forgotten and forgotten.isdisjoint(line_bans(note)):
            # Release 0.1 banned no lines.
            store.tombstones.add(line_bans(note))
        text = without_banned_lines(note, store.tombstones.ids())
        text = without_banned_lines(replace(note, text=text), set().union(*overruled.values()))
        # The text is part of the id, so a copy that the user has edited is never written over.
        id = derived_id("n", host, memory.key, text)
        present.add(id)
        files_read.add(note.imported_from)
        if id not in forgotten and not capture.outbox:
            store.state.record_copied_lines(id, line_bans(replace(note, text=text)))
        if id in known and _DROPPED in known[id].tags:
            _mark(store, known[id], is_dropped=False)
        is_new = bool(capture.outbox) or id not in known  # A server may lack what this vault has.
        if is_new and text and settings.captures(project.config_tables) and id not in forgotten:
            capture.destination.add_note(replace(note, id=id, text=text))
            sent[id] = note.imported_from
            added += 1

    def is_dropped(id: str, origin: str) -> bool:
        return id not in present and _host_dropped(origin, store.vault.machine, files_read)

    for id, note in known.items():
        if note.valid_until is None and is_dropped(id, note.imported_from):
            _mark(store, note, is_dropped=True)
    if capture.outbox:  # Only the server has those copies, so it is told.
        sent = (store.state.mark(_SENT, capture.outbox.name, host) or {}) | sent
        for id in [id for id, origin in sent.items() if is_dropped(id, origin)]:
            capture.outbox.add_note(Note(id, "", now(), host=host, imported_from=sent.pop(id)))
        store.state.set_mark(sent, _SENT, capture.outbox.name, host)
    return added


def follow_the_host(store: Store, copy: Note, is_dropped: bool) -> None:
    """For a server, which is told that the host has dropped a memory, or still has it."""
    if is_dropped != (_DROPPED in copy.tags) and not _overruled_lines(store, [copy]):
        _mark(store, copy, is_dropped)


def _mark(store: Store, copy: Note, is_dropped: bool) -> None:
    tags = [tag for tag in copy.tags if tag != _DROPPED] + ([_DROPPED] if is_dropped else [])
    store.edit_note(copy.id, {"valid_until": now() if is_dropped else None, "tags": tags or None})


def ban_paused_lines(capture: Capture, host: str, memories: Iterable[BuiltinMemory]) -> None:
    """Keep out, for good, the new lines of each file that was last changed in a pause, or in a forgotten period."""
    store = capture.store
    store.refresh()
    copies = (note for note in queries.notes_where(store.catalog, "host", host) if note.imported_from)
    known_lines = {ban for note in copies for ban in line_bans(note)}
    for project, note in (_as_note(capture, host, memory) for memory in memories):
        was_forgotten = is_in_forgotten_period(store.tombstones.ids(), project.name, host, "", note.time)
        if was_forgotten or pause_finder(store.home, store.state, capture.settings, project.config_tables)(note.time):
            store.tombstones.add(line_bans(note) - known_lines)


def _as_note(capture: Capture, host: str, memory: BuiltinMemory) -> tuple[Project, Note]:
    store = capture.store
    project = project_of_session(memory.cwd, "", store.home, capture.settings) if memory.cwd else Project(GLOBAL)
    origin, made = f"{store.vault.machine}:{redact(memory.key)}", memory.time or now()
    kind, text = memory.kind if memory.kind in KINDS else "fact", redact(envelope.strip(memory.text))
    return project, Note("", text, made, kind, project.name, host=host, imported_from=origin)


def _overruled_lines(store: Store, copies: list[Note]) -> dict[str, set[str]]:
    """For each copy that its owner has edited, superseded, ended or muted, the lines that no later copy may bring back.

    Such a copy is theirs from then on, whatever the host does with its file.
    """
    standing, muted = standings(store.catalog, copies), muted_ids(store.catalog, GLOBAL)
    found = {}
    for note in copies:
        lines, copied = line_bans(note), store.state.copied_lines(note.id)
        is_ended = note.valid_until is not None and _DROPPED not in note.tags
        if is_ended or note.id in muted or standing[note.id].superseded_by:
            found[note.id] = lines | copied
        elif copied and copied != lines:
            found[note.id] = copied - lines if _DROPPED in note.tags else copied | lines
    return found


def _host_dropped(origin: str, machine: str, files_read: set[str]) -> bool:
    """Another machine's copy is not ours to end, nor is one from a profile that this sweep did not look at."""
    made_on, _, file = origin.partition(":")
    was_deleted = not os.path.exists(file) and Path(file).parent.parent.is_dir()
    return made_on == machine and (origin in files_read or was_deleted)

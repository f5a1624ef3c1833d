"""Capture: from a host's entries to redacted messages in the vault. Doing it twice adds nothing."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from plugin_core.jsonl import MAX_LINE_BYTES
from plugin_core.lifecycle import envelope
from plugin_core.lifecycle.events import Batch, Cursor, Entry, Transcript
from plugin_core.lifecycle.requests import requested_note
from plugin_core.pauses import said_during_pauses
from plugin_core.projects import project_at
from plugin_core.records import GLOBAL, Message, derived_id
from plugin_core.redaction import redact
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.settings import Settings
from plugin_core.standing import current
from plugin_core.state import Context, Reading
from plugin_core.store import Store
from plugin_core.text import one_line

Reader = Callable[[Transcript, Cursor], Iterator[Batch]]

MAX_MESSAGE_CHARACTERS = 200_000
MAX_COMMAND_CHARACTERS = 2_000
_LATEST_TIME = 32_503_680_000  # The year 3000. Later is a host's milliseconds, or damage.


@dataclass(frozen=True)
class Source:
    """Where some entries were said."""

    project: str
    host: str
    session: str
    cwd: str = ""
    branch: str = ""
    tables: tuple[str, ...] = ()
    """Its project's `tables`."""
    everywhere: str = GLOBAL
    """Where its speaker's global notes are filed."""


def capture_transcript(
    store: Store, settings: Settings, transcript: Transcript, read: Reader, live: Context | None = None
) -> int:
    """Store what a transcript has gained, and say how many messages that was. `live` is the session of a hook."""
    reading, added, gained = store.state.reading(transcript), 0, False
    known = live or store.state.context(transcript.host, transcript.session)
    for batch in read(transcript, reading.cursor):
        project = project_at(known.folder if known else batch.cwd, settings)
        if not (live or settings.captures(project.tables)):
            return added
        source = Source(project.name, transcript.host, transcript.session, batch.cwd, batch.branch, project.tables)
        added += capture_entries(store, settings, source, batch.entries, live)
        if live:
            store.state.mark_shown(live, [id for text in batch.injected for id in envelope.ids_in(text)])
        if batch.damaged:
            _record_damage(store, transcript)
        gained, understood = True, batch.understood or bool(batch.entries)
        if understood and not reading.understood:
            store.state.clear_faults(str(transcript.path))
        reading = Reading(batch.cursor, reading.understood or understood)
        store.state.save_reading(transcript, reading)
    if gained and not reading.understood:
        detail = f"This {transcript.host} transcript is not empty but gave no messages. Its format may have changed."
        store.state.record_fault(str(transcript.path), detail)
        store.state.save_reading(transcript, Reading({}))  # A later release may understand it.
    return added


def capture_entries(
    store: Store, settings: Settings, source: Source, entries: Sequence[Entry], live: Context | None = None
) -> int:
    messages = [message for entry in entries if (message := to_message(entry, source))]
    if not messages:
        return 0
    store.complete_catalog()
    with store.locked():
        is_on = settings.captures(source.tables)
        if unwanted := said_during_pauses(store.home, source.tables, messages) if is_on else messages:
            # The host's transcript keeps what was said, and a sweep must not find it there later.
            store.vault.prepare_to_write()
            store.tombstones.add(message.id for message in store.unknown(unwanted))
        if not is_on:
            return 0
        _save_requested_notes(store, settings, messages, source.everywhere)
        added = store.add_messages(messages)
    if live and not live.since:
        # A fork's copied messages are stored under its parent, yet they are in this context already.
        store.state.mark_shown(live, {each.id for each in messages} - {each.id for each in added})
    return len(added)


def to_message(entry: Entry, source: Source) -> Message | None:
    limit = MAX_COMMAND_CHARACTERS if entry.role == "command" else MAX_MESSAGE_CHARACTERS
    # Redaction comes before the hash, which could confirm a guess.
    text = redact_and_clip(envelope.strip(entry.text), limit)
    if not text and entry.role != "plan":
        return None
    return Message(
        id=derived_id("m", source.host, entry.turn, entry.role, one_line(text), entry.exit_code),
        project=source.project,
        host=source.host,
        session=source.session,
        role=entry.role,
        text=text or Message.NO_OPEN_STEPS,
        time=entry.time if entry.time is not None and 0 <= entry.time < _LATEST_TIME else time.time(),
        message_id=entry.message_id,
        speaker=redact(entry.speaker),
        exit_code=entry.exit_code,
        branch=redact(source.branch),
        cwd=source.cwd,
    )


def _record_damage(store: Store, transcript: Transcript) -> None:
    """Not under the file's own name: those faults are cleared once it gives messages, and these lines stay lost."""
    cause = f"not a JSON object, or over {MAX_LINE_BYTES // 2**20} MB"
    detail = f"Passed over damaged lines ({cause}) in {transcript.path}. The other lines were read."
    store.state.record_fault(f"{transcript.host} transcript", detail)


def _save_requested_notes(store: Store, settings: Settings, messages: list[Message], everywhere: str) -> None:
    """Only a new message makes a note, so one that its owner deleted stays deleted. Hence the note is written first."""
    prompts = {message.id for message in store.unknown([each for each in messages if each.role == "user"])}
    reply = _last_stored_reply(store, messages[0]) if prompts else None
    for message in messages:
        if message.role == "assistant":
            reply = message
        elif message.id in prompts and (note := requested_note(message, settings.remember_patterns, reply)):
            note = replace(note, project=note.project or everywhere)
            store.refresh_notes()
            same = store.catalog.notes("project = ? AND json_extract(record, '$.text') = ?", note.project, note.text)
            if note.id not in store.tombstones.ids() and not current(store.catalog, same):
                store.add_note(note)


def _last_stored_reply(store: Store, message: Message) -> Message | None:
    session = "SELECT key FROM sessions WHERE host = ? AND session = ? AND project = ?"
    condition = f"session_key = ({session}) AND role = 'assistant' ORDER BY key DESC LIMIT 1"
    return next(iter(store.catalog.messages(condition, message.host, message.session, message.project)), None)

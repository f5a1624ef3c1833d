"""Capture: from a host's entries to redacted messages in the vault. Doing it twice adds nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from plugin_core import envelope
from plugin_core.envelope import as_stored
from plugin_core.events import Cursor, Entry, Reader, Transcript
from plugin_core.extract.requests import save_requested_notes
from plugin_core.lifecycle.pauses import pause_finder
from plugin_core.projects import project_of_session
from plugin_core.records import GLOBAL, Message, derived_id
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store import queries
from plugin_core.store.state import Context, Reading
from plugin_core.store.store import Destination, Store
from plugin_core.store.withholding import Withholding, held_text, with_held_text
from plugin_core.util.jsonl import MAX_LINE_BYTES
from plugin_core.util.text import one_line
from plugin_core.util.times import now

_SESSIONS_TO_CATCH_UP = 8
_LATEST_TIME = 32_503_680_000  # The year 3000. Later is a host's milliseconds, or damage.


@dataclass(frozen=True)
class Source:
    """Where some entries were said."""

    project: str
    host: str
    session: str
    cwd: str = ""
    branch: str = ""
    config_tables: tuple[str, ...] = ()
    """The `[projects]` tables of config.toml that apply to it."""
    everywhere: str = GLOBAL
    """Where its speaker's global notes are filed."""


@dataclass(frozen=True)
class Capture:
    store: Store
    settings: Settings
    readers: Mapping[str, Reader] = field(default_factory=dict)
    """By host."""
    outbox: Destination | None = None
    """With a server, messages go here in place of the vault. Pauses and tombstones are still this machine's."""

    @property
    def destination(self) -> Destination:
        return self.outbox or self.store

    def reading(self, transcript: Transcript) -> Reading:
        return self.store.state.reading(transcript, self.destination.name)


def capture_transcript(capture: Capture, transcript: Transcript, live: Context | None = None) -> int:
    """Store what a transcript has gained, and say how many messages that was. `live` is the session of a hook."""
    state, settings = capture.store.state, capture.settings
    reading, added, gained = capture.reading(transcript), 0, False
    known = live or state.context(transcript.host, transcript.session)
    for batch in capture.readers[transcript.host].read(transcript, reading.cursor):
        folder, override = (known.folder, known.project_override) if known else (batch.cwd, "")
        project = project_of_session(folder, override, capture.store.home, settings)
        if not (live or settings.captures(project.config_tables)):
            return added
        source = Source(
            project.name, transcript.host, transcript.session, batch.cwd, batch.branch, project.config_tables
        )
        added += capture_entries(capture, source, batch.entries, live)
        if live:
            state.mark_shown(live, [id for text in batch.injected for id in envelope.ids_in(text)])
        if batch.damaged:
            _record_damage(capture.store, transcript)
        gained, understood = True, batch.understood or bool(batch.entries)
        if understood and not reading.understood:
            state.clear_faults(str(transcript.path))
        cursor = _fit_to_keep(capture.store, settings, source, batch.cursor, reading.cursor)
        reading = Reading(cursor, reading.understood or understood)
        state.save_reading(transcript, capture.destination.name, reading)
    if gained and not reading.understood:
        detail = f"This {transcript.host} transcript is not empty but gave no messages. Its format may have changed."
        state.record_fault(str(transcript.path), detail)
        state.save_reading(transcript, capture.destination.name, Reading({}))  # A later release may understand it.
    return added


def catch_up(capture: Capture, apart_from: Transcript | None = None) -> None:
    """Capture what the latest sessions have gained. A host that was killed never said that it was idle."""
    for transcript in capture.store.state.watched(_SESSIONS_TO_CATCH_UP):
        if transcript != apart_from:
            capture_transcript(capture, transcript)


def capture_entries(capture: Capture, source: Source, entries: Sequence[Entry], live: Context | None = None) -> int:
    store, settings = capture.store, capture.settings
    pairs = [(entry, message) for entry in entries if (message := to_message(entry, source))]
    if not pairs:
        return 0
    if not capture.outbox:
        store.vault.check_present()
    store.complete_catalog()
    with store.locked():
        wanted = _admitted(store, settings, source, pairs)
        if not settings.captures(source.config_tables):
            return 0
        if not capture.outbox:  # A server makes them itself.
            save_requested_notes(store, settings.remember_patterns, wanted, source.everywhere)
        added = capture.destination.add_messages(wanted)
    if live and not live.since:
        # A fork's copied messages are stored under its parent, yet they are in this context already.
        store.state.mark_shown(live, {message.id for _, message in pairs} - {message.id for message in added})
    return len(added)


def to_message(entry: Entry, source: Source) -> Message | None:
    text = as_stored(entry.text, entry.role)  # Redaction comes before the hash, which could confirm a guess.
    if not text and entry.role != "plan":
        return None
    return Message(
        id=derived_id("m", source.host, entry.turn, entry.role, one_line(text), entry.exit_code),
        project=source.project,
        host=source.host,
        session=source.session,
        role=entry.role,
        text=text or Message.NO_OPEN_STEPS,
        time=entry.time if entry.time is not None and 0 <= entry.time < _LATEST_TIME else now(),
        message_id=entry.message_id,
        speaker=redact(entry.speaker),
        exit_code=entry.exit_code,
        branch=redact(source.branch),
        cwd=source.cwd,
    )


def _admitted(store: Store, settings: Settings, source: Source, pairs: list[tuple[Entry, Message]]) -> list[Message]:
    """The messages less what was paused, forgotten or private, and less what repeats any of that."""
    withholding = Withholding(store.state, source.host, source.session)
    for entry, _ in pairs:
        withholding.learn_private(entry.text, store.catalog)
    is_off, was_off = (
        not settings.captures(source.config_tables),
        pause_finder(store.home, store.state, settings, source.config_tables),
    )
    new = {message.id for message in store.unknown([message for _, message in pairs])}
    forgotten, steps = store.tombstones.ids(), queries.last_of_role(store.catalog, pairs[0][1], "plan")
    paused, admitted = [], []
    for entry, message in pairs:
        is_new = message.id in new
        is_paused = withholding.is_paused(message, is_new and (is_off or was_off(message.time)), is_new)
        if is_paused and is_new and entry.time is None and message.role != "user" and not is_off:
            continue  # It may be the next turn's, whose prompt is not on disk yet. The transcript will tell.
        if is_paused and is_new:
            paused += [message.id, message.origin]
        elif forgotten.isdisjoint(message.identities):
            if cleaned := withholding.cleaned(message):
                admitted.append(cleaned)
                steps = cleaned if cleaned.role == "plan" else steps
            continue
        withholding.learn_gap([message], steps.text.splitlines() if steps else ())
    store.tombstones.add(paused)  # The host's transcript keeps what was said, and a sweep must not find it there later.
    return admitted


def _fit_to_keep(store: Store, settings: Settings, source: Source, cursor: Cursor, before: Cursor) -> Cursor:
    """A cursor may hold the open tasks, and calls that have not finished yet."""
    if not held_text(cursor):
        return cursor
    withholding = Withholding(store.state, source.host, source.session)
    if withholding.in_paused_turn or not settings.captures(source.config_tables):
        earlier = held_text(before)
        cursor = with_held_text(cursor, lambda text: text if text in earlier else "")
    return withholding.cleaned_cursor(cursor)


def _record_damage(store: Store, transcript: Transcript) -> None:
    """Not under the file's own name: those faults are cleared once it gives messages, and these lines stay lost."""
    cause = f"not a JSON object, or over {MAX_LINE_BYTES // 2**20} MB"
    detail = f"Passed over damaged lines ({cause}) in {transcript.path}. The other lines were read."
    store.state.record_fault(f"{transcript.host} transcript", detail)

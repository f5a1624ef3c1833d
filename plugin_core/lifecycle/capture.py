"""Capture: from a host's entries to redacted messages in the vault. Doing it twice adds nothing."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from plugin_core import envelope
from plugin_core.envelope import as_stored
from plugin_core.errors import HoldoverError
from plugin_core.events import Batch, Cursor, Entry, Reader, Transcript
from plugin_core.lifecycle.filing import Stay, begins_turn, folders_whose_switches_hold, stays_in
from plugin_core.lifecycle.late_readings import Order, correct_misreadings, leading_to_the_forgotten
from plugin_core.lifecycle.pauses import pause_finder
from plugin_core.lifecycle.places import Places
from plugin_core.lifecycle.requests import save_requested_notes
from plugin_core.projects import branch_at, project_of_session, same_repository, tables_around, top_of
from plugin_core.records import GLOBAL, HOOK, SCRIPT, Message, derived_id
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store import queries
from plugin_core.store.faults import report_fault
from plugin_core.store.state import Context, Reading
from plugin_core.store.store import Destination, Store
from plugin_core.store.withholding import Withholding, held_text, with_held_text
from plugin_core.util.jsonl import MAX_LINE_BYTES
from plugin_core.util.text import one_line
from plugin_core.util.times import now
from plugin_core.vault.periods import is_in_forgotten_period

Pairs = list[tuple[Entry, Message]]

_LAST_STAY = "filed under"
_SESSIONS_TO_CATCH_UP = 8
_RECENT_SECONDS = 3_600
_LATEST_TIME = 32_503_680_000  # The year 3000. Later is a host's milliseconds, or damage.
_redacted_name = lru_cache(maxsize=16)(redact)
"""For a branch or a speaker, which one message after another repeats."""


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
    formerly: str = ""
    """The project that release 0.1 filed them under, if that was wrong."""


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
    reading, added, gained, is_put_off = capture.reading(transcript), 0, False, False
    order = None if reading.cursor else Order()
    known = live or state.context(transcript.host, transcript.session)
    for batch in capture.readers[transcript.host].read(transcript, reading.cursor):
        stays = _stays_in(capture, transcript, batch, known, goes_on=bool(reading.cursor))
        sources = [_source_of(capture, transcript, batch, known, stay) for stay in stays]
        if not (live or any(settings.captures(source.config_tables) for source in sources)):
            return added
        # Stays that are filed alike are stored together, since each write waits for the disk.
        for source, alike in groupby(zip(sources, stays, strict=True), key=itemgetter(0)):
            pairs = to_messages([entry for _, stay in alike for entry in stay.entries], source, is_live=bool(live))
            put_off = _said_before_the_pause(capture, source, pairs)
            is_put_off |= put_off > 0
            added += capture_messages(capture, source, pairs[put_off:], live, order)
        _note_last_stay(capture, transcript, stays[-1])
        if live:
            state.mark_shown(live, [id for text in batch.injected for id in envelope.ids_in(text)])
        if batch.damaged:
            _record_damage(capture.store, transcript)
        gained, understood = True, batch.understood or bool(batch.entries)
        if understood and not reading.understood:
            state.clear_faults(str(transcript.path))
        cursor = _fit_to_keep(capture.store, settings, sources[-1], batch.cursor, reading.cursor)
        reading = Reading(cursor, reading.understood or understood)
        if not is_put_off:
            state.save_reading(transcript, capture.destination.name, reading)
    if gained and not reading.understood:
        detail = f"This {transcript.host} transcript is not empty but gave no messages. Its format may have changed."
        state.record_fault(str(transcript.path), detail)
        state.save_reading(transcript, capture.destination.name, Reading({}))  # A later release may understand it.
    return added


def capture_entries(capture: Capture, entries: Sequence[Entry], live: Context, cwd: str) -> None:
    """Store what a hook's payload holds and the transcript may not have yet."""
    transcript, batch = Transcript(live.host, live.session, Path()), Batch(list(entries), {}, cwd)
    for stay in _stays_in(capture, transcript, batch, live, goes_on=True):
        source = _source_of(capture, transcript, batch, live, stay)
        capture_messages(capture, source, to_messages(stay.entries, source, is_live=True), live)
        _note_last_stay(capture, transcript, stay)


def catch_up(capture: Capture, apart_from: Transcript | None = None) -> None:
    """Capture what the latest sessions have gained. A host that was killed never said that it was idle."""
    for transcript in capture.store.state.watched(_SESSIONS_TO_CATCH_UP):
        if transcript != apart_from:
            capture_transcript(capture, transcript)


def read_again(capture: Capture) -> None:
    """After an upgrade, what was stored gains what the new readers know, such as which prompts a script sent."""
    for transcript in capture.store.state.to_read_again():
        if transcript.host in capture.readers and transcript.path.exists():
            capture.store.right_of_way.give()
            try:
                capture_transcript(capture, transcript)
            except (HoldoverError, OSError) as error:
                report_fault(capture.store, str(transcript.path), error)


def capture_messages(
    capture: Capture, source: Source, pairs: Pairs, live: Context | None = None, order: Order | None = None
) -> int:
    store, settings = capture.store, capture.settings
    if not pairs:
        return 0
    if not capture.outbox:
        store.vault.check_present()
    store.complete_catalog()
    with store.locked():
        if order:
            store.tombstones.add(leading_to_the_forgotten(store, pairs))
        wanted = _admitted(store, settings, source, pairs, is_live=bool(live))
        if not settings.captures(source.config_tables):
            return 0
        if not capture.outbox:  # A server makes the notes itself, and corrects nothing.
            correct_misreadings(store, wanted, pairs, source.formerly)
            wanted = order.placed(store.catalog, wanted) if order else wanted
            learned = save_requested_notes(store, settings.remember_patterns, wanted, source.everywhere)
        added = capture.destination.add_messages(wanted)
        if not capture.outbox:
            store.state.announce(source.host, source.session, [rule.id for rule in learned if live])
    if live and not live.since:
        # A fork's copied messages are stored under its parent, yet they are in this context already.
        store.state.mark_shown(live, {message.id for _, message in pairs} - {message.id for message in added})
    return len(added)


def to_messages(entries: Sequence[Entry], source: Source, is_live: bool) -> Pairs:
    """Each entry that holds anything, with its message. This looks at the folders that the entries name."""
    places, pairs = Places(source.cwd), []
    branch = redact(branch_at(Path(source.cwd))) if is_live and os.path.isabs(source.cwd) else ""
    for entry in entries:
        if message := to_message(entry, source):
            # Git knows only the present branch, and some hosts only the one that the session began on.
            if branch and not entry.branch and message.time > now() - _RECENT_SECONDS:
                message = replace(message, branch=branch)
            pairs.append((entry, places.located(message, entry.cwd)))
    return _with_reruns_apart(pairs)


def _with_reruns_apart(pairs: Pairs) -> Pairs:
    """A turn stores a repeated command once. But how it last ended must be known, so a change of outcome is kept."""
    seen: set[str] = set()
    outcomes: dict[tuple[str, str], int | None] = {}
    apart, is_changed = [], False
    for entry, message in pairs:
        if message.role == "command":
            is_changed = outcomes.get(run := (entry.turn, message.text), message.exit_code) != message.exit_code
            outcomes[run] = message.exit_code
        if is_changed and message.role in ("command", "error") and message.id in seen and message.message_id:
            message = replace(message, id=derived_id("m", message.id, message.message_id))
        seen.add(message.id)
        apart.append((entry, message))
    return apart


def to_message(entry: Entry, source: Source) -> Message | None:
    text = as_stored(entry.text, entry.role)
    if not text and entry.role != "plan":
        return None
    known_as = entry.formerly or entry
    # Redaction comes before the hash, which could confirm a guess.
    is_untouched = known_as is entry and text == entry.text.strip()
    known_text = text if is_untouched else as_stored(known_as.text, known_as.role, for_id=True)
    return Message(
        id=derived_id("m", source.host, known_as.turn, known_as.role, one_line(known_text), known_as.exit_code),
        project=source.project,
        host=source.host,
        session=source.session,
        role=entry.role,
        text=text or Message.NO_OPEN_STEPS,
        time=entry.time if entry.time is not None and 0 <= entry.time < _LATEST_TIME else now(),
        message_id=entry.message_id,
        speaker=_redacted_name(entry.speaker),
        exit_code=entry.exit_code,
        branch=_redacted_name(entry.branch or source.branch),
        cwd=source.cwd,
        sender=HOOK if entry.is_from_hook else SCRIPT if entry.is_scripted else "",
        within_turn=entry.within_turn,
    )


def _stays_in(
    capture: Capture, transcript: Transcript, batch: Batch, known: Context | None, goes_on: bool
) -> list[Stay]:
    """There is always one."""
    first, present = (known.first_folder or known.folder, known.folder) if known else (batch.cwd, batch.cwd)
    unfinished = capture.store.state.mark(_LAST_STAY, transcript.host, transcript.session) if goes_on else ""
    folder = unfinished or present
    return stays_in(batch.entries, first, present, unfinished or "") or [Stay(folder, frozenset([folder]), [])]


def _note_last_stay(capture: Capture, transcript: Transcript, stay: Stay) -> None:
    """The rest of its last turn may come later."""
    state, name = capture.store.state, (_LAST_STAY, transcript.host, transcript.session)
    if stay.entries and state.mark(*name) != stay.folder:
        state.set_mark(stay.folder, *name)


def _source_of(capture: Capture, transcript: Transcript, batch: Batch, known: Context | None, stay: Stay) -> Source:
    """A session that no hook saw and that names no folder is filed apart, where no project is given it."""
    folder, override = stay.folder, known.project_override if known else ""
    by_folder = project = project_of_session(folder, override, capture.store.home, capture.settings)
    if batch.remote:
        project = project_of_session(folder, override, capture.store.home, capture.settings, batch.remote)
    if not (known or folder) and project == by_folder and project.name == os.path.realpath(Path.home()):
        project = replace(project, name=f"{transcript.host} (no folder)")
    formerly = by_folder.name if project.name != by_folder.name else ""
    tables = (*project.config_tables, *by_folder.config_tables)
    first = known.first_folder if known else batch.cwd
    for other in folders_whose_switches_hold(first, *stay.visited) - {folder}:
        tables += project_of_session(other, override, capture.store.home, capture.settings).config_tables
    tables += tuple(table for edited in stay.edited for table in tables_around(edited, capture.settings))
    cwd, branch = batch.cwd, batch.branch
    if os.path.isabs(folder) and os.path.isdir(cwd) and not same_repository(folder, cwd):
        cwd, branch = str(top_of(Path(folder)) or folder), ""
    return Source(project.name, transcript.host, transcript.session, cwd, branch, tables, formerly=formerly)


def _said_before_the_pause(capture: Capture, source: Source, pairs: Pairs) -> int:
    """How many of the pairs belong to turns that were over when the present pause began, as a killed host leaves them.

    Nothing is stored in a pause, so they are read again after it.
    """
    if capture.settings.captures(source.config_tables):
        return 0
    was_off = pause_finder(capture.store.home, capture.store.state, capture.settings, source.config_tables)
    if not was_off(now()):  # A pause by the environment has no known beginning.
        return 0
    turn = 0
    for place, (entry, message) in enumerate(pairs):
        turn = place if begins_turn(entry) else turn
        if was_off(message.time):
            return turn
    return len(pairs)


def _admitted(store: Store, settings: Settings, source: Source, pairs: Pairs, is_live: bool) -> list[Message]:
    """The messages less what was paused, forgotten or private, and less what repeats any of that."""
    withholding = Withholding(store.state, source.host, source.session)
    for entry, message in pairs:
        withholding.learn_from(entry.text, message, store.catalog)
    is_off, was_off = (
        not settings.captures(source.config_tables),
        pause_finder(store.home, store.state, settings, source.config_tables, is_live),
    )
    new = {message.id for message in store.unknown([message for _, message in pairs])}
    forgotten, steps = store.tombstones.ids(), queries.last_of_role(store.catalog, pairs[0][1], "plan")
    paused, admitted, is_last_kept = [], [], True
    for entry, message in pairs:
        is_new, is_forgotten = message.id in new, message.is_among(forgotten)
        is_forgotten |= is_new and is_in_forgotten_period(
            forgotten, message.project, message.host, message.session, message.time
        )
        # What is new in the turn of a forgotten prompt goes with it, and so does the error of a forgotten command.
        is_unwanted = is_forgotten or (is_new and (is_off or was_off(message.time)))
        is_unwanted |= message.role == "error" and not is_last_kept
        is_paused = withholding.is_paused(message, begins_turn(entry), is_unwanted, is_new)
        is_last_kept = not (is_forgotten or (is_paused and is_new))
        if is_paused and is_new and entry.time is None and message.role != "user" and not is_off:
            continue  # It may be the next turn's, whose prompt is not on disk yet. The transcript will tell.
        if is_paused and is_new:
            paused += [message.id, message.origin]
        elif not is_forgotten:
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
    earlier = held_text(before)
    for text in held_text(cursor) - earlier:
        withholding.learn_secrets(text, store.catalog)
    cursor = withholding.cleaned_cursor(cursor)
    if withholding.in_paused_turn or not settings.captures(source.config_tables):
        cursor = with_held_text(cursor, lambda text: text if text in earlier else "")
    return cursor


def _record_damage(store: Store, transcript: Transcript) -> None:
    """Not under the file's own name: those faults are cleared once it gives messages, and these lines stay lost."""
    cause = f"not a JSON object, or over {MAX_LINE_BYTES // 2**20} MB"
    detail = f"Passed over damaged lines ({cause}) in {transcript.path}. The other lines were read."
    store.state.record_fault(f"{transcript.host} transcript", detail)

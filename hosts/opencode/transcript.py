"""From one session's stored messages to entries.

A fork gives every message a new id but keeps the millisecond at which it was created, and so does the copy that 2.x
makes of a 1.x session. That millisecond is therefore the turn.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from hosts.opencode.sessions import branch_of, folder_of, is_opened_by_run, project_folder, row_in
from hosts.opencode.storage import StoredSession
from hosts.opencode.tables import Data, Message, Position, ids_1x, ids_2x, messages_1x, messages_2x
from hosts.opencode.tool_calls import entries_of_calls, report_in
from hosts.opencode.undoing import Undoing
from hosts.shared.databases import open_read_only, table_names
from hosts.shared.reading import object_in, text_at
from hosts.shared.skills import is_expansion
from plugin_core.events import Batch, Cursor, Entry, Transcript

MESSAGES_PER_BATCH = 100

# A 1.x database has an empty session_message table, so each layout is known by its table of sessions.
_LAYOUTS = {"session": (messages_1x, ids_1x), "session_v2": (messages_2x, ids_2x)}
_SUMMARY_TURN = "summary"  # The 2.x copy dates a summary by the request for it, so its time will not do.
_SKILL_BODY = re.compile(r"\nBase directory for this skill: .*\nRelative paths in this skill .*")
_QUOTED_BY_RUN = re.compile(r'"((?:\\"|[^"])*+)"')


@dataclass(frozen=True)
class _Source:
    """One session in one layout."""

    layout: str
    messages: Callable[[Position | None, int], Iterator[Message]]
    ids: Callable[[], list[str]]
    revert: Data
    folder: str
    opened_by_run: bool = False


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    if transcript.path.exists():
        yield from (_read_files if transcript.path.suffix == ".json" else _read_database)(transcript, cursor)


def as_typed(text: str) -> str:
    """In 1.x, a skill can be sent as a command."""
    return text.strip()[1:-1].replace('\\"', '"') if is_from_run(text) else _SKILL_BODY.split(text)[-1].strip()


def is_from_run(text: str) -> bool:
    """`opencode run` puts quotes around an argument that has a space. In 2.x it leaves no other mark."""
    return bool(_QUOTED_BY_RUN.fullmatch(text.strip())) and " " in text.strip()


def _read_files(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    stored = StoredSession(transcript.path)
    for batch in _batches(_Source("storage", stored.messages, stored.ids, stored.revert, stored.folder), cursor):
        damaged, stored.damaged = stored.damaged, 0
        yield replace(batch, cwd=stored.folder, damaged=damaged)
    if stored.damaged and not cursor:
        yield Batch([], cursor, stored.folder, damaged=stored.damaged)


def _read_database(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    session = transcript.session
    with open_read_only(transcript.path) as database:
        folder, tables = folder_of(database, session) or "", table_names(database)
        for layout in (name for name in _LAYOUTS if name in tables):
            (messages, ids), about = _LAYOUTS[layout], row_in(database, layout, session)
            if not (about or ids(database, session)):
                continue  # Deleting a whole session takes nothing back.
            revert = object_in(text_at(about, "revert"))
            readers = partial(messages, database, session), partial(ids, database, session)
            source = _Source(layout, *readers, revert, folder, is_opened_by_run(about))
            cwd, branch = project_folder(database, about, folder), branch_of(database, about)
            for batch in _batches(source, cursor):
                cursor = batch.cursor
                yield replace(batch, cwd=cwd, branch=branch)


def _batches(source: _Source, cursor: Cursor) -> Iterator[Batch]:
    undoing = Undoing(source.layout, cursor)
    if redone := undoing.redone(source.ids(), source.revert):
        restored = (message for message in _all(source) if message.id in redone)
        again = _batch(restored, source, {"prompted": True}, undoing)
        yield replace(again, cursor=(cursor := cursor | undoing.saved()))
    # Once before the new messages, which may be what was said instead, and once after, as they may be undone too.
    for _ in range(2):
        if undone := undoing.undone(source.ids(), source.revert, cursor.get("time")):
            yield Batch(undone, cursor := cursor | undoing.saved())
        while messages := _finished(source, cursor.get(source.layout)):
            yield (batch := _batch(messages, source, dict(cursor), undoing))
            cursor = batch.cursor


def _finished(source: _Source, after: Position | None) -> list[Message]:
    return list(takewhile(lambda message: message.finished, source.messages(after, MESSAGES_PER_BATCH)))


def _all(source: _Source) -> Iterator[Message]:
    after = None
    while messages := _finished(source, after):
        yield from messages
        after = messages[-1].position


def _batch(messages: Iterable[Message], source: _Source, cursor: Cursor, undoing: Undoing) -> Batch:
    entries: list[Entry] = []
    injected: list[str] = []
    understood = False
    for message in messages:
        cursor.update({source.layout: message.position, "time": message.created / 1000})
        understood |= bool(message.text or message.calls)
        if message.role == "summary":
            injected.clear()
        if message.added:
            injected.append(message.added)
        if message.role == "user" and message.text:
            is_scripted = is_from_run(message.text) or (source.opened_by_run and not cursor.get("prompted"))
            cursor.update(ours=is_expansion(message.text), scripted=is_scripted, prompted=True)
        own = [replace(entry, cwd=message.cwd or source.folder) for entry in _entries(message, cursor)]
        entries += undoing.track(message.id, own)
        cursor["busy_until"] = message.completed or cursor.get("busy_until", 0)
    return Batch(entries, cursor | undoing.saved(), understood=understood, injected=injected)


def _entries(message: Message, cursor: Cursor) -> Iterator[Entry]:
    turn, time = str(message.created), message.created / 1000
    if message.role == "summary":
        yield Entry(_SUMMARY_TURN, "summary", message.text, time, message.id)
    elif message.text and not cursor.get("ours"):  # That turn only repeats what is stored.
        if message.role == "user":
            is_queued = message.created < cursor.get("busy_until", 0)
            typed = as_typed(message.command or message.text)
            yield Entry(turn, "user", typed, time, message.id, within_turn=is_queued, is_scripted=cursor["scripted"])
        else:
            yield Entry(turn, "assistant", message.text, time, message.id)
    if message.notice.startswith(("<task ", "<subagent ")) and (report := report_in(message.notice)):
        yield Entry(turn, "report", report, time, f"{message.id}/report")
    yield from entries_of_calls(message)

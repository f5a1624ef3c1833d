"""What the server does for a person, once it knows who they are. Nothing here knows of HTTP."""

import os
import re
import threading
import time
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import cast

from holdover import __version__
from holdover.remote.protocol import MOMENTS, Asked, Captured, Happened, SentMessage, SentNote, from_wire
from holdover.remote.server.brought_notes import take_in_notes
from holdover.remote.server.people import Person, PersonalCall
from plugin_core.calls.arguments import arguments_of, checked
from plugin_core.calls.call import Data
from plugin_core.envelope import searchable
from plugin_core.errors import HoldoverError
from plugin_core.events import Entry, Role, Session
from plugin_core.home import Home, ServedHome
from plugin_core.lifecycle.capture import Capture, Source, capture_messages, to_message
from plugin_core.lifecycle.handle import answer
from plugin_core.lifecycle.observing import Hook, context_after
from plugin_core.operations.attachments import attachment_at
from plugin_core.operations.note_fields import MAX_TEXT_CHARACTERS, checked_line
from plugin_core.operations.registry import OPERATIONS, SERVED
from plugin_core.records import HOOK, KINDS, Message, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.runtime import Runtime
from plugin_core.search.index.shared import keep_in_step, shared_storage
from plugin_core.settings import Settings, load_settings
from plugin_core.store import chunks
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.transfer.host_memories import follow_the_host
from plugin_core.util.times import clock_from
from plugin_core.vault.tombstones import line_bans, without_banned_lines

_ABOUT_THE_SERVER: dict[str, Data] = {
    "read": {"file": ""},
    "read_attachment": {"file": ""},
    "stats": {"bytes": {"vault": 0, "index": 0, "models": 0}, "llm": None},
}
_LONGEST_WAIT_SECONDS = 10.0


class Served:
    def __init__(self, home: Home) -> None:
        self._home = home
        settings = self.settings()
        self.runtime = Runtime(Store(ServedHome.within(home), settings), settings)
        self.store = self.runtime.store
        try:
            self._storage = shared_storage(self.store, settings.index_store)
        except Exception as error:
            raise HoldoverError(redact(f"The index cannot be opened: {error}")) from error
        self.store.refresh()
        self.store.state.prune()
        self.runtime.load(self._storage)
        following = (self.store, self._storage, self.runtime.engine().wake)
        threading.Thread(target=keep_in_step, args=following, name="sharing", daemon=True).start()

    def settings(self) -> Settings:
        """Read anew each time, so that a project stops being shared at once. The owner's switches are not others'."""
        settings = load_settings(self._home, os.environ)
        return replace(settings, vault="vault", project="", projects={}, capture=True, recall=True, llm="")

    def health(self, name: str) -> Data:
        return {
            "version": __version__,
            "person": name,
            "writes_index": self._storage.may_write(),
            "by_meaning": not self.runtime.model_problem,
            "index_held_up": bool(self.runtime.engine().failure),
        }

    def operate(self, name: str, operation: str, asked: Asked) -> Data:
        settings = self.settings()
        person = Person(name, settings.shared_projects)
        if operation not in (*SERVED, "settle", "bring"):
            raise HoldoverError(f"A server does not offer {checked_line(operation)}.")
        here = person.project(asked.project, asked.tenures, asked.workspace)
        call = PersonalCall(self.runtime, settings, "", checked_line(asked.host), person=person, here=here)
        if operation == "settle":
            return self._settle(call, float(asked.arguments.get("seconds", 0)), asked.arguments.get("through"))
        if operation == "bring":
            return {"ids": take_in_notes(call, asked.arguments.get("notes"))}
        with _in_zone(asked.zone):
            result = OPERATIONS[operation].function(call, **call.as_filed(_understood(operation, asked.arguments)))
        return dict(person.as_known(result)) | _ABOUT_THE_SERVER.get(operation, {})

    def attachment(self, name: str, attachment: str) -> Path:
        settings = self.settings()
        person = Person(name, settings.shared_projects)
        call = PersonalCall(self.runtime, settings, "", person=person, here=person.project(()))
        return attachment_at(call, attachment)[1]

    def answer(self, name: str, happened: Happened) -> Data:
        person = Person(name, self.settings().shared_projects)
        project = person.project(happened.project, happened.tenures, happened.workspace)
        host, subagent = checked_line(happened.host), checked_line(happened.subagent)
        session = Session(host, person.own(happened.session), project.name, subagent=subagent)
        if happened.moment not in MOMENTS or not (events := from_wire(happened, session)):
            return {"text": ""}
        context = context_after(events, self.store.state, branch=happened.branch)
        self.store.state.mark_shown(context, () if happened.fleeting or happened.closes else happened.shown)
        query = searchable(happened.prompt)
        hook = Hook(events, project, happened.recalls, happened.captures, query, context.branch, happened.threshold)
        hook = replace(hook, thread=happened.thread, reviews=happened.reviews, repository=happened.repository)
        hook = replace(hook, checks=happened.checks, folder=happened.folder, stated=frozenset(happened.stated))
        with _in_zone(happened.zone):
            said = answer(hook, self.store, lambda write: write(), lambda _: self.runtime.recall())
        cues = self.store.cues(person.sees)
        more: Data = {"notice": said.notice, "stops": said.stops, "cues": cues}
        return {"text": said.text} | {name: value for name, value in more.items() if value}

    def take_in(self, name: str, captured: Captured) -> Data:
        settings = self.settings()
        person, added = Person(name, settings.shared_projects), 0
        for source, messages in groupby(captured.messages, lambda each: _source_of(each, person)):
            pairs = [pair for sent in messages if (pair := _read(sent, source, person))]
            live = self.store.state.context(source.host, source.session) or Context(source.host, source.session, "")
            added += capture_messages(Capture(self.store, settings), source, pairs, live)
        for note in (_note_of(note, person) for note in captured.notes):
            with self.store.locked():
                text = without_banned_lines(note, forgotten := self.store.tombstones.ids())
                if isinstance(copy := self.store.catalog.get(note.id), Note):
                    follow_the_host(self.store, copy, is_dropped=not note.text)
                elif text and note.id not in forgotten:
                    self.store.add_note(note := replace(note, text=text))
                    self.store.state.record_copied_lines(note.id, line_bans(note))
                    added += 1
        self.runtime.changed()
        return {"added": added}

    def _settle(self, call: PersonalCall, seconds: float, through: str | None) -> Data:
        """Like the operation of that name. Its "newest" is an id, since a key would count what others have stored."""
        engine = self.runtime.engine()
        deadline = time.monotonic() + min(seconds, _LONGEST_WAIT_SECONDS)
        newest, key = chunks.newest_in(call.catalog, call.projects(), through)
        engine.meaning.awaited = key

        def settled() -> bool:
            return bool(engine.failure) or engine.has_reached(key)

        while not settled() and time.monotonic() < deadline:
            time.sleep(0.02)
        return {
            "settled": settled(),
            "newest": newest,
            "chunks": 0,
            "waiting": 0,
            "model_problem": "The server has no model." if self.runtime.model_problem else None,
            "index_problem": "the server's owner can see why with `holdover doctor`." if engine.failure else None,
        }


def _in_zone(name: str) -> AbstractContextManager[None]:
    """A client names a zone, and never a file on this machine."""
    return clock_from({"TZ": name} if re.fullmatch(r"[\w+-][\w+/-]{0,60}", name) else {})


def _understood(operation: str, arguments: Data) -> Data:
    """Without a later release's unused arguments. One in use is refused: `forget` less a filter would take too much."""
    known = arguments_of(function := OPERATIONS[operation].function)
    if unknown := next((name for name, value in arguments.items() if value and name not in known), None):
        raise HoldoverError(
            f"The server runs holdover {__version__}, whose {operation} has no `{checked_line(unknown)}`. "
            "Leave that out, or ask its owner to upgrade."
        )
    return checked(function, {name: value for name, value in arguments.items() if name in known})


def _source_of(sent: SentMessage, person: Person) -> Source:
    project, session = person.project([sent.project]).name, person.own(sent.session)
    return Source(project, checked_line(sent.host), session, redact(sent.cwd), sent.branch, (), person.everywhere)


def _read(sent: SentMessage, source: Source, person: Person) -> tuple[Entry, Message] | None:
    """The turn decides the id, so nobody can make another's message look stored or forgotten."""
    role = cast(Role, checked_line(sent.role))
    entry = Entry(person.own(sent.id), role, sent.text, sent.time, sent.message_id, sent.speaker, sent.exit_code)
    entry = replace(entry, is_scripted=bool(sent.sender), is_from_hook=sent.sender == HOOK)
    message = to_message(replace(entry, within_turn=sent.within_turn), source)
    return (entry, replace(message, folder=checked_line(sent.folder))) if message else None


def _note_of(sent: SentNote, person: Person) -> Note:
    """What a host remembers by itself may be personal, so it is never filed under a shared project."""
    return Note(
        id=derived_id("n", person.own(sent.id)),
        text=redact(sent.text[:MAX_TEXT_CHARACTERS]),
        time=sent.time if 0 <= sent.time <= time.time() else time.time(),
        kind=sent.kind if sent.kind in KINDS else "fact",
        project=person.own(sent.project) if sent.project else person.everywhere,
        host=checked_line(sent.host),
        imported_from=checked_line(sent.imported_from),
    )

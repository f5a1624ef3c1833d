"""Notes that a person brings along from their own vault. They stay that person's, even in a shared project."""

import re
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from holdover.remote.server.people import Person, PersonalCall
from plugin_core.errors import HoldoverError
from plugin_core.operations.note_fields import checked_line
from plugin_core.records import KINDS, UNTIL_ACCEPTED, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.rules import rulebook
from plugin_core.rules.checks.form import checked
from plugin_core.store import queries
from plugin_core.store.standing import current
from plugin_core.util.times import now
from plugin_core.vault import notes

_NOTE_ID = re.compile(r"\bn[a-z2-7]{12}\b")
_LATEST_TIME = UNTIL_ACCEPTED


def take_in_notes(call: PersonalCall, sent: object) -> dict[str, str]:
    """The id that each has here, by the one that it came with. One that was forgotten here has none."""
    try:
        brought = TypeAdapter(list[Note]).validate_python(sent)
    except ValidationError as error:
        raise HoldoverError("These are not notes as `holdover bring` sends them.") from error
    call.catch_up()
    filed = {}
    with call.store.locked():
        for theirs in brought:
            note = _as_filed(theirs, call.person)
            if known := call.catalog.get(note.id) or _same_as(call, note):
                filed[theirs.id] = known.id
            elif note.id not in call.store.tombstones.ids():
                call.store.add_note(note)
                filed[theirs.id] = note.id
    call.runtime.changed()
    return filed


def _same_as(call: PersonalCall, note: Note) -> Note | None:
    """A sweep may have made it already, from the prompt that asked for it."""
    alike = queries.notes_where(call.catalog, "text", note.text)
    place = (note.project, note.kind, note.title, note.folder)
    same = [old for old in alike if (old.project, old.kind, old.title, old.folder) == place]
    holding = current(call.catalog, same)
    return next((old for old in same if old.id in holding), None)


def _as_filed(sent: Note, person: Person) -> Note:
    """Only the fields named here are taken, so that it can retire or claim nothing of anyone else's."""

    def relinked(text: str) -> str:
        return _NOTE_ID.sub(lambda id: derived_id("n", person.own(id[0])), redact(text))

    def time(given: float | None) -> float | None:
        return given if given is not None and 0 <= given <= _LATEST_TIME else None

    members = (member.partition(":") for member in sent.sessions)
    note = Note(
        id=derived_id("n", person.own(sent.id)),
        text=relinked(sent.text[: notes.MAX_CHARACTERS]),
        time=time(sent.time) or now(),
        kind=sent.kind if sent.kind in KINDS else "fact",
        project=person.own(sent.project) if sent.project else person.everywhere,
        pinned=sent.pinned,
        sessions=tuple(f"{checked_line(host)}:{person.own(session)}" for host, _, session in members),
        confirmed_by=rulebook.BY_PERSON if sent.confirmed_by == rulebook.BY_PERSON else "",
        check=checked(sent.check) if sent.check else "",
        check_author=checked_line(sent.check_author),
        valid_from=time(sent.valid_from),
        valid_until=time(sent.valid_until),
        properties=tuple((name, relinked(value)) for name, value in sent.properties if name not in notes.RESERVED),
    )
    lines = {name: checked_line(getattr(sent, name)) for name in ("title", "summary", "host", "location", "folder")}
    lists = {name: tuple(map(checked_line, getattr(sent, name))) for name in ("tags", "aliases", "files")}
    return replace(note, **lines, **lists)  # type: ignore[arg-type]

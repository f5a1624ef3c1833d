"""The brief: what a session should know before its first prompt."""

from plugin_core.cards.handoff import work_sections
from plugin_core.envelope import OVERHEAD, Injection, Line, Section, fit, note_line
from plugin_core.projects import Project
from plugin_core.records import LESSON, Note
from plugin_core.rules import rulebook
from plugin_core.rules.giving import extra_room
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.standing import current
from plugin_core.store.state import Context

MAX_CHARACTERS = 3_000
_NOTE_CHARACTERS = 400
_PINNED_CHARACTERS = 900
_MOST_NOTES = 200
_NOTES_SHARE = 2_000


def note_sections(catalog: Catalog, project: Project, host: str) -> list[Section]:
    """A review's lessons are too many for the brief. Each waits for a prompt that calls for it."""
    notes = queries.notes_for_brief(
        catalog, project.scope, ("preference", "decision", "task"), _MOST_NOTES, apart_from_tag=LESSON
    )
    holding = current(catalog, notes) - withheld_ids(catalog, project) - rulebook.from_scripts(catalog, notes)
    notes = [note for note in notes if note.id in holding and note.is_injectable and not note.is_built_into(host)]

    def of_kind(kind: str) -> list[Line]:
        return [_line(note, _NOTE_CHARACTERS) for note in notes if note.kind == kind and not note.pinned]

    return [
        Section("Pinned", [_line(note, _PINNED_CHARACTERS) for note in notes if note.pinned], weight=3),
        Section("Other preferences", of_kind("preference")),
        Section("Decisions", of_kind("decision")),
        Section("Open tasks", of_kind("task"), weight=0.5),
    ]


def with_recent_work(notes: list[Section], catalog: Catalog, project: Project, context: Context) -> Injection:
    """The notes have the room that they need, up to their share. Recent work has the rest."""
    taken, room = len(fit(notes, _NOTES_SHARE + extra_room(notes)).text) or OVERHEAD, MAX_CHARACTERS + extra_room(notes)
    return fit([*notes, *work_sections(catalog, project, context, room - taken)], room)


def _line(note: Note, limit: int) -> Line:
    """A note that had to be cut is not counted as shown, so recall can still bring the part that matters."""
    return Line(note_line(note, limit), (note.id, *note.sources) if len(note.text) < limit - 80 else (), (note.id,))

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
from plugin_core.store.store import Store

MAX_CHARACTERS = 2_000
_NOTE_CHARACTERS = 400
_PINNED_CHARACTERS = 900
_MOST_NOTES = 200
_PINNED_ROOM, _NOTES_SHARE = 1_000, 700


def note_sections(catalog: Catalog, project: Project, host: str) -> list[Section]:
    """A review's lessons are too many for the brief. Each waits for a prompt that calls for it."""
    notes = queries.notes_for_brief(
        catalog, project.scope, ("preference", "decision", "task"), _MOST_NOTES, apart_from_tag=LESSON
    )
    holding = current(catalog, notes) - withheld_ids(catalog, project) - rulebook.from_scripts(catalog, notes)
    notes = [note for note in notes if note.id in holding and note.is_injectable and not note.is_built_into(host)]
    notes = [note for note in notes if note.pinned or not note.is_lesson]

    def of_kind(kind: str) -> list[Line]:
        return [_line(note, _NOTE_CHARACTERS) for note in notes if note.kind == kind and not note.pinned]

    return [
        Section("Pinned", [_line(note, _PINNED_CHARACTERS) for note in notes if note.pinned], weight=3),
        Section("Other preferences", of_kind("preference")),
        Section("Decisions", of_kind("decision")),
        Section("Open tasks", of_kind("task"), weight=0.5),
    ]


def with_recent_work(sections: list[Section], store: Store, project: Project, context: Context) -> Injection:
    """`sections` are the rules and the notes. Those that the person pinned have a room of their own, as rules do."""
    rules, pinned, *notes = sections
    own_room = extra_room([rules]) + min(sum(len(line.text) + 1 for line in pinned.lines), _PINNED_ROOM)
    taken = len(fit(notes, OVERHEAD + _NOTES_SHARE).text) or OVERHEAD
    unfinished, recent = work_sections(store, project, context, MAX_CHARACTERS - taken)
    return fit([rules, *unfinished, pinned, *notes, *recent], MAX_CHARACTERS + own_room)


def _line(note: Note, limit: int) -> Line:
    """A note that had to be cut is not counted as shown, so recall can still bring the part that matters."""
    return Line(note_line(note, limit), (note.id, *note.sources) if len(note.text) < limit - 80 else (), (note.id,))

"""The brief: what a session should know before its first prompt."""

from plugin_core.envelope import OVERHEAD, Injection, Line, Section, fit, indented, label, note_line
from plugin_core.language.specificity import is_follow_up
from plugin_core.lifecycle.last_sessions import work_sections
from plugin_core.projects import Project
from plugin_core.records import Message, Note
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import current
from plugin_core.store.state import Context
from plugin_core.util.text import clip, clip_middle

MAX_CHARACTERS = 3_000
_NOTE_CHARACTERS = 400
_PINNED_CHARACTERS = 900
_MOST_NOTES = 200
_NOTES_SHARE = 2_000


def note_sections(catalog: Catalog, project: Project, host: str) -> list[Section]:
    notes = queries.notes_for_brief(catalog, project.scope, ("preference", "decision", "task"), _MOST_NOTES)
    holding = current(catalog, notes)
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
    taken = len(fit(notes, _NOTES_SHARE).text) or OVERHEAD
    return fit([*notes, *work_sections(catalog, project, context, MAX_CHARACTERS - taken)], MAX_CHARACTERS)


def stopping_point(catalog: Catalog, recent: list[Message]) -> list[Line]:
    """`recent` is newest first."""
    reply, plan = _latest(recent, "assistant"), _latest(recent, "plan")
    prompts = [message for message in recent if message.role == "user"]
    prompt = next((prompt for prompt in prompts if not is_follow_up(prompt.text)), _latest(recent, "user"))
    if prompt and reply and recent.index(reply) > recent.index(prompt):
        reply = None  # It was cut off, perhaps by a usage limit, before any answer.
    last = reply or prompt
    holding = current(catalog, [message for message in (prompt, reply) if message])
    if not last or (prompt and prompt.id not in holding):
        return []

    said = [message for message in (prompt, reply) if message and message.id in holding]
    parts = [label(last) + (f" on branch {clip(last.branch, 60)}" if last.branch else "")]
    parts += [f"{message.role}: {indented(clip_middle(message.text, 300))}" for message in said]
    if files := _files_changed(recent):
        parts.append(clip(f"files changed: {indented(', '.join(files))}", 160))
    if plan and plan.text != Message.NO_OPEN_STEPS:
        parts.append(clip(f"open steps: {'; '.join(plan.text.splitlines())}", 200))
    whole = tuple(message.id for message in said if len(message.text) <= 300)
    quoted = [*said, *filter(None, [plan]), *(message for message in recent if message.role == "edit")]
    return [Line("\n".join(parts), whole, tuple(message.id for message in quoted))]


def _files_changed(messages: list[Message]) -> list[str]:
    """Relative to where the session was, since the next one may be in another clone or worktree."""
    paths = (_below(message.cwd, message.text) for message in messages if message.role == "edit")
    return list(dict.fromkeys(paths))


def _below(folder: str, path: str) -> str:
    inside = folder and path.startswith((f"{folder}/", f"{folder}\\"))  # It may be another system's.
    return path[len(folder) + 1 :] if inside else path


def _latest(newest_first: list[Message], role: str) -> Message | None:
    return next((message for message in newest_first if message.role == role), None)


def _line(note: Note, limit: int) -> Line:
    """A note that had to be cut is not counted as shown, so recall can still bring the part that matters."""
    return Line(note_line(note, limit), (note.id, *note.sources) if len(note.text) < limit - 80 else (), (note.id,))

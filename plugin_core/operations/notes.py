"""Saving and revising notes."""

import re
import secrets
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Unpack

from plugin_core.calls.arguments import About, Id, ProjectName
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, described, version_of
from plugin_core.errors import HoldoverError
from plugin_core.language.requests import WHOLE_REPOSITORY
from plugin_core.operations.corrections import retire_earlier_wording, supersede, undo_superseding
from plugin_core.operations.links import fields_to_keep_links, link_fields, neighbours
from plugin_core.operations.note_fields import Fields, checked_fields, checked_files, checked_line, checked_text
from plugin_core.records import KINDS, RULE, Note, derived_id, is_global
from plugin_core.redaction import redact
from plugin_core.rules.deciding import keep_as_shown
from plugin_core.rules.preferences import changes_of_standing, save_check, save_preference
from plugin_core.rules.saving import joined
from plugin_core.store import queries
from plugin_core.store.standing import current
from plugin_core.util.times import now
from plugin_core.vault import attachments, notes

NEAR_DUPLICATE = 0.85
"""The cosine from which two notes probably say the same, or contradict each other."""


Kind = Annotated[str | None, About(f"One of: {', '.join(KINDS)}.", "K")]
Check = Annotated[str | None, About("For a rule: the moment at which it would be broken. See `rules`.", "JSON")]
Links = Annotated[Sequence[str], About("Such as refines:ID.", "[RELATION:]ID")]


class Saved(Described):
    saved: bool
    duplicate_of: str | None
    check_refused: str | None
    """Why the note was saved without the check that came with it."""


class Ingested(Described):
    outcome: str


def remember(
    call: Call,
    text: Annotated[str, About('What to remember. "-" reads it from standard input.')],
    kind: Kind = "fact",
    everywhere: Annotated[bool, About("It holds in every project.", flag="--global")] = False,
    pin: Annotated[bool, About("Give it to every session at its start.")] = False,
    supersedes: Annotated[str | None, About("The memory that this corrects.", "ID")] = None,
    sources: Annotated[Sequence[str], About("A message that it rests on.", "ID", "--source")] = (),
    files: Annotated[Sequence[str], About("A file that it is about.", "PATH", "--file")] = (),
    check: Check = None,
    project: ProjectName = None,
    whole_exchange: bool = False,
    quote: str = "",
    **given: Unpack[Fields],
) -> Saved:
    """The same words are not saved twice. Similar ones are, since "Tuesday" and "Thursday" look alike to a model."""
    kind = RULE if check and kind == "fact" else kind
    fields = checked_fields({**given, "kind": kind, "pin": pin})
    text = checked_text(text)
    call.catch_up()
    old = call.item(supersedes) if supersedes else None
    if old:
        call.check_may_change(old)
    here, session = call.project(project), call.session() if call.host else None
    if isinstance(old, Note):  # A correction takes the place of what it corrects.
        inherited = {"kind": old.kind, "pinned": old.pinned, "tags": old.tags, "folder": old.folder}
        fields |= {name: value for name, value in inherited.items() if fields.get(name) in (None, False, "fact")}
        if call.host and old.kind == RULE:  # Or a note of another kind could retire a rule with no evidence.
            fields["kind"] = RULE
    is_preference = fields["kind"] == RULE
    if everywhere and given.get("in_folder"):
        raise HoldoverError("A global note has no folder. Leave out one of the two.")
    if everywhere or not (is_preference or project or old or "folder" in fields):
        fields["folder"] = "" if everywhere or WHOLE_REPOSITORY.matches(text) else call.folder_in_repository()
    stays_put = not project and not (old and call.host and is_preference and is_global(old.project))
    filed = here.everywhere if everywhere else old.project if old and stays_put else here.name
    note = Note(
        id=derived_id("n", secrets.token_hex()),
        text=text,
        time=now(),
        project=filed,
        saved_by=call.signature(filed),
        host=call.host,
        session=session.session if session else "",
        sources=tuple(dict.fromkeys(call.item(source).id for source in sources)),
        files=checked_files(call, files),
        quote=checked_line(quote) if is_preference and call.host else "",
        **fields,
    )
    scope = (here.everywhere,) if everywhere else (note.project, *here.scope)
    similar = None if old else _most_similar(call, note, scope)
    with call.store.locked():
        same = None if old or is_preference else _same_words(call, note, scope)
        if is_preference:
            kept = save_preference(call, note, old)
            note, same = (kept, None) if old or kept.id == note.id else (note, kept)
        elif not same:
            call.store.add_note(note)
        if same:
            additions = {"pinned": note.pinned or same.pinned, "tags": tuple(dict.fromkeys(same.tags + note.tags))}
            additions |= {"kind": note.kind} if same.kind == "fact" else {}
            additions |= {"files": joined(same.files, note.files)}
            if not (is_preference or same.kind == RULE):
                additions |= {"sources": joined(same.sources, note.sources)}
            if changes := {name: value for name, value in additions.items() if value != getattr(same, name)}:
                call.store.edit_note(same.id, changes)
        refused = save_check(call, (same or note).id, check or None)
        if same:
            return {**_result(call, same.id), "saved": False, "duplicate_of": same.id, "check_refused": refused}
    if old and (not is_preference or (old.id in note.supersedes and not note.is_candidate)):
        supersede(call, old, note, whole_exchange)
    return {**_result(call, note.id), "saved": True, "duplicate_of": similar, "check_refused": refused}


def revise(
    call: Call,
    id: Id,
    text: Annotated[str | None, About('A new text. "-" reads it from standard input.', "TEXT")] = None,
    append: Annotated[str | None, About("A paragraph to add.", "TEXT")] = None,
    kind: Kind = None,
    pin: Annotated[bool | None, About("Whether every session gets it at its start.", flag="--pin/--unpin")] = None,
    everywhere: Annotated[bool | None, About("Where it holds.", flag="--global/--here")] = None,
    superseded_by: Annotated[str | None, About("The note that replaces it.", "ID")] = None,
    check: Check = None,
    link: Links = (),
    unlink: Links = (),
    link_similar: Annotated[bool, About("Link it to its nearest neighbours.")] = False,
    version: str | None = None,
    files: Annotated[Sequence[str], About("A file that it is about, in place of those it had.", "PATH", "--file")] = (),
    **given: Unpack[Fields],
) -> Described:
    """Change what is given and keep the rest. A link is "relation:target", or just a target that is related.

    With the `version` that `read` gave, a note that has changed since is left as it is.
    """
    changes = checked_fields({**given, "kind": kind, "pin": pin})
    call.catch_up()
    item = call.item(id, to_destroy=True, as_named=superseded_by == "")
    call.check_may_change(item)
    successor = call.note(superseded_by) if superseded_by else None
    if successor and successor.id == item.id:
        raise HoldoverError("A note cannot supersede itself. Give the id of the note that replaces it.")
    link = [*link, *(each.id for each in (neighbours(call, item) if link_similar else ()))]
    if everywhere is not None:
        changes["project"] = (call.project().everywhere or "global") if everywhere else call.project().name
    if files:  # Those that it has are from the top of the repository already, wherever the caller is.
        kept = [file for file in files if isinstance(item, Note) and file in item.files]
        changes["files"] = joined(kept, checked_files(call, [file for file in files if file not in kept]))
    if superseded_by == "":
        undo_superseding(call, item)
    if changes or text is not None or append or link or unlink:
        with call.store.locked():
            call.store.refresh_notes()
            note = call.note(item.id)
            if version and version != version_of(note):
                raise HoldoverError(f"{note.id} was changed by someone else meanwhile. Read it again, then save.")
            changes |= fields_to_keep_links(call, note, changes["title"]) if "title" in changes else {}
            changes = {name: value or None for name, value in changes.items()} | link_fields(call, note, link, unlink)
            changes |= changes_of_standing(call, note, changes, bool(text or append))
            keep_as_shown(call, note)
            added = f"\n\n{checked_text(append)}" if append else ""
            call.store.edit_note(note.id, changes, None if text is None else checked_text(text), added)
        if text is not None:
            retire_earlier_wording(call, note, call.note(note.id))
    elif superseded_by is None and check is None and not link_similar:
        raise HoldoverError("Nothing to change. Give a new text, a field, or a link.")
    if successor:
        supersede(call, item, successor)
    if check is not None:
        keep_as_shown(call, call.note(item.id))
    if refused := save_check(call, item.id, check):
        raise HoldoverError(refused)
    return _result(call, item.id)


def attach(call: Call, id: Id, name: str, base64: str) -> Described:
    if len(data := b64decode(base64)) > attachments.MAX_BYTES:
        raise HoldoverError(f"An attachment holds at most {attachments.MAX_BYTES // 2**20} MB.")
    data = attachments.redacted(data)  # It can take a while, so not under the lock.
    call.catch_up()
    with call.store.locked():
        call.check_may_change(note := call.note(id))
        call.store.vault.prepare_to_write()
        stored = attachments.store(call.store.vault, note.id, name, data)
        call.store.edit_note(note.id, {"attachments": (*(each for each in note.attachments if each != stored), stored)})
    return _result(call, note.id)


def keep_document(call: Call, location: str, title: str, text: str, project: ProjectName = None) -> Ingested:
    """Add a fetched text, or bring its note up to date. Nothing in a document decides its scope or its pin."""
    call.catch_up()
    here, location, title = call.project(project), redact(location), checked_line(title)
    if len(text) > notes.MAX_CHARACTERS:
        raise HoldoverError(f"{location} has over {notes.MAX_CHARACTERS:,} characters of text. Ingest it in parts.")
    if not (text := redact(text).strip()):
        raise HoldoverError(f"{location} has no text.")
    with call.store.locked():
        known = queries.notes_where(call.catalog, "location", location)
        old = next((each for each in known if each.project in here.scope), None)
        if old and (old.text, old.title) != (text, title):
            call.store.edit_note(old.id, {"title": title}, text)
        if not old:
            id = derived_id("n", secrets.token_hex())
            note = Note(id, text, now(), "document", here.name, title, host=call.host, location=location)
            call.store.add_note(replace(note, saved_by=call.signature(here.name)))
    outcome = "added" if not old else "unchanged" if old.text == text else "updated"
    return {**_result(call, old.id if old else id), "outcome": outcome}


def _result(call: Call, id: str) -> Described:
    call.runtime.changed()
    return described(call.catalog, [call.item(id)])[0]


def _same_words(call: Call, note: Note, scope: Sequence[str]) -> Note | None:
    def words(each: Note) -> list[str]:
        # In code and in versions, punctuation and case are the content.
        return (
            each.text.split() if each.kind == "snippet" else re.findall(r"[^\s.,;:!]+(?:\.\w+)*", each.text.casefold())
        )

    def same(each: Note) -> bool:
        validity = (each.valid_from, each.valid_until) == (note.valid_from, note.valid_until)
        validity &= each.folder in ("", note.folder)
        return each.project in scope and validity and note.title in ("", each.title) and words(each) == words(note)

    alike = list(filter(same, queries.notes_about_as_long_as(call.catalog, note.text)))
    holding = current(call.catalog, alike)
    return next((note for note in alike if note.id in holding), None)


def _most_similar(call: Call, note: Note, scope: tuple[str, ...]) -> str | None:
    if not queries.has_notes(call.catalog):
        return None
    try:
        close = call.runtime.engine().similar_notes(note.text, scope)
    except HoldoverError:  # A note is saved even while search is broken.
        return None
    ids = [candidate.id for candidate in close if (candidate.similarity or 0) >= NEAR_DUPLICATE]
    holding = current(call.catalog, call.catalog.with_ids(ids))
    return next((id for id in ids if id in holding), None)

"""The questions of tool time, asked on demand: what is known about a file, and what cured an error."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from plugin_core.calls.arguments import About, Limit, Offset, ProjectName
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, Page, described, paging
from plugin_core.calls.selection import as_stored
from plugin_core.card_facts import task_of
from plugin_core.cards.card import answer_to, subject_of
from plugin_core.errors import HoldoverError
from plugin_core.language.error_words import specific_lines, words_of
from plugin_core.language.failures import error_lines
from plugin_core.language.file_names import FILE_NAME, files_named
from plugin_core.language.mentions import key_of_edit, keys_of_file
from plugin_core.recall import hints
from plugin_core.recall.cures import cures_for, notes_naming
from plugin_core.records import Item, Message, Note
from plugin_core.store import exchanges, mentions
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import current
from plugin_core.util.text import clip, one_line

_MOST_MENTIONS = 2_000
_MOST_NAMESAKES = 10
_CHANGES_IN_A_SEARCH = 5
_QUOTE_CHARACTERS = 240
_LONGEST_QUESTION = 300


class Quoted(Described):
    match: str


class Change(Quoted):
    """A session's last edit of the file. `match` says what was asked for then."""

    outcome: str


class Blame(Page):
    file: str
    rulings: list[Quoted]
    changes: list[Change]


class Known(NamedTuple):
    item: Item
    text: str


def blame(
    call: Call,
    file: Annotated[str, About("A file, or the end of its path.", "PATH")],
    limit: Limit = 10,
    offset: Offset = 0,
    project: ProjectName = None,
) -> Blame:
    """The notes and lessons about a file that still hold, and the sessions that changed it, newest first."""
    if not file.strip():
        raise HoldoverError("The path is empty. Name a file.")
    call.catch_up()
    catalog, projects = call.catalog, call.scope(project, all_projects=False)
    name = as_stored(file, call.working_folder())
    paths = _paths_meant(catalog, name, projects)
    rulings, edits = _rulings(catalog, paths, projects), _last_edits(catalog, paths, projects)
    page = edits[offset : offset + limit]
    changes: list[Change] = []
    for edit, about in zip(page, described(catalog, page), strict=True):
        asked, outcome = _reason_for(catalog, edit)
        changes.append({**about, "match": asked, "outcome": outcome})
    abouts = zip(rulings, described(catalog, [ruling.item for ruling in rulings]), strict=True)
    quoted: list[Quoted] = [{**about, "match": ruling.text} for ruling, about in abouts]
    return {"file": name.removeprefix("./"), "rulings": quoted, "changes": changes, **paging(len(edits), limit, offset)}


def direct_answers(catalog: Catalog, query: str, projects: Sequence[str], found: Sequence[Item]) -> list[Known]:
    """What goes before a search's hits if its query is a path or an error. `found` are the best of those hits."""
    names = FILE_NAME.matches(query) if len(query) <= _LONGEST_QUESTION else []
    is_whole_path = bool(names) and query.startswith(("/", "./")) and query.endswith(names[-1]) and ":" not in query
    if is_whole_path or len(query.split()) == len(names) == 1:
        paths = _paths_meant(catalog, query if is_whole_path else names[0], projects)
        edits = _last_edits(catalog, paths, projects)[:_CHANGES_IN_A_SEARCH]
        changes = [Known(edit, f"{edit.text}, for: {_reason_for(catalog, edit)[0]}") for edit in edits]
        return [*_rulings(catalog, paths, projects), *changes]
    return list({known.item.id: known for known in _cures(catalog, query, projects, found)}.values())


def _cures(catalog: Catalog, query: str, projects: Sequence[str], found: Sequence[Item]) -> Iterator[Known]:
    """A person may quote only a part of the error, or ask about it in a sentence. Then the search has found it."""
    lines, words = specific_lines(error_lines(query)), set(words_of(query))
    notes = notes_naming(catalog, lines, projects)
    holding = current(catalog, notes)
    yield from (Known(note, note.text[:_QUOTE_CHARACTERS]) for note in notes if note.id in holding)
    stored = (specific_lines(item.text) for item in found if isinstance(item, Message) and item.role == "error")
    meant = (error for error in stored if any(len(line.specific & words) * 2 >= len(line.specific) for line in error))
    cures = (cure for error in (lines, *meant) for cure in cures_for(catalog, error, projects, lambda _: False))
    if cure := next(cures, None):
        yield Known(cure.error, hints.cure_text(cure, _QUOTE_CHARACTERS))


def _paths_meant(catalog: Catalog, name: str, projects: Sequence[str]) -> list[str]:
    """`./` marks a path from the repository's top. Any other may be the end of one, or begin above the top."""
    if name.startswith("./"):
        return [name.removeprefix("./")]
    known = [edit.text for edit in mentions.mentioning(catalog, [key_of_edit(name)], projects, _MOST_MENTIONS)]
    for item in mentions.mentioning(catalog, keys_of_file(posixpath.basename(name)), projects, _MOST_MENTIONS):
        known += files_named(item) if isinstance(item, Note) else []
    longer = [path for path in known if path.endswith(f"/{name}")]
    shorter = [path for path in known if posixpath.isabs(name) and name.endswith(f"/{path}")]
    return list(dict.fromkeys([name, *longer, *sorted(shorter, key=len)[-1:]]))[:_MOST_NAMESAKES]


def _rulings(catalog: Catalog, paths: list[str], projects: Sequence[str]) -> list[Known]:
    notes = {
        note.id: note for path in paths for note in mentions.notes_naming_file(catalog, path, projects, _MOST_MENTIONS)
    }
    holding = sorted((notes[id] for id in current(catalog, list(notes.values()))), key=lambda note: -note.time)
    return [Known(note, clip(one_line(note.text), 2 * _QUOTE_CHARACTERS)) for note in holding]


def _last_edits(catalog: Catalog, paths: list[str], projects: Sequence[str]) -> list[Message]:
    """One for each session and file, newest first. What the person undid does not count."""
    listed = mentions.mentioning(catalog, set(map(key_of_edit, paths)), projects, _MOST_MENTIONS)
    edits = [item for item in listed if isinstance(item, Message) and _is_among(item, paths)]
    holding = current(catalog, edits)
    last: dict[tuple[str, str, str], Message] = {}
    for edit in (edit for edit in edits if edit.id in holding):
        last.setdefault((edit.host, edit.session, edit.text), edit)
    return list(last.values())


def _is_among(edit: Message, paths: list[str]) -> bool:
    """Release 0.1 stored whole paths."""
    return edit.text in paths or (bool(edit.cwd) and edit.text.removeprefix(f"{edit.cwd}/") in paths)


def _reason_for(catalog: Catalog, edit: Message) -> tuple[str, str]:
    """What the person asked for, and what the agent said came of it. A chore such as "fix the lint" is passed over."""
    said = exchanges.read(catalog, exchanges.keys_in_session(catalog, edit.host, edit.session))
    changing = [exchange for exchange in said if edit.text in exchange.edited]
    if not (exchange := next((each for each in changing if not each.is_chore), next(iter(changing), None))):
        return "", ""
    task = task_of(exchange)
    return subject_of(task, _QUOTE_CHARACTERS).text, answer_to(task, _QUOTE_CHARACTERS).text

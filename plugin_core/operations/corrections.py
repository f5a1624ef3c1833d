"""Making a correction hold: the old note is marked, and so are the messages that say what it said."""

from plugin_core.errors import HoldoverError
from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.operations.call import Call
from plugin_core.operations.exchanges import spoken_around
from plugin_core.records import Item, Message, Note
from plugin_core.search.query import Query
from plugin_core.store.links import edges_of, named
from plugin_core.store.queries import Filter
from plugin_core.store.standing import standings, successors_of
from plugin_core.vault.links import link_name

_MOST_MESSAGES = 20


def supersede(call: Call, old: Item, new: Note, whole_exchange: bool = False) -> None:
    """If `old` was corrected before, that correction gives way too, or two notes that disagree would both hold."""
    if old.id in [each.id for each in successors_of(call.catalog, new.id)]:  # The person has changed their mind back.
        reinstate(call, new)
    chain = successors_of(call.catalog, old.id)
    latest = [] if new.id in [successor.id for successor in chain] else chain[-1:]
    outdated = [old, *(note for note in latest if call.sees(note.project))]
    replaced = [id for item in outdated for id in (item.id, *_restatements(call, item, new))]
    if whole_exchange and isinstance(old, Message):
        replaced += [message.id for message in spoken_around(call.catalog, old)]
    with call.store.locked():
        call.store.edit_note(new.id, {"supersedes": tuple(dict.fromkeys([*new.supersedes, *replaced]))})
        for note in (item for item in outdated if isinstance(item, Note)):
            call.store.edit_note(note.id, {"superseded_by": new.id})
        titles = [item.title for item in reversed(outdated) if isinstance(item, Note) and item.title]
        if titles and not new.title:
            _hand_title_on(call, titles[0], new)


def _hand_title_on(call: Call, title: str, new: Note) -> None:
    """A note that supersedes others by this title is first made to name them by id, or it would retire `new` too."""
    holders = [item.id for item in call.catalog.with_ids(named(call.catalog, title)) if call.sees(item.project)]
    edges = [edge for edge in edges_of(call.catalog, holders) if edge.relation == "supersedes"]
    for note in call.catalog.with_ids({edge.source for edge in edges}):
        if isinstance(note, Note) and call.sees(note.project) and link_name(title) in map(link_name, note.supersedes):
            others = _as_written(call, [name for name in note.supersedes if link_name(name) != link_name(title)])
            meant = [edge.target for edge in edges if edge.source == note.id and edge.target in holders]
            call.store.edit_note(note.id, {"supersedes": list(dict.fromkeys([*others, *meant]))})
    call.store.edit_note(new.id, {"title": title})


def _as_written(call: Call, names: list[str]) -> list[str]:
    return [name if call.catalog.get(name) else f"[[{name}]]" for name in names]


def reinstate(call: Call, note: Note) -> None:
    """Undo the superseding of this note alone."""
    with call.store.locked():
        edges = edges_of(call.catalog, [note.id])
        superseding = [edge.source for edge in edges if (edge.relation, edge.target) == ("supersedes", note.id)]
        for successor in map(call.note, superseding):
            others = [name for name in successor.supersedes if note.id not in named(call.catalog, name)]
            call.store.edit_note(successor.id, {"supersedes": _as_written(call, others) or None})
        if note.superseded_by:
            call.store.edit_note(note.id, {"superseded_by": None})


def undo_superseding(call: Call, item: Item) -> None:
    """It holds again, and so do the messages that were retired along with it. Its successor stays a note."""
    edges = edges_of(call.catalog, [item.id])
    successors = [call.note(edge.source) for edge in edges if (edge.relation, edge.target) == ("supersedes", item.id)]
    freed = {id for successor in successors for id in _restatements(call, item, successor)}
    if isinstance(item, Note):
        reinstate(call, item)
    elif not successors and standings(call.catalog, [item])[item.id].superseded_by:
        raise HoldoverError(f"{item.id} is superseded with the note that was made from it. Undo it on that note.")
    else:
        freed |= {message.id for message in spoken_around(call.catalog, item)}
    with call.store.locked():
        for successor in (call.note(each.id) for each in successors):
            if not freed.isdisjoint(successor.supersedes):
                others = [name for name in successor.supersedes if name not in freed]
                call.store.edit_note(successor.id, {"supersedes": _as_written(call, others) or None})


def _restatements(call: Call, old: Item, new: Note) -> list[str]:
    """A note that an agent saved names no message, yet the conversation that led to it would be recalled instead."""
    before, after = _specific_terms(old.text), _specific_terms(new.text)
    dropped, introduced = before - after, after - before
    projects = tuple(call.projects()) if old.project == call.project().everywhere else (old.project,)
    try:
        ranked = call.runtime.engine().search(Query(old.text, Filter(projects, kinds=(Message.kind,))))
    except HoldoverError:
        return []

    def restates(held: set[str]) -> bool:
        says_the_old = _holds_most(held, before) and (not dropped or bool(held & dropped))
        return says_the_old and not _holds_most(held, introduced)

    found = (each.id for each in ranked.candidates if each.place and len(before) > 1 and restates(set(each.terms)))
    ids = list(dict.fromkeys(found))
    barred = {message.id for message in call.catalog.with_ids(ids) if not call.may_change(message)}
    return [id for id in ids if id not in barred][:_MOST_MESSAGES]


def _holds_most(held: set[str], terms: set[str]) -> bool:
    return 2 * len(held & terms) > len(terms)


def _specific_terms(text: str) -> set[str]:
    return {term for term in terms_of(text) if weight_of(term) > 0.25 or term.isdigit()}

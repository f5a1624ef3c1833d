"""Making a correction hold: the old note is marked, and so are the messages that say what it said."""

from plugin_core.calls.call import Call
from plugin_core.calls.exchanges import spoken_around
from plugin_core.calls.selection import messages_like
from plugin_core.errors import HoldoverError
from plugin_core.language.changes import Change
from plugin_core.language.echoes import new_terms, request_in, rest_of_prompt, specific_terms, without_sentences
from plugin_core.records import CARD, RULE, Item, Message, Note, is_message_id
from plugin_core.store.links import edges_of, named
from plugin_core.store.muted import ids_for_sentences
from plugin_core.store.standing import is_copy_of, standings, successors_of
from plugin_core.vault.links import link_name


def supersede(call: Call, old: Item, new: Note, whole_exchange: bool = False) -> None:
    """If `old` was corrected before, that correction gives way too, or two notes that disagree would both hold."""
    if old.id in [each.id for each in successors_of(call.catalog, new.id)]:  # The person has changed their mind back.
        reinstate(call, new)
    outdated, replaced = outdated_by(call, old, new, whole_exchange)
    with call.store.locked():
        call.store.edit_note(new.id, {"supersedes": tuple(dict.fromkeys([*new.supersedes, *replaced]))})
        for note in (item for item in outdated if isinstance(item, Note)):
            call.store.edit_note(note.id, {"superseded_by": new.id})
        titles = [item.title for item in reversed(outdated) if isinstance(item, Note) and item.title]
        if titles and not new.title:
            _hand_title_on(call, titles[0], new)


def outdated_by(call: Call, old: Item, new: Note, whole_exchange: bool) -> tuple[list[Item], list[str]]:
    """What gives way to `new`, and the ids of those with the messages and sentences that say the same."""
    chain = successors_of(call.catalog, old.id)
    latest = [] if new.id in [successor.id for successor in chain] else chain[-1:]
    outdated = [old, *(note for note in latest if call.sees(note.project))]
    replaced = [id for item in outdated for id in (item.id, *_restatements(call, item, new))]
    return outdated, [*replaced, *(exchange_of(call, old) if whole_exchange else ())]


def exchange_of(call: Call, item: Item) -> list[str]:
    """The ids of what was said in it. A note has none."""
    return [message.id for message in spoken_around(call.catalog, item)] if isinstance(item, Message) else []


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
    return [name if is_message_id(name) or call.catalog.get(name) else f"[[{name}]]" for name in names]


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
    successors, freed = superseded_with(call, item)
    if isinstance(item, Note):
        reinstate(call, item)
    elif not successors and standings(call.catalog, [item])[item.id].superseded_by:
        raise HoldoverError(f"{item.id} is superseded with the note that was made from it. Undo it on that note.")
    with call.store.locked():
        for successor in (call.note(each.id) for each in successors):
            if not freed.isdisjoint(successor.supersedes):
                others = [name for name in successor.supersedes if name not in freed]
                call.store.edit_note(successor.id, {"supersedes": _as_written(call, others) or None})


def superseded_with(call: Call, item: Item) -> tuple[list[Note], set[str]]:
    """The notes that supersede it, and the ids of the messages and sentences that they may have retired with it."""
    edges = edges_of(call.catalog, [item.id])
    successors = [call.note(edge.source) for edge in edges if (edge.relation, edge.target) == ("supersedes", item.id)]
    restating = (id for successor in successors for id in _restatements(call, item, successor))
    return successors, {*restating, *exchange_of(call, item)}


def retire_earlier_wording(call: Call, before: Note, after: Note) -> None:
    if (ids := superseded_after_edit(call, before, after)) != after.supersedes:
        call.store.edit_note(after.id, {"supersedes": _as_written(call, list(ids)) or None})


def superseded_after_edit(call: Call, before: Note, after: Note) -> tuple[str, ...]:
    """An edit that changes what a note says is a correction too, and one that changes it back undoes that."""
    was, now = set(specific_terms(before.text)), set(specific_terms(after.text))
    if was - now and now - was and after.kind not in (RULE, CARD, "document", "thread"):
        freed = set(_restatements(call, after, before))
        ids = [*(name for name in after.supersedes if name not in freed), *_restatements(call, before, after)]
        return tuple(dict.fromkeys(ids))
    return after.supersedes


def _restatements(call: Call, old: Item, new: Note) -> list[str]:
    """The ids of the messages that say what `old` did, or of those sentences alone if a message says more.

    A note that an agent saved names no message, yet the conversation that led to it would be recalled instead.
    """
    change, ids = Change.between(old.text, new.text), []
    sources = call.catalog.with_ids(old.sources[:1] if isinstance(old, Note) else ())
    requests = [each for each in sources if isinstance(old, Note) and is_copy_of(old, each)]
    for message in dict.fromkeys([*requests, *messages_like(call, old)]):
        outdated = change.outdated_in(message.text)
        if message in requests:
            outdated = outdated or list(request_in(message.text, old.text))
        if outdated and message.id != old.id and call.may_change(message):
            rest = without_sentences(message.text, outdated)
            says_more = new_terms(rest, change.said) or (message in requests and rest_of_prompt(message.text, old.text))
            ids += ids_for_sentences(message, outdated) if says_more else [message.id]
    return ids

"""Saving a rule, whichever way it came in: a typed statement, the agent, `learn`, or the distiller."""

from collections.abc import Sequence
from dataclasses import replace

from plugin_core.language.stance import contradicts, repeats
from plugin_core.records import GLOBAL, SHARED, Message, Note, derived_id, is_global, is_within, owner_of
from plugin_core.store import rules
from plugin_core.store.standing import current
from plugin_core.store.store import Store


def own_project(said: Message) -> str:
    """Where its speaker's rules are filed. In a project that a server shares, one person's wishes bind nobody else."""
    owner, _, name = said.project.partition("/")
    return f"{owner_of(said.session)}/{name}" if owner == SHARED else said.project


def is_spoken_by(message: Message, everywhere: str) -> bool:
    """`everywhere` is where a person's global notes are filed, which on a server names them."""
    return message.role == "user" and everywhere in (GLOBAL, owner_of(message.session))


def draft_rule(text: str, said: Message) -> Note:
    """A rule for the project in which it was said."""
    id = derived_id("n", "rule", said.id, text)
    return Note(id, text, said.time, rules.KIND, own_project(said), host=said.host, session=said.session)


def save_rule(
    store: Store, draft: Note, said: Sequence[Message], *, proposed: bool = False, aliases: Sequence[str] = ()
) -> Note | None:
    """The note that now holds the rule: the draft, or an older one that it repeats. None if it may not be saved.

    Only what the person typed among `said` counts as evidence. A proposal needs some, and waits for `accept_rule`.
    `aliases` are other names of the draft's project.
    """
    with store.locked():
        forgotten = store.tombstones.ids()
        typed = [message.id for message in said if message.role == "user"]
        is_spent = bool(typed) and all(rules.evidence_ban(id) in forgotten for id in typed)
        is_rejected = proposed and (not typed or rules.wording_ban(draft) in forgotten)
        if is_spent or is_rejected or draft.id in forgotten:
            return None
        draft = replace(draft, kind=rules.KIND, sources=tuple(dict.fromkeys(typed)))
        if proposed:
            draft = replace(draft, valid_from=rules.UNTIL_ACCEPTED)
        known = _known(store, draft, aliases)
        if same := next((old for old in known if _covers(old, draft) and repeats(draft.text, old.text)), None):
            return _strengthen(store, same, draft)
        if proposed and _was_withdrawn(store, draft, known):
            return None
        store.add_note(draft)
        return _settle(store, draft.id, aliases)


def accept_rule(store: Store, note: Note, sources: Sequence[str] | None = None) -> Note:
    """Make a rule of a proposal, or of a preference that an agent noted. `sources` is evidence that came later."""
    with store.locked():
        named = note.sources if sources is None else sources
        typed = {item.id for item in store.catalog.with_ids(named) if isinstance(item, Message) and item.role == "user"}
        evidence = [id for id in named if id in typed or sources is not None]
        changes = {"sources": evidence or None, "tags": [tag for tag in note.tags if tag != rules.DISTILLED] or None}
        if rules.is_proposal(note):
            changes["valid_from"] = None
        if not evidence:  # With neither sources nor a host, a note is the person's own.
            changes["host"] = None
        store.edit_note(note.id, changes)
        return _settle(store, note.id)


def _known(store: Store, note: Note, aliases: Sequence[str] = ()) -> list[Note]:
    """The other preferences that hold or wait in its project, or for its owner everywhere."""
    notes = rules.preferences(store.catalog, [note.project, *aliases, owner_of(note.project) or GLOBAL])
    holding = current(store.catalog, notes)
    others = (old for old in notes if old.id != note.id and old.id not in note.supersedes)
    return [old for old in others if old.id in holding or rules.is_proposal(old)]


def _covers(wide: Note, narrow: Note) -> bool:
    """Whether the first holds wherever and whenever the second does."""
    is_as_wide = is_global(wide.project) or not is_global(narrow.project)
    starts = {wide.valid_from, narrow.valid_from} - {rules.UNTIL_ACCEPTED}
    is_as_long = wide.valid_until == narrow.valid_until and len(starts) < 2
    return is_as_wide and is_as_long and is_within(narrow.folder, wide.folder) and narrow.title in ("", wide.title)


def _strengthen(store: Store, old: Note, again: Note) -> Note:
    sources = tuple(dict.fromkeys(old.sources + again.sources))
    if rules.rules_among(store.catalog, [again]) and not rules.rules_among(store.catalog, [old]):
        kept = accept_rule(store, old)
        sources = tuple(dict.fromkeys(kept.sources + again.sources))
    elif rules.is_proposal(again) and not old.sources:
        return old  # Evidence that a model chose must not make a rule of what an agent noted.
    if sources != _stored(store, old.id).sources:
        store.edit_note(old.id, {"sources": sources})
    return _stored(store, old.id)


def _was_withdrawn(store: Store, proposal: Note, known: list[Note]) -> bool:
    """The person has said the opposite since."""
    opposed = [old for old in rules.rules_among(store.catalog, known) if contradicts(old.text, proposal.text)]
    return any(rules.last_said(store.catalog, old) > rules.last_said(store.catalog, proposal) for old in opposed)


def _settle(store: Store, id: str, aliases: Sequence[str] = ()) -> Note:
    """Of a rule and its opposite, the one said last holds. A sweep may read them in either order.

    An exception for one project or folder leaves the wider rule in force elsewhere.
    """
    catalog, rule = store.catalog, _stored(store, id)
    if not rules.rules_among(catalog, [rule]):
        return rule
    for other in _known(store, rule, aliases):
        if rules.is_proposal(other) or not contradicts(rule.text, other.text):
            continue
        is_outdated = rules.rules_among(catalog, [other]) and rules.last_said(catalog, other) > rules.last_said(
            catalog, rule
        )
        old, new = (rule, other) if is_outdated else (other, _stored(store, id))
        if _covers(new, replace(old, title="")):
            store.edit_note(new.id, {"supersedes": (*new.supersedes, old.id)})
            store.edit_note(old.id, {"superseded_by": new.id})
    return _stored(store, id)


def _stored(store: Store, id: str) -> Note:
    return next(item for item in store.catalog.with_ids([id]) if isinstance(item, Note))

"""Saving a rule and changing its standing, whoever brings it: the person, their agent, or a review.

Nothing here judges meaning. Two rules are the same only if their words are, and one replaces another only by naming it.
"""

from collections.abc import Sequence
from dataclasses import replace

from plugin_core.language.evidence import adds_an_address, sentence_holding, shared_subject
from plugin_core.language.typed import own_sentences, own_words
from plugin_core.records import (
    GLOBAL,
    RULE,
    SHARED,
    UNTIL_ACCEPTED,
    Message,
    Note,
    derived_id,
    is_global,
    is_within,
    owner_of,
)
from plugin_core.rules import rule_log, rulebook
from plugin_core.rules.rulebook import candidates, in_force
from plugin_core.store.standing import current
from plugin_core.store.store import Store

LEAST_SHARE = 1 / 3
"""How much of a rule that an agent saves must be in the person's own words."""
_LONGEST_TURN_SECONDS = 6 * 3600
_CLOCK_SLACK_SECONDS = 5


def own_project(said: Message) -> str:
    """Where its speaker's rules are filed. In a project that a server shares, one person's wishes bind nobody else."""
    owner, _, name = said.project.partition("/")
    return f"{owner_of(said.session)}/{name}" if owner == SHARED else said.project


def is_spoken_by(message: Message, everywhere: str) -> bool:
    """`everywhere` is where a person's global notes are filed, which on a server names them."""
    return message.is_typed and everywhere in (GLOBAL, owner_of(message.session))


def draft_rule(text: str, said: Message, quote: str) -> Note:
    """A rule for the project in which it was said."""
    id, where = derived_id("n", "rule", said.id, text), own_project(said)
    return Note(id, text, said.time, RULE, where, host=said.host, session=said.session, sources=(said.id,), quote=quote)


def as_candidate(draft: Note) -> Note:
    return replace(draft, valid_from=UNTIL_ACCEPTED)


def was_turned_down(store: Store, draft: Note, aliases: Sequence[str] = ()) -> bool:
    """The person has forgotten or rejected a rule in these words, or one from these very sentences."""
    forgotten, scope = store.tombstones.ids(), _scope(draft, aliases)
    rejected = list(filter(rulebook.is_rejected, rulebook.preferences(store.catalog, scope)))
    # It may be only an agent's wording that was rejected, and one prompt may state several rules.
    alike = (note for note in rejected if not rulebook.is_in_an_agents_words(note) and note.quote in ("", draft.quote))
    spent = {source for note in alike for source in note.sources}
    return (
        draft.id in forgotten
        or any(rulebook.wording_ban(replace(draft, project=project)) in forgotten for project in scope)
        or any(rulebook.wording(note.text) == rulebook.wording(draft.text) for note in rejected)
        or (bool(draft.sources) and all(id in spent or rulebook.evidence_ban(id) in forgotten for id in draft.sources))
    )


def save_rule(store: Store, draft: Note, aliases: Sequence[str] = ()) -> Note:
    """The note that now holds the rule: the draft, or an older one in the same words, which gains its evidence.

    `aliases` are other names of the draft's project.
    """
    catalog, scope = store.catalog, _scope(draft, aliases)
    with store.locked():
        binding = in_force(catalog, scope)
        alike = (old for old in (*binding, *candidates(catalog, scope)) if old.id not in draft.supersedes)
        same = next((old for old in alike if _is_same(old, draft)), None)
        if not same:
            store.add_note(draft)
            return draft if draft.is_candidate else _retire_named(store, draft)
        changes = {"sources": joined(same.sources, draft.sources) or None}
        if same not in binding or not draft.is_candidate:  # Mere candidates must not retire through a rule.
            changes["supersedes"] = joined(same.supersedes, draft.supersedes) or None
        store.edit_note(same.id, changes | ({"quote": draft.quote} if draft.quote and not same.sources else {}))
        if draft.is_candidate:
            return stored(store, same.id)
        return put_in_force(store, same.id, draft.confirmed_by or ("" if draft.host else rulebook.BY_PERSON))


def put_in_force(store: Store, id: str, confirmed_by: str) -> Note:
    """With no `confirmed_by`, it holds until a review has looked at it."""
    with store.locked():
        note = stored(store, id)
        changes: dict[str, object] = {"valid_from": None} if note.is_candidate else {}
        if confirmed_by and note.host and note.confirmed_by != rulebook.BY_PERSON:
            changes["confirmed_by"] = confirmed_by
        if rulebook.is_rejected(note):
            changes["status"] = None
        if rulebook.DISTILLED in note.tags:
            changes["tags"] = [tag for tag in note.tags if tag != rulebook.DISTILLED] or None
        if changes:
            store.edit_note(id, changes)
        return _retire_named(store, stored(store, id))


def set_check(store: Store, rule: Note, check: str, by: str) -> None:
    """Only the person changes a check that is confirmed, or gives one back to a rule that they took it from."""
    is_settled = rule.check_author == rulebook.BY_PERSON or (rule.check and not rulebook.has_an_agents_check(rule))
    if is_settled and by != rulebook.BY_PERSON:
        return
    author = rulebook.agents_mark(check) if by == rulebook.BY_AGENT else "" if check else by
    if (check, author) != (rule.check, rule.check_author):
        store.edit_note(rule.id, {"check": check or None, "check_author": author or None})
        rule_log.start_afresh(store, rule)


def set_aside(store: Store, note: Note, is_rejected: bool = False) -> None:
    """Make it a candidate, and its duplicates with it. What it had replaced holds again."""
    with store.locked():
        merged = rulebook.merged_into(store.catalog, note)
        changes = {"valid_from": UNTIL_ACCEPTED, "confirmed_by": None}
        for each in (note, *merged):
            store.edit_note(each.id, changes | ({"status": rulebook.REJECTED} if is_rejected else {}))
        if is_rejected:
            store.edit_note(note.id, {"supersedes": [old.id for old in merged] or None})
        for old in store.catalog.with_ids(note.supersedes):
            if isinstance(old, Note) and old.superseded_by == note.id and old not in merged:
                store.edit_note(old.id, {"superseded_by": None})


def with_its_prompt(draft: Note, prompt: Message) -> tuple[Note, bool] | None:
    """If an agent's quote is from this prompt: its rule with the whole sentence, and whether the rule keeps to that."""
    if not (prompt.is_typed and (sentence := sentence_holding(draft.quote, own_sentences(prompt.text)))):
        return None
    words = f"{draft.title} {draft.text}"
    is_close = shared_subject(words, [sentence]) >= LEAST_SHARE and not adds_an_address(words, [own_words(prompt.text)])
    return replace(draft, sources=(prompt.id,), quote=sentence), is_close


def confirm_quoted(store: Store, prompt: Message, everywhere: str) -> list[Note]:
    """An agent saves a rule in the middle of the turn, before the prompt that it quotes has been captured."""
    confirmed = []
    for note in rulebook.awaiting_their_prompt(store.catalog, [own_project(prompt), everywhere], prompt.host):
        is_timely = prompt.time - _CLOCK_SLACK_SECONDS <= note.time <= prompt.time + _LONGEST_TURN_SECONDS
        if is_timely and (found := with_its_prompt(note, prompt)):
            quoting, is_close = found
            store.edit_note(note.id, {"sources": quoting.sources, "quote": quoting.quote})
            confirmed += [put_in_force(store, note.id, "")] if is_close else []
    return confirmed


def covers(wide: Note, narrow: Note) -> bool:
    """Whether the first holds wherever the second does, and for everyone that it binds."""
    if owner_of(narrow.project) == SHARED != owner_of(wide.project):
        return False
    return (is_global(wide.project) or not is_global(narrow.project)) and is_within(narrow.folder, wide.folder)


def joined(*lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(id for ids in lists for id in ids))


def stored(store: Store, id: str) -> Note:
    return next(item for item in store.catalog.with_ids([id]) if isinstance(item, Note))


def _scope(draft: Note, aliases: Sequence[str]) -> list[str]:
    return [draft.project, *aliases, owner_of(draft.project) or GLOBAL]


def _is_same(old: Note, draft: Note) -> bool:
    starts = {old.valid_from, draft.valid_from} - {UNTIL_ACCEPTED}
    is_as_long = old.valid_until == draft.valid_until and len(starts) < 2
    is_alike = rulebook.wording(old.text) == rulebook.wording(draft.text) and draft.title in ("", old.title)
    return is_alike and is_as_long and covers(old, draft)


def _retire_named(store: Store, rule: Note) -> Note:
    """A candidate only names what it would replace. Those are marked once it is in force."""
    named = [old for old in store.catalog.with_ids(rule.supersedes) if isinstance(old, Note)]
    holding = current(store.catalog, [rule])
    for old in (old for old in named if holding and not old.superseded_by):
        store.edit_note(old.id, {"superseded_by": rule.id})
    return rule

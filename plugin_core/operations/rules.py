"""Listing rules and candidates with their evidence, and accepting or rejecting them."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.extract.rules import put_in_force, set_aside
from plugin_core.lifecycle.rules import strongest_first
from plugin_core.operations.call import Call
from plugin_core.operations.mute import mute_statements_of, muted_for
from plugin_core.operations.results import Described, described
from plugin_core.records import Note, derived_id
from plugin_core.store import rules as stored
from plugin_core.store.makers import others_ids
from plugin_core.store.standing import candidates, in_force
from plugin_core.util.text import clip, one_line

_MOST_EVIDENCE = 3


class Rule(Described):
    times_said: int
    evidence: list[Described]
    """The latest of the messages that say it."""
    is_muted: bool
    is_unconfirmed: bool
    replaces: list[Described]
    """The rules that accepting a candidate retires, or that rejecting a rule brings back."""
    version: str


class Rules(TypedDict):
    rules: list[Rule]
    proposals: list[Rule]
    """The candidates."""
    muted: list[Rule]


class Decided(TypedDict):
    decided: list[Rule]
    retired: list[Described]
    restored: list[Described]
    """With `retired`, every other rule that has changed."""


def rules(call: Call, project: str | None = None, all_projects: bool = False) -> Rules:
    """Each list has the strongest first."""
    call.catch_up()
    scope, muted = call.scope(project, all_projects), muted_for(call)
    others = () if all_projects else others_ids(call.catalog, call.project(project))
    found = in_force(call.catalog, scope), candidates(call.catalog, scope)
    binding, waiting = (strongest_first([note for note in notes if note.id not in others]) for notes in found)
    with call.store.state.db.transaction():
        for note in (*binding, *waiting):
            call.store.state.set_mark(_version_of(note), "shown", call.project().everywhere, note.id)
    return {
        "rules": [_with_evidence(call, note) for note in binding if note.id not in muted],
        "proposals": [_with_evidence(call, note) for note in waiting if note.id not in muted],
        "muted": [_with_evidence(call, note) for note in (*binding, *waiting) if note.id in muted],
    }


def accept_rules(call: Call, ids: Sequence[str], versions: Sequence[str] = ()) -> Decided:
    """`versions` are those that `rules` gave. By default, those that it gave last."""

    def accept(note: Note) -> None:
        if stored.is_rejected(note):
            mute_statements_of(call, [note], undo=True)
        put_in_force(call.store, note.id, stored.BY_PERSON)

    return _decide(call, ids, versions, accept)


def reject_rules(call: Call, ids: Sequence[str], versions: Sequence[str] = ()) -> Decided:
    """No agent is told it again, nor the sentences behind it. Accepting it takes that back."""

    def reject(note: Note) -> None:
        set_aside(call.store, note, is_rejected=True)
        mute_statements_of(call, [note])

    return _decide(call, ids, versions, reject)


def keep_as_shown(call: Call, note: Note) -> None:
    """Call this before changing a note. The person may know it from a notice, and knows what they change themselves."""
    state, name = call.store.state, ("shown", call.project().everywhere, note.id)
    if note.kind == stored.KIND:
        state.set_mark((state.mark(*name) or _version_of(note)) if call.host else None, *name)


def _decide(call: Call, ids: Sequence[str], versions: Sequence[str], decide: Callable[[Note], None]) -> Decided:
    call.catch_up()
    with call.store.locked():
        notes = _as_shown(call, ids, versions)
        before = {rule.id: rule for rule in in_force(call.catalog, call.projects())}
        for note in notes:
            decide(note)
        after = {rule.id: rule for rule in in_force(call.catalog, call.projects())}
    call.runtime.changed()
    named = {note.id for note in notes}
    for note in notes:
        call.store.state.set_mark(None, "shown", call.project().everywhere, note.id)
    return {
        "decided": [_with_evidence(call, call.note(note.id)) for note in notes],
        "retired": described(call.catalog, [before[id] for id in sorted(before.keys() - after.keys() - named)]),
        "restored": described(call.catalog, [after[id] for id in sorted(after.keys() - before.keys() - named)]),
    }


def _as_shown(call: Call, ids: Sequence[str], versions: Sequence[str]) -> list[Note]:
    if not (notes := [call.note(id) for id in ids]):
        raise HoldoverError("Give the id of a rule or a candidate. `holdover rules` lists them.")
    for number, note in enumerate(notes):
        if note.kind != stored.KIND or note.imported_from:
            raise HoldoverError(f"{note.id} is neither a rule nor a candidate. `holdover rules` lists those.")
        shown = "".join(versions[number : number + 1]) or call.store.state.mark(
            "shown", call.project().everywhere, note.id
        )
        if shown and shown != _version_of(note):
            raise HoldoverError(
                f'{note.id} has changed since you saw it, and now says "{clip(one_line(note.text), 200)}". '
                "List the rules again, then decide."
            )
    return notes


def _version_of(note: Note) -> str:
    """Of all that a decision on it would bring about."""
    return derived_id("v", note.title, note.text, note.project, note.folder, note.supersedes)


def _with_evidence(call: Call, note: Note) -> Rule:
    said = [source for source in call.catalog.with_ids(note.sources) if call.sees(source.project)]
    latest = sorted(said, key=lambda source: -source.time)[:_MOST_EVIDENCE]
    replaced = [
        old for old in call.catalog.with_ids(note.supersedes) if old.kind == stored.KIND and call.sees(old.project)
    ]
    [rule] = described(call.catalog, [note])
    return {
        **rule,
        "times_said": len(said),
        "evidence": described(call.catalog, latest),
        "is_muted": note.id in muted_for(call),
        "is_unconfirmed": stored.is_unconfirmed(call.catalog, note),
        "replaces": described(
            call.catalog, [old for old in replaced if isinstance(old, Note) and not stored.is_candidate(old)]
        ),
        "version": _version_of(note),
    }

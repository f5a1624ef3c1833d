"""Listing rules and proposals with their evidence, and accepting or rejecting them."""

from collections.abc import Sequence
from typing import TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.extract.rules import accept_rule
from plugin_core.lifecycle.rules import strongest_first
from plugin_core.operations.call import Call
from plugin_core.operations.forget import Forgotten, forget
from plugin_core.operations.mute import muted_for
from plugin_core.operations.results import Described, described
from plugin_core.records import Note
from plugin_core.store import rules as stored
from plugin_core.store.standing import current

_MOST_EVIDENCE = 3


class Rule(Described):
    times_said: int
    evidence: list[Described]
    """The latest of the messages that say it."""
    is_muted: bool


class Rules(TypedDict):
    rules: list[Rule]
    proposals: list[Rule]
    """What the distiller proposed, and what an agent noted that nothing typed bears out."""


def rules(call: Call, project: str | None = None, all_projects: bool = False) -> Rules:
    """Each list has the strongest first."""
    call.catch_up()
    notes = stored.preferences(call.catalog, call.scope(project, all_projects))
    holding = current(call.catalog, notes)
    notes = strongest_first([note for note in notes if note.id in holding or stored.is_proposal(note)])
    binding = stored.rules_among(call.catalog, notes)
    return {
        "rules": [_with_evidence(call, note) for note in binding],
        "proposals": [_with_evidence(call, note) for note in notes if note not in binding],
    }


def accept_rules(call: Call, ids: Sequence[str]) -> dict[str, list[Rule]]:
    accepted = [accept_rule(call.store, note) for note in _preferences(call, ids)]
    call.runtime.changed()
    return {"accepted": [_with_evidence(call, note) for note in accepted]}


def reject_rules(call: Call, ids: Sequence[str]) -> Forgotten:
    """The messages stay, and the same is never proposed again."""
    notes = _preferences(call, ids)
    for note in notes:
        if any(stored.is_copy_of(note, source) for source in call.catalog.with_ids(note.sources)):
            raise HoldoverError(
                f"{note.id} goes with the request that made it. To delete both: holdover forget {note.id}"
            )
    return forget(call, [note.id for note in notes])


def _preferences(call: Call, ids: Sequence[str]) -> list[Note]:
    call.catch_up()
    if not (notes := [call.note(id) for id in ids]):
        raise HoldoverError("Give the id of a rule or a proposal. `holdover rules` lists them.")
    if other := next((note for note in notes if note.kind != stored.KIND or note.imported_from), None):
        raise HoldoverError(f"{other.id} is neither a rule nor a proposal. `holdover rules` lists those.")
    return notes


def _with_evidence(call: Call, note: Note) -> Rule:
    said = [source for source in call.catalog.with_ids(note.sources) if call.sees(source.project)]
    latest = sorted(said, key=lambda source: -source.time)[:_MOST_EVIDENCE]
    [rule] = described(call.catalog, [note])
    evidence = described(call.catalog, latest)
    return {**rule, "times_said": len(said), "evidence": evidence, "is_muted": note.id in muted_for(call)}

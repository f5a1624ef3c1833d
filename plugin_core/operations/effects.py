"""All that an action would change, worked out by the action's own functions without changing anything."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypedDict, cast

from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, described
from plugin_core.calls.selection import messages_like
from plugin_core.cards.written import holding_card
from plugin_core.errors import HoldoverError
from plugin_core.forgetting import forget, mute
from plugin_core.operations import corrections
from plugin_core.projects import Project
from plugin_core.records import RULE, Item, Message, Note
from plugin_core.rules import rulebook
from plugin_core.rules.giving import fitting, strongest_first
from plugin_core.rules.rulebook import in_force
from plugin_core.rules.taking_back import statements_of
from plugin_core.store import reviews
from plugin_core.store.links import edges_to
from plugin_core.store.muted import ids_for_sentences
from plugin_core.store.standing import current, standings, successors_of
from plugin_core.util.times import now

Change = Literal[
    "erased",
    "shortened",
    "loses evidence",
    "in force",
    "rejected",
    "out of force",
    "superseded",
    "muted",
    "allowed",
    "holds again",
    "left out",
    "let in",
    "set aside",
    "used again",
    "partly withheld",
    "partly allowed",
]
Changes = dict[Change, Sequence[Item]]

_ENDING: tuple[Change, ...] = ("erased", "rejected", "out of force", "superseded", "muted")
_BEGINNING: tuple[Change, ...] = ("in force", "holds again", "allowed")


class Effect(Described):
    change: Change


class Effects(TypedDict):
    effects: list[Effect]
    """None is left out. Within each change, rules come first and messages last."""


@dataclass(frozen=True)
class _Asked:
    items: list[Item]
    whole_session: bool
    whole_exchange: bool
    text: str | None
    edited: list[Note]
    """The notes among the items, as an edit would leave them."""


def effects(
    call: Call,
    action: str,
    ids: Sequence[str],
    whole_session: bool = False,
    whole_exchange: bool = False,
    text: str | None = None,
    kind: str | None = None,
    pin: bool | None = None,
) -> Effects:
    """The other arguments are those that the action itself would be given."""
    if action not in _ACTIONS or not ids:
        raise HoldoverError(f"Give the id of a memory, and one of these actions: {', '.join(_ACTIONS)}.")
    call.catch_up()
    items = [call.item(id, as_named=True) for id in ids]
    edited = [
        replace(note, text=text or note.text, kind=kind or note.kind, pinned=note.pinned if pin is None else pin)
        for note in items
        if isinstance(note, Note) and action == "edit"
    ]
    changes = _ACTIONS[action](call, _Asked(items, whole_session, whole_exchange, text, edited))
    changes |= _for_cards(call, changes) | _for_the_rules_room(call, changes, edited)
    return {"effects": [effect for change, each in changes.items() for effect in _listed(call, change, each)]}


def _listed(call: Call, change: Change, items: Iterable[Item]) -> list[Effect]:
    seen = {item.id: item for item in items if call.sees(item.project)}.values()
    ordered = sorted(seen, key=lambda item: (item.kind != RULE, isinstance(item, Message), item.time))
    # A session may have thousands of messages, and the start of each says which it is.
    return [
        cast(Effect, {**each, "change": change, "text": each["summary" if each["kind"] == Message.kind else "text"]})
        for each in described(call.catalog, ordered)
    ]


def _forget(call: Call, asked: _Asked) -> Changes:
    named = forget.named_by(call, [item.id for item in asked.items], asked.whole_session, asked.whole_exchange)
    items, remainders = forget.with_copies(call, named)
    items = list(filter(call.may_change, items))
    gone = {item.id for item in items}
    notes = [item for item in items if isinstance(item, Note)]
    citing = call.catalog.with_ids({edge.source for edge in edges_to(call.catalog, gone, "source")} - gone)
    # What a note had superseded passes to that note's own successor, if one stays.
    last = [note for note in notes if all(each.id in gone for each in successors_of(call.catalog, note.id))]
    echoing = mute.echoes_of_forgotten(call, items, remainders)
    stating = _stating(call, forget.rules_with_what_stays(items))
    return {
        "erased": [item for item in items if item not in remainders],
        "shortened": list(remainders),
        "loses evidence": [note for note in citing if note.kind == RULE],
        "holds again": [old for note in last for old in _replaced_by(call, note) if old.id not in gone],
        "partly withheld": [*echoing, *stating],
    }


def _mute(call: Call, asked: _Asked, undo: bool = False) -> Changes:
    reached, echoing = mute.reach_of(call, asked.items, undo)
    muted = call.muted()
    changing = reached & muted if undo else reached - muted
    stating = _stating(call, [item for item in asked.items if isinstance(item, Note)])
    in_part = [each for each in (*call.catalog.with_ids(echoing), *stating) if each.id not in reached]
    if undo:
        return {"allowed": call.catalog.with_ids(changing), "partly allowed": in_part}
    return {"muted": call.catalog.with_ids(changing), "partly withheld": in_part}


def _accept(call: Call, asked: _Asked) -> Changes:
    binding = {rule.id for rule in in_force(call.catalog, call.projects())}
    notes = [call.note(item.id) for item in asked.items if item.id not in binding]
    named = call.catalog.with_ids([id for note in notes for id in note.supersedes])
    return {
        "in force": notes,
        "superseded": [old for old in named if isinstance(old, Note) and not old.superseded_by],
        "partly allowed": _stating(call, list(filter(rulebook.is_rejected, notes))),
    }


def _reject(call: Call, asked: _Asked) -> Changes:
    notes = [call.note(item.id) for item in asked.items]
    duplicates = [old for note in notes for old in rulebook.merged_into(call.catalog, note)]
    return {
        "rejected": [*notes, *duplicates],
        "holds again": [old for note in notes for old in _replaced_by(call, note) if old not in duplicates],
        "partly withheld": _stating(call, notes),
    }


def _supersede(call: Call, asked: _Asked) -> Changes:
    old = asked.items[0]
    outdated, ids = corrections.outdated_by(call, old, Note("", asked.text or old.text, now()), asked.whole_exchange)
    if not asked.text:  # Until the new words are known, no other sentence can be said to disagree with them.
        ids = [*(each.id for each in outdated), *(corrections.exchange_of(call, old) if asked.whole_exchange else ())]
    return _outdating(call, outdated, ids)


def _reinstate(call: Call, asked: _Asked) -> Changes:
    old = asked.items[0]
    successors, freed = corrections.superseded_with(call, old)
    freed &= {id for successor in successors for id in successor.supersedes}
    return {
        "holds again": [old, *call.catalog.with_ids(freed)],
        "partly allowed": _with_sentences_among(call, [old], freed),
    }


def _edit(call: Call, asked: _Asked) -> Changes:
    before, [after, *_] = call.note(asked.items[0].id), asked.edited
    was_a_rule = before in in_force(call.catalog, [before.project])
    ids = corrections.superseded_after_edit(call, before, after)
    freed = set(before.supersedes) - set(ids)
    return _outdating(call, [before], [id for id in ids if id not in before.supersedes]) | {
        "holds again": call.catalog.with_ids(freed),
        "partly allowed": _with_sentences_among(call, [after], freed),
        "in force": [after] if before.kind != after.kind == RULE else [],
        "out of force": [before] if was_a_rule and after.kind != RULE else [],
    }


_ACTIONS: dict[str, Callable[[Call, _Asked], Changes]] = {
    "forget": _forget,
    "mute": _mute,
    "allow": lambda call, asked: _mute(call, asked, undo=True),
    "accept": _accept,
    "reject": _reject,
    "supersede": _supersede,
    "reinstate": _reinstate,
    "edit": _edit,
}


def _outdating(call: Call, said: Sequence[Item], ids: Sequence[str]) -> Changes:
    whole = call.catalog.with_ids(ids)
    holding = current(call.catalog, whole)
    return {
        "superseded": [item for item in whole if item.id in holding or isinstance(item, Note)],
        "partly withheld": _with_sentences_among(call, said, set(ids)),
    }


def _with_sentences_among(call: Call, said: Sequence[Item], ids: set[str]) -> list[Item]:
    """The messages that repeat what was `said`, of which `ids` names single sentences."""
    if len(call.catalog.with_ids(ids)) == len(ids):
        return []
    sources = call.catalog.with_ids([id for item in said if isinstance(item, Note) for id in item.sources])
    alike = [*sources, *(message for item in said for message in messages_like(call, item))]
    return [message for message in alike if ids_for_sentences(message, ())[0] in ids]


def _stating(call: Call, notes: Sequence[Note]) -> list[Item]:
    """The prompts with a sentence that states one of these rules."""
    ids = {id for note in notes for id in statements_of(call, note)}
    sources = call.catalog.with_ids([id for note in notes for id in note.sources])
    return [prompt for prompt in sources if ids_for_sentences(prompt, ())[0] in ids]


def _replaced_by(call: Call, note: Note) -> list[Item]:
    older = call.catalog.with_ids(note.supersedes)
    standing = standings(call.catalog, older)
    return [old for old in older if standing[old.id].superseded_by == note.id]


def _for_cards(call: Call, changes: Changes) -> Changes:
    """A written card is not used once any of its session's messages is muted or corrected."""

    def cards_of(*names: Change) -> dict[Note, bool]:
        """Each with whether it is used now."""
        said = (item for name in names for item in changes.get(name, ()) if isinstance(item, Message))
        sessions = {(each.host, each.session, each.project): each for each in said}.values()
        cards = ((reviews.card_for(call.catalog, each), each) for each in sessions)
        return {
            card: bool(holding_card(call.catalog, each, muted)) for card, each in cards if card and card not in gone
        }

    muted, gone = call.muted(), changes.get("erased", ())
    withheld, freed = (
        cards_of("muted", "superseded", "partly withheld"),
        cards_of("allowed", "holds again", "partly allowed"),
    )
    return {
        "set aside": [card for card, is_used in withheld.items() if is_used],
        "used again": [
            card for card, is_used in freed.items() if not (is_used or card in withheld or card.id in muted)
        ],
    }


def _for_the_rules_room(call: Call, changes: Changes, edited: Sequence[Note]) -> Changes:
    """Rules share a fixed room at a session's start, so one that comes, goes or grows can move others."""

    def rules_that(names: Sequence[Change]) -> dict[str, Note]:
        items = (item for name in names for item in changes.get(name, ()))
        return {item.id: item for item in items if isinstance(item, Note) and item.kind == RULE}

    ending, beginning = rules_that(_ENDING), rules_that(_BEGINNING)
    if not (ending or beginning or any(note.kind == RULE for note in edited)):
        return {}
    muted, everywhere = call.muted(), call.project().everywhere
    before = {rule.id: rule for rule in in_force(call.catalog, call.projects()) if rule.id not in muted}
    after = before | beginning | {note.id: note for note in edited if note.id in before}
    after = {id: rule for id, rule in after.items() if id not in ending}

    def given(binding: dict[str, Note], project: Project) -> set[str]:
        # Its own before the workspace's, as a session has them: that order settles a tie.
        here = sorted(filter(project.is_told, binding.values()), key=lambda rule: rule.project not in project.scope)
        return {rule.id for rule in fitting(call.catalog, project, strongest_first(here))}

    left_out, let_in = set[str](), set[str]()
    for name in {rule.project for rule in after.values()}:
        project = Project(name, everywhere=everywhere) if name == everywhere else call.project(name)
        had, has = given(before, project), given(after, project)
        new = {id for id, rule in beginning.items() if project.is_told(rule)}
        left_out |= (had | new) - has
        let_in |= has - had - new
    return {"left out": [after[id] for id in left_out if id in after], "let in": [after[id] for id in let_in]}

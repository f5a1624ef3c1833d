"""Of what passed the gate, the few items that a prompt gets."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from plugin_core.cards.card import without_muted
from plugin_core.recall.cue import Cue
from plugin_core.recall.evidence import Option
from plugin_core.recall.later_words import age_of, later_word
from plugin_core.records import Note
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import MUTED, withheld_ids
from plugin_core.store.standing import current, notes_standing_for, prompts_answered, standings, successors_of
from plugin_core.store.state import Context

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

MAX_ITEMS = 3
COVERED = "another item covers it"
NO_ROOM = "no room"
_SHOWN = "shown before in this context"
_MOST_CONSIDERED = 12


class Pick(NamedTuple):
    option: Option
    note: Note | None = None
    """Of an option that is no exchange."""


@dataclass
class Choice:
    picks: list[Pick] = field(default_factory=list)
    """Newest first: the latest word comes before those that it may amend."""
    withheld: dict[str, str] = field(default_factory=dict)
    """Why an id was left out all the same."""


def choose(engine: "Engine", cue: Cue, passed: list[Option], weighed_notes: list[str], shown: set[str]) -> Choice:
    """`passed` is surest first. Notes go ahead all the same: they are what someone chose to keep."""
    catalog, choice = engine.store.catalog, Choice()
    eligible = _eligible(catalog, cue, passed[:_MOST_CONSIDERED], weighed_notes, shown, choice.withheld)
    texts: set[str] = set()
    room = MAX_ITEMS
    for pick in sorted(eligible, key=lambda each: not each.note):
        id = pick.option.id
        if _text_of(pick) in texts:
            choice.withheld.setdefault(id, COVERED)
        elif room <= 0:
            choice.withheld[id] = NO_ROOM
        elif _was_shown(pick, shown) or _is_in_the_brief(pick, cue):
            choice.withheld[id] = _SHOWN
            texts.add(_text_of(pick))
            # It keeps its place, so that asking again does not bring up the next best instead.
            room -= 1
        elif (chain := _with_later_words(engine, cue, pick, shown)) is None:
            choice.withheld[id] = "the agent has a later word on it"
        else:
            taken = [each for each in chain if _text_of(each) not in texts][:room]
            choice.picks += taken
            texts.update(map(_text_of, taken))
            room -= len(taken)
    choice.picks.sort(key=lambda pick: age_of(pick.option), reverse=True)
    return choice


def _eligible(
    catalog: Catalog,
    cue: Cue,
    passed: list[Option],
    weighed_notes: list[str],
    shown: set[str],
    withheld: dict[str, str],
) -> list[Pick]:
    """What still holds and is news to the agent. What was superseded gives way to its correction."""
    stored = {item.id: item for item in catalog.with_ids(id for option in passed for id in _ids_of(option))}
    standing = standings(catalog, list(stored.values()))
    made_from = notes_standing_for(catalog, stored)
    noted = {
        id
        for id, notes in made_from.items()
        if any(note.id in weighed_notes and not note.is_candidate for note in notes)
    }
    picks, muted = [], withheld_ids(catalog, cue.project)
    for option in (option for option in passed if stored.keys() >= _ids_of(option)):
        note = item if isinstance(item := stored[option.id], Note) else None
        if _is_muted(option, muted):
            withheld[option.id] = MUTED
        elif ended := sorted(id for id in _ids_of(option) if standing[id].status != "current"):
            withheld[option.id] = standing[ended[0]].status
            correction = _latest_correction(catalog, ended[0])
            if correction and correction.project in cue.project.scope and not _host_has(correction, cue.context):
                match = option.match and option.match.standing_in_for(correction)
                picks.append(Pick(Option(correction.id, correction.time, option.evidence, match=match), correction))
        elif note and not note.is_injectable:
            withheld[option.id] = note.dormancy
        elif note and _host_has(note, cue.context):
            withheld[option.id] = "the agent has it already"
        elif not note and _is_only_a_request_in(catalog, option, noted | shown) and not _ids_of(option) <= shown:
            withheld[option.id] = "a note was made from it"
        else:
            picks.append(Pick(option, note))
    return [pick for pick in picks if pick.option.id not in muted]


def _with_later_words(engine: "Engine", cue: Cue, pick: Pick, shown: set[str]) -> list[Pick] | None:
    """Newest first. None if what amends it was given already or is muted, so that alone it could only mislead."""
    catalog, chain = engine.store.catalog, [pick]
    while len(chain) < MAX_ITEMS and (later := later_word(engine, cue, chain[0].option)):
        notes = [note for note in catalog.with_ids([later.option.id]) if isinstance(note, Note)]
        newer = Pick(later.option, notes[0] if notes else None)
        if _is_copy(newer, chain[0]) or _is_copy(chain[0], newer) or (newer.note and not newer.note.is_injectable):
            break
        if _is_muted(newer.option, withheld_ids(catalog, cue.project)):
            return None if later.says_so else chain
        if _was_shown(newer, shown) or (newer.note and _host_has(newer.note, cue.context)):
            return None if later.says_so else chain
        chain.insert(0, newer)
    return chain


def _is_muted(option: Option, muted: frozenset[str]) -> bool:
    """An exchange with only some sentences muted is given without them, unless they were all of its answer."""
    if not muted.isdisjoint(_ids_of(option)):
        return True
    if not option.part:
        return False
    left = without_muted([option.part.exchange], muted)
    return not left or bool(option.part.exchange.replies and not left[0].replies)


def _is_copy(pick: Pick, of: Pick) -> bool:
    return bool(pick.note and not _ids_of(of.option).isdisjoint(pick.note.sources))


def _ids_of(option: Option) -> frozenset[str]:
    return option.part.ids if option.part else frozenset([option.id])


def _text_of(pick: Pick) -> str:
    if pick.option.part:
        exchange = pick.option.part.exchange
        return "\n".join(message.text for message in (*exchange.prompts, *exchange.replies))
    return pick.note.text if pick.note else ""


def _was_shown(pick: Pick, shown: set[str]) -> bool:
    """An exchange whose request alone was given still has its answer to give."""
    answer = pick.option.part and pick.option.part.exchange.answer
    return answer.id in shown if answer else _ids_of(pick.option) <= shown


def _is_in_the_brief(pick: Pick, cue: Cue) -> bool:
    """The gist of its answer is. More of it is worth giving only if the prompt's own words single it out."""
    answer = pick.option.part and pick.option.part.exchange.answer
    return bool(answer and answer.id in (cue.context.opening or "")) and not pick.option.is_singled_out


def _is_only_a_request_in(catalog: Catalog, option: Option, known: set[str]) -> bool:
    """Whether it holds no more than a request to remember something, and the agent's "Noted: …"."""
    requests = prompts_answered(catalog, list(_ids_of(option)))
    return all(requests.get(id, id) in known for id in _ids_of(option))


def _latest_correction(catalog: Catalog, id: str) -> Note | None:
    latest = successors_of(catalog, id)[-1:]
    return latest[0] if current(catalog, latest) and latest[0].is_injectable else None


def _host_has(note: Note, context: Context) -> bool:
    """It was said in this very context, or the host's own memory holds it."""
    if note.imported_from or not note.sources:
        return note.is_built_into(context.host)
    return (note.host, note.session) == (context.host, context.session) and note.time >= context.since

"""Of what passed the gate, the few items that still hold and are news to the agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from plugin_core.cards.card import reduced_to, without_muted
from plugin_core.exchanges import Exchange
from plugin_core.language.phrases import AMENDMENT
from plugin_core.language.terms import terms_of
from plugin_core.recall import sequels
from plugin_core.recall.checkout import gone_files
from plugin_core.recall.evidence import STATEMENT, Match
from plugin_core.records import Item, Message, Note
from plugin_core.store import exchanges
from plugin_core.store.links import edges_to
from plugin_core.store.muted import MUTED, as_given, withheld_ids
from plugin_core.store.recall_log import COVERED, NO_ROOM
from plugin_core.store.standing import current, notes_standing_for, prompts_answered, standings, successors_of

_SHOWN, _HAS_IT = "shown before in this context", "the agent has it already"
_MOST_ITEMS, _MOST_CONSIDERED = 3, 6
_TYPED_CHARACTERS = 600
_SAID_BY_THE_PROMPT, _TERMS_OF_A_QUESTION = 0.8, 10


@dataclass(frozen=True, eq=False)
class Option:
    id: str
    row: int | None
    """On the shelf. None for what lies beyond it."""
    confidence: float | None = None
    """None if the gate was not asked: it came along with another, or answers a question about the past."""
    parts: dict[str, float] = field(default_factory=dict)
    """What each piece of evidence added."""
    is_singled_out: bool = True
    """By the prompt's own words, rather than by the session that it is part of."""


class Pick(NamedTuple):
    option: Option
    memory: Note | Exchange
    amends: bool = False
    """It says that something has changed since an earlier pick."""
    sequel: Message | None = None
    """What the person said next, on the same subject. A first answer is often not what was settled."""

    @property
    def items(self) -> tuple[Item, ...]:
        return (self.memory,) if isinstance(self.memory, Note) else (*self.memory.prompts, *self.memory.replies)

    @property
    def ids(self) -> set[str]:
        return {item.id for item in self.items}

    @property
    def text(self) -> str:
        return "\n".join(item.text for item in self.items)


class Choice:
    def __init__(self, match: Match, shown: set[str]) -> None:
        self.picks: list[Pick] = []
        self.withheld: dict[str, str] = {}
        """Why an option was left out all the same, by its id."""
        self._match, self._catalog, self._shelf, self._shown = match, match.catalog, match.shelf, shown
        self._project, self._context = match.cue.project, match.cue.context
        self._muted = withheld_ids(self._catalog, self._project)

    def take(self, passed: Sequence[Option], most: int) -> None:
        """`passed` is surest first. Notes go ahead, since someone chose to keep them. One quotation is enough."""
        eligible = filter(None, map(self._eligible, passed[:_MOST_CONSIDERED]))
        given: list[Pick] = []
        for pick in sorted(eligible, key=_is_a_quotation):
            has_past_work = any(isinstance(each.memory, Exchange) or each.memory.is_lesson for each in given)
            if _is_among(pick, given):
                self.withheld.setdefault(pick.option.id, COVERED)
            elif most <= 0 or (has_past_work and _is_a_quotation(pick)):
                self.withheld[pick.option.id] = NO_ROOM
            elif known := self._how_it_is_known(pick):
                self.withheld[pick.option.id] = known
                given.append(pick)
                most -= 1  # It keeps its place, so that asking again does not bring up the next best instead.
            elif thread := self._with_later_words(pick):
                new = [each for each in thread if not _is_among(each, given)][: _MOST_ITEMS - len(self.picks)]
                self.picks += new
                given += new
                most -= len(new)
            else:
                self.withheld[pick.option.id] = "the agent has a later word on it"
        # The latest word comes before those that it may amend.
        self.picks = [
            self._with_sequel(_as_it_is_shown(pick)) for pick in sorted(self.picks, key=self._age, reverse=True)
        ]

    def _with_sequel(self, pick: Pick) -> Pick:
        shelf, row = self._shelf, pick.option.row
        if row is None or isinstance(pick.memory, Note) or pick.memory.edited:
            return pick
        after = sequels.next_on_the_subject(shelf, row)
        for exchange in exchanges.read(self._catalog, [shelf.rows[after].key] if after else []):
            later = Pick(Option("", None), exchange)
            if exchange.request and not (self._objection_to(later) or _is_among(later, self.picks)):
                return pick._replace(sequel=as_given(exchange.request, self._muted))
        return pick

    def _eligible(self, option: Option) -> Pick | None:
        """What was superseded gives way to its correction, and an exchange to the lesson that was drawn from it."""
        if not (pick := self._read(option)):
            return None
        reason, instead = self._objection_to(pick), None
        if reason == "superseded":
            ended = (item for item in pick.items if item.id not in current(self._catalog, [item]))
            instead = next(reversed(successors_of(self._catalog, min(item.id for item in ended))), None)
        elif not reason and isinstance(pick.memory, Exchange) and (citing := self._notes_citing(pick.memory)):
            asked_for = self._note_that_it_only_asks_for(pick)
            # A note's own words must call for it. That its session is on the subject is not enough.
            instead = next(
                (note for note in citing if note.is_lesson), asked_for if STATEMENT in option.parts else None
            )
            reason = "a note was made from it" if instead or asked_for else ""
        if not reason:
            return pick
        self.withheld[option.id] = reason
        if instead:
            other = Pick(replace(option, id=instead.id, row=self._shelf.row_of(instead.id)), instead)
            return None if self._objection_to(other) else other
        return None

    def _read(self, option: Option) -> Pick | None:
        catalog, row = self._catalog, option.row
        if row is not None and not self._shelf.is_note[row]:
            said = exchanges.read(
                catalog, (each.key for each in self._shelf.rows[sequels.discussion(self._shelf, row)])
            )
            return Pick(option, self._less_the_undone(_joined(said))) if said else None
        if isinstance(item := catalog.get(option.id), Note):
            return Pick(option, item)
        return Pick(option, self._less_the_undone(found)) if (found := exchanges.around(catalog, option.id)) else None

    def _less_the_undone(self, exchange: Exchange) -> Exchange:
        """A request that was taken back is one exchange with its new wording. It stays whole if no answer is left."""
        if all(each.status != "undone" for each in standings(self._catalog, exchange.prompts).values()):
            return exchange
        standing = standings(self._catalog, exchange.messages)
        left = reduced_to([exchange], {id for id, each in standing.items() if each.status != "undone"})
        return left[0] if left and left[0].replies else exchange

    def _objection_to(self, pick: Pick) -> str:
        memory, standing = pick.memory, standings(self._catalog, pick.items)
        if not (pick.items and self._project.is_told(pick.items[0])):
            return "it is not for this project"
        if self._is_muted(pick):
            return MUTED
        if ended := sorted(id for id, each in standing.items() if each.status != "current"):
            return standing[ended[0]].status
        if isinstance(memory, Exchange):
            return "" if pick.option.is_singled_out or not self._is_reviewed(pick) else "its session's lessons say more"
        is_checked = memory.is_lesson and memory.project in self._project.names and pick.option.confidence is not None
        if is_checked and 0 < len(gone_files(self._context.folder, memory.files)) == len(memory.files):
            return "its files are gone"
        return memory.dormancy

    def _is_muted(self, pick: Pick) -> bool:
        """An exchange with only some sentences muted is given without them, unless they were all of its answer."""
        if not self._muted.isdisjoint(pick.ids):
            return True
        if isinstance(pick.memory, Note):
            return False
        left = without_muted([pick.memory], self._muted)
        return not left or bool(pick.memory.replies and not left[0].replies)

    def _is_reviewed(self, pick: Pick) -> bool:
        shelf, row = self._shelf, pick.option.row
        return row is not None and bool((shelf.is_lesson & (shelf.session == shelf.session[row])).any())

    def _notes_citing(self, exchange: Exchange) -> list[Note]:
        """Closest to the prompt first."""
        edges = edges_to(self._catalog, [message.id for message in exchange.messages], "source")
        citing = [each for each in self._catalog.with_ids({edge.source for edge in edges}) if isinstance(each, Note)]
        return sorted(citing, key=lambda note: -len(set(self._match.cue.terms).intersection(terms_of(note.text))))

    def _note_that_it_only_asks_for(self, pick: Pick) -> Note | None:
        """As "remember that…" and the agent's "Noted" do."""
        requests, made = prompts_answered(self._catalog, list(pick.ids)), notes_standing_for(self._catalog, pick.ids)
        notes = [[note for note in made.get(requests.get(id, id), ()) if not note.is_candidate] for id in pick.ids]
        return notes[0][0] if all(notes) else None

    def _how_it_is_known(self, pick: Pick) -> str:
        memory, context = pick.memory, self._context
        if pick.option.row is not None and self._match.is_held[pick.option.row] and _is_a_quotation(pick):
            return _HAS_IT
        if isinstance(memory, Exchange):
            # One whose request alone was given still has its answer to give. If the brief has the gist of that, more
            # is worth giving only to a prompt that asks about it.
            answer = memory.answer
            is_briefed = answer and answer.id in (context.opening or "") and not pick.option.is_singled_out
            return _SHOWN if is_briefed or ({answer.id} if answer else pick.ids) <= self._shown else ""
        if memory.id in self._shown:
            return _SHOWN
        if memory.imported_from or not memory.sources:
            return _HAS_IT if memory.is_built_into(context.host) else ""
        if (memory.host, memory.session) == (context.host, context.session) and memory.time >= context.since:
            return "" if context.subagent else _HAS_IT
        terms = set(terms_of(memory.text))
        repeated = len(terms.intersection(self._match.cue.terms))
        is_said = repeated > _TERMS_OF_A_QUESTION and repeated >= _SAID_BY_THE_PROMPT * len(terms)
        return "the prompt says it already" if memory.is_lesson and is_said else ""

    def _with_later_words(self, pick: Pick) -> list[Pick]:
        """Newest first. Empty if what amends it was given already or is muted, so that alone it could only mislead."""
        thread = [pick]
        while len(thread) < _MOST_ITEMS and (later := self._later_word(thread[0])):
            if self._is_muted(later) or self._how_it_is_known(later):
                return [] if later.amends else thread
            thread.insert(0, later)
        return thread

    def _later_word(self, earlier: Pick) -> Pick | None:
        """The newest that says something has changed, or else says much the same."""
        shelf, row, found = self._shelf, earlier.option.row, []
        for other, is_the_same in () if row is None else sequels.later_on_the_subject(shelf, row, ~self._match.is_held):
            later = self._read(Option(shelf.rows[other].digest.id, other))
            if not later or any(item.kind == "document" for item in later.items) or _is_among(later, [earlier]):
                continue
            typed = (item.text for item in later.items if isinstance(item, Note) or item.role == "user")
            amends = not shelf.is_lesson[other] and any(AMENDMENT.matches(text[:_TYPED_CHARACTERS]) for text in typed)
            if (amends or is_the_same) and self._objection_to(later) in ("", MUTED):
                found.append(later._replace(amends=amends))
        return max(found, key=lambda each: (each.amends, self._age(each)), default=None)

    def _age(self, pick: Pick) -> tuple[float, int]:
        return (pick.memory.time, 0) if pick.option.row is None else sequels.age_of(self._shelf, pick.option.row)


def _as_it_is_shown(pick: Pick) -> Pick:
    """With the id that the agent sees. In a discussion, that is the settled answer's."""
    id = pick.memory.opens_at.id if isinstance(pick.memory, Exchange) else pick.memory.id
    return pick._replace(option=replace(pick.option, id=id))


def _is_a_quotation(pick: Pick) -> bool:
    return isinstance(pick.memory, Exchange)


def _joined(discussion: list[Exchange]) -> Exchange:
    return Exchange(
        tuple(message for each in discussion for message in each.messages),
        tuple(prompt for each in discussion for prompt in each.prompts),
        tuple(reply for each in discussion for reply in each.replies),
    )


def _is_among(pick: Pick, others: Sequence[Pick]) -> bool:
    """Itself, the same words, or a note and the exchange that it was made from."""

    def is_made_from(note: Pick, source: Pick) -> bool:
        return isinstance(note.memory, Note) and not source.ids.isdisjoint(note.memory.sources)

    return any(
        pick.text == other.text or pick.ids & other.ids or is_made_from(pick, other) or is_made_from(other, pick)
        for other in others
    )

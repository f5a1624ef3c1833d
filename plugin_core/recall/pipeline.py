"""Recall: what a prompt gets, and the agent's first looks after it. Usually that is nothing."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from plugin_core import envelope
from plugin_core.cards.card import title_of, without_muted
from plugin_core.cards.recap import recap
from plugin_core.envelope import Injection, Line, injection_of
from plugin_core.language.commentary import says_nothing
from plugin_core.language.pointers import ASKS_ABOUT_THE_PAST
from plugin_core.language.specificity import is_chore
from plugin_core.language.terms import terms_of
from plugin_core.projects import Project
from plugin_core.recall.checkout import caveat, have_changed
from plugin_core.recall.choice import Choice, Option, Pick
from plugin_core.recall.evidence import EXCHANGE, SINGLED_OUT, Cue, Gate, Match, fitted_gate
from plugin_core.recall.excerpt import exchange_excerpt, note_excerpt
from plugin_core.recall.shelf import Shelf, Shelves
from plugin_core.records import Note
from plugin_core.search.candidates import gist
from plugin_core.search.meaning import Meaning
from plugin_core.store import recall_log, shelving
from plugin_core.store.digests import code_of
from plugin_core.store.muted import withheld_ids
from plugin_core.store.recall_log import COVERED, NO_ROOM, Weighed
from plugin_core.store.state import Context
from plugin_core.store.store import Store

MAX_CHARACTERS, MAX_MID_TURN_CHARACTERS, MAX_RECAP_CHARACTERS = 1_200, 600, 2_000
_ITEM_CHARACTERS, _SHORTEST_ITEM = 750, 250
_MOST_AT_A_PROMPT, _OPTIONS_LOGGED = 2, 8
_ODDS_BEHIND, _SURE_ANYHOW = 4, 0.9
_FIRST_LOOKS, _TURNS_KEPT = 8, 200
_ROWS_IN_MEMORY, _ROWS_ON_A_SERVER = 3_000, 100_000
_LONGEST_QUESTION = 300
_ANSWERS_BY_MEANING, _ANSWERS_BY_WORDS, _ANSWERS_WELL = 0.45, 0.25, 0.5
_NO_RECORD = envelope.note_to_the_agent("holdover has no record that answers this question about earlier work.")

SearchAll = Callable[[str, Project], list[str]]
"""Gives the ids of a question's best hits in all that a project has stored."""


@dataclass
class _Turn:
    cue: Cue
    windows: dict[str, Cue | None] = field(default_factory=dict)
    """What the agent and each subagent have looked at. None once that one has been told something."""


class Recall:
    def __init__(self, store: Store, meaning: Meaning, search_all: SearchAll, is_shared: bool = False) -> None:
        """`is_shared` says that this is a server, with many people's projects in use at once."""
        self.gate = fitted_gate()
        self._shelves = Shelves(store.catalog, meaning, _ROWS_ON_A_SERVER if is_shared else _ROWS_IN_MEMORY)
        meaning.after_batch.append(self._shelves.refresh)
        self._store, self._meaning, self._search_all = store, meaning, search_all
        self._turns: dict[tuple[str, str], _Turn] = {}
        self._lock = threading.Lock()

    def get_ready(self, project: Project) -> None:
        """While the person types."""
        self._store.right_of_way.give()
        self._shelves.of(project)

    def at_prompt(self, prompt: str, project: Project, context: Context, threshold: float, log: bool) -> Injection:
        """`prompt` has been through `searchable`."""
        started, weighed, cue = time.perf_counter(), list[Weighed](), None
        given = recap(self._store.catalog, prompt, project, context, MAX_RECAP_CHARACTERS)
        self._store.state.mark_shown(context, given.ids)
        if not (given.text or says_nothing(prompt)):
            self._meaning.embed_latest()
            shelf = self._shelves.of(project)
            cue = self._cue(prompt, project, context, shelf)
            given, weighed = self.decide(Match(self._store.catalog, shelf, cue), threshold)
        self._begin_turn(context, cue if cue and not (given.text or is_chore(prompt)) else None)
        if prompt:
            self._log(project, context, prompt if log else "", given, started, weighed, "prompt")
        return given

    def after_looking(
        self, paths: Sequence[str], searches: Sequence[str], context: Context, threshold: float, log: bool
    ) -> Injection:
        """A prompt may be too vague to go by. The first files that the agent reads, and its searches, say more."""
        started = time.perf_counter()
        with self._lock:  # Hosts run tools side by side, and only one may speak.
            turn = self._turns.get((context.host, context.session))
            cue = turn and turn.windows.get(context.window, turn.cue)
            if not (turn and cue and len(cue.paths + cue.searches) < _FIRST_LOOKS):
                return Injection()
            cue = replace(cue, context=context, paths=(*cue.paths, *paths), searches=(*cue.searches, *searches))
            given, weighed = self.decide(Match(self._store.catalog, self._shelves.of(cue.project), cue), threshold)
            turn.windows[context.window] = None if given.text else cue
        if given.text:
            self._log(cue.project, context, [*searches, *paths][-1] if log else "", given, started, weighed, "look")
        return given

    def decide(self, match: Match, threshold: float) -> tuple[Injection, list[Weighed]]:
        cue, options = match.cue, _options(match, self.gate)
        is_mid_turn = bool(cue.paths or cue.searches)
        is_asked = not is_mid_turn and len(cue.text) <= _LONGEST_QUESTION and ASKS_ABOUT_THE_PAST.matches(cue.text)
        # Beside a clear winner, something that only just passes is a distraction.
        best = max((option.confidence or 0 for option in options), default=0.0)
        bar = max(threshold, min(best / (best + _ODDS_BEHIND * (1 - best)), _SURE_ANYHOW))
        passed = [option for option in options if (option.confidence or 0) >= bar]
        if is_asked:
            passed = [*self._answers(match), *passed]
        given, outcomes = Injection(_NO_RECORD if is_asked and not match.is_held.any() else ""), dict[str, str]()
        if passed and (not is_mid_turn or self._store.glance()):
            choice = Choice(match, self._store.state.shown(cue.context))
            choice.take(passed, 1 if is_mid_turn else _MOST_AT_A_PROMPT)
            given, told = _render(match, choice.picks, MAX_MID_TURN_CHARACTERS if is_mid_turn else MAX_CHARACTERS)
            self._store.state.mark_shown(cue.context, given.ids)
            outcomes = dict.fromkeys(
                (pick.option.id for pick in choice.picks), "it cannot be quoted in whole sentences"
            )
            outcomes = choice.withheld | outcomes | {pick.option.id: "injected" for pick in told}
            options = [*(pick.option for pick in told), *options, *passed]

        def weighed(option: Option) -> Weighed:
            confidence = option.confidence
            unsure = (
                "not sure enough"
                if (confidence or 1) < threshold
                else "far behind the best"
                if (confidence or 1) < bar
                else NO_ROOM
            )
            outcome = outcomes.get(option.id, COVERED if option.id in given.ids else unsure)
            score, similarity = (
                (0.0, None)
                if option.row is None
                else (float(match.words[option.row]), float(match.meaning[option.row]))
            )
            margin = None if confidence is None else confidence - threshold
            return Weighed(
                option.id, outcome, score, similarity, margin, confidence and round(confidence, 3), option.parts
            )

        first_of_each = {option.id: option for option in reversed(options)}
        return given, [weighed(first_of_each[id]) for id in dict.fromkeys(option.id for option in options)]

    def _answers(self, match: Match) -> list[Option]:
        """A question about the past gets the best that there is, however unsure the gate. Only this may ask LanceDB."""
        shelf, cue = match.shelf, match.cue
        fits = (match.meaning >= _ANSWERS_BY_MEANING) | (match.coverage >= _ANSWERS_BY_WORDS)
        worth = np.where(fits, match.meaning + match.coverage + 0.1 * shelf.is_note, 0)
        rows = [row for row in np.argsort(-worth, kind="stable")[:1].tolist() if worth[row] and not match.is_held[row]]
        found = [Option(shelf.rows[row].digest.id, row) for row in rows]
        if shelf.is_full and not any(match.coverage[row] >= _ANSWERS_WELL for row in rows):
            found[:0] = [Option(id, None) for id in self._search_all(cue.text, cue.project)[:1]]
        return found

    def _cue(self, prompt: str, project: Project, context: Context, shelf: Shelf) -> Cue:
        terms = terms_of(prompt)
        vector = self._meaning.of_query(gist(prompt, _known_rarity(shelf, terms))) if len(shelf) else None
        return Cue(prompt, terms, vector, self._meaning.scale, project, context)

    def _begin_turn(self, context: Context, cue: Cue | None) -> None:
        with self._lock:
            self._turns.pop(name := (context.host, context.session), None)
            if cue:
                self._turns[name] = _Turn(cue)
            if len(self._turns) > _TURNS_KEPT:
                del self._turns[next(iter(self._turns))]

    def _log(
        self,
        project: Project,
        context: Context,
        asked: str,
        given: Injection,
        started: float,
        weighed: list[Weighed],
        cue: str,
    ) -> None:
        said = (asked, given.text, given.quoted, time.perf_counter() - started)
        recall_log.record(self._store.state, context, project.personal_name, *said, weighed, cue)


def _options(match: Match, gate: Gate) -> list[Option]:
    """The likeliest few, surest first."""
    options = []
    for table in match.tables():
        confidence = gate.confidence(table)
        for place in np.argsort(-confidence, kind="stable")[:_OPTIONS_LOGGED].tolist():
            options.append((float(confidence[place]), table, place))
    found = []
    for sure, table, place in sorted(options, key=lambda each: -each[0])[:_OPTIONS_LOGGED]:
        row, is_singled_out = (
            int(table.rows[place]),
            table.kind != EXCHANGE or table.evidence(place)["words"] >= SINGLED_OUT,
        )
        found.append(Option(match.shelf.rows[row].digest.id, row, sure, gate.parts(table, place), is_singled_out))
    return found


def _render(match: Match, picks: list[Pick], limit: int) -> tuple[Injection, list[Pick]]:
    """With those of the picks that it tells."""
    told: list[tuple[Pick, Line]] = []
    heading = "Newest first:\n\n"
    room = limit - envelope.OVERHEAD - (len(heading) if picks[1:] else 0)
    for number, pick in enumerate(picks):
        limits = (min(each, _ITEM_CHARACTERS) for each in (room // (len(picks) - number), room))
        if line := next(filter(None, (_excerpt(match, pick, each) for each in limits)), None):
            told.append((pick, line))
            room -= len(line.text) + 2
        if room < _SHORTEST_ITEM or (pick.amends and not line):  # Without it, the older ones could mislead.
            break
    lines = [line for _, line in told]
    body = (heading if lines[1:] else "") + "\n\n".join(line.text for line in lines)
    return injection_of(body, lines), [pick for pick, _ in told]


def _excerpt(match: Match, pick: Pick, limit: int) -> Line | None:
    catalog, cue, memory, row = match.catalog, match.cue, pick.memory, pick.option.row
    topic = _known_rarity(match.shelf, cue.terms)
    if isinstance(memory, Note):
        keys = [] if row is None or len(memory.text) < limit // 2 else [int(match.shelf.first_chunk[row])]
        matched = "".join(memory.text[each.start : each.stop] for each in shelving.chunks(catalog, keys).values())
        doubt = caveat(catalog, cue.project, cue.context.folder, memory)
        return note_excerpt(memory, matched or memory.text, topic, limit, doubt, cue.project.source_of(memory))
    [exchange] = without_muted([memory], muted := withheld_ids(catalog, cue.project))
    has_changed = have_changed(catalog, cue.project, cue.context.folder, exchange.edited, exchange.time)
    title = title_of(catalog, exchange.opens_at, muted)
    return exchange_excerpt(exchange, title, pick.sequel, topic, limit, has_changed)


def _known_rarity(shelf: Shelf, terms: list[str]) -> dict[str, float]:
    """Of those terms that the shelf holds."""
    distinct = list(set(terms))
    codes = np.fromiter(map(code_of, distinct), np.uint32)
    weights = (shelf.words.rarity(codes) * (shelf.words.holding(codes) > 0)).tolist()
    return {term: weight for term, weight in zip(distinct, weights, strict=True) if weight}

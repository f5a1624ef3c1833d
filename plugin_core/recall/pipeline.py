"""Recall: what a prompt gets, and the agent's first looks after it. Usually that is nothing."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from plugin_core import envelope
from plugin_core.cards.card import quick_title_of, without_muted
from plugin_core.cards.recap import recap
from plugin_core.envelope import Injection, Line, injection_of
from plugin_core.language.commentary import says_nothing
from plugin_core.language.phrases import ASKS_ABOUT_THE_PAST
from plugin_core.language.terms import terms_of
from plugin_core.projects import Project
from plugin_core.recall.checkout import caveat, have_changed
from plugin_core.recall.choice import Choice, Option, Pick
from plugin_core.recall.evidence import EXCHANGE, SINGLED_OUT, Cue, Gate, Match, fitted_gate
from plugin_core.recall.excerpt import exchange_excerpt, note_excerpt
from plugin_core.recall.shelf import Shelf, Shelves, codes_of
from plugin_core.records import Note
from plugin_core.search.candidates import GIST_CHARACTERS, gist
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.embedder import Vectors
from plugin_core.store import recall_log, shelving
from plugin_core.store.muted import withheld_ids
from plugin_core.store.recall_log import COVERED, INJECTED, NO_ROOM, UNSURE, Weighed
from plugin_core.store.state import Context
from plugin_core.store.store import Store

MAX_CHARACTERS, MAX_MID_TURN_CHARACTERS, MAX_RECAP_CHARACTERS = 1_200, 600, 2_000
_ITEM_CHARACTERS, _SHORTEST_ITEM = 750, 250
_MOST_AT_A_PROMPT, _OPTIONS_LOGGED = 2, 8
_ODDS_BEHIND, _SURE_ANYHOW = 4, 0.9
_FIRST_LOOKS, _TURNS_KEPT, _PROMPTS_AT_ONCE = 8, 200, 32
_ROWS_IN_MEMORY, _ROWS_ON_A_SERVER = 3_000, 100_000
_LONGEST_QUESTION = 300
_ANSWERS_BY_MEANING, _ANSWERS_BY_WORDS, _ANSWERS_WELL = 0.45, 0.25, 0.5
_BEHIND, _UNQUOTABLE = "far behind the best", "it cannot be quoted in whole sentences"
_NO_RECORD = envelope.note_to_the_agent("holdover has no record from earlier sessions to answer this question with.")

SearchAll = Callable[[str, Project], list[str]]
"""Gives the ids of a question's best hits in all that a project has stored."""


@dataclass
class _Turn:
    cue: Cue
    windows: dict[str, Cue | None] = field(default_factory=dict)
    """What the agent and each subagent have looked at. None once that one has been told something."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Hosts run tools side by side, and only one may speak."""


class Recall:
    def __init__(self, store: Store, meaning: Meaning, search_all: SearchAll, is_shared: bool = False) -> None:
        """`is_shared` says that this is a server, with many people's projects in use at once."""
        self.gate = fitted_gate()
        self._shelves = Shelves(store.catalog, meaning, _ROWS_ON_A_SERVER if is_shared else _ROWS_IN_MEMORY)
        meaning.after_batch.append(self._shelves.refresh)
        self._store, self._meaning, self._search_all = store, meaning, search_all
        self._turns: dict[tuple[str, str], _Turn] = {}
        self._lock = threading.Lock()
        self._embedding = ThreadPoolExecutor(_PROMPTS_AT_ONCE, "prompt")
        self._expected: tuple[str, Future[Vectors | None]] | None = None

    def get_ready(self, project: Project) -> None:
        """While the person types."""
        self._store.right_of_way.give()
        self._shelves.of(project)

    def expect(self, prompt: str) -> None:
        """Begin to embed it. The model lets go of the interpreter's lock, so the rest of the hook runs meanwhile."""
        if len(prompt) <= GIST_CHARACTERS and not says_nothing(prompt):
            self._expected = prompt, self._embedding.submit(self._meaning.of_query, prompt)

    def at_prompt(self, prompt: str, project: Project, context: Context, threshold: float, log: bool) -> Injection:
        """`prompt` has been through `searchable`."""
        started, weighed, turn = time.perf_counter(), list[Weighed](), None
        given = recap(self._store.catalog, prompt, project, context, MAX_RECAP_CHARACTERS)
        if given.text:
            self._store.state.mark_shown(context, given.ids)
        elif not says_nothing(prompt):
            self._meaning.embed_latest()
            shelf = self._shelves.of(project)
            cue = self._cue(prompt, project, context, shelf)
            given, weighed = self.decide(match := Match(self._store.catalog, shelf, cue), threshold)
            may_look = shelf.is_lesson.any() and not (given.text or match.is_chore)
            turn = _Turn(cue) if may_look else None
        self._begin_turn(context, turn)
        if prompt:
            self._log(project, context, prompt if log else "", given, started, weighed, "prompt")
        return given

    def after_looking(
        self, paths: Sequence[str], searches: Sequence[str], context: Context, threshold: float, log: bool
    ) -> Injection:
        """A prompt may be too vague to go by. The first files that the agent reads, and its searches, say more."""
        started = time.perf_counter()
        if not (turn := self._turns.get((context.host, context.session))):
            return Injection()
        with turn.lock:
            cue = turn.windows.get(context.window, turn.cue)
            if not (cue and len(cue.paths + cue.searches) < _FIRST_LOOKS):
                return Injection()
            cue = replace(cue, context=context, paths=(*cue.paths, *paths), searches=(*cue.searches, *searches))
            given, weighed = self.decide(Match(self._store.catalog, self._shelves.of(cue.project), cue), threshold)
            turn.windows[context.window] = None if given.text else cue
        if given.text:
            self._log(cue.project, context, [*searches, *paths][-1] if log else "", given, started, weighed, "look")
        return given

    def decide(self, match: Match, threshold: float) -> tuple[Injection, list[Weighed]]:
        """What to give, and for the log, what became of each option."""
        cue, options = match.cue, _options(match, self.gate)
        is_asked = not cue.is_mid_turn and len(cue.text) <= _LONGEST_QUESTION and ASKS_ABOUT_THE_PAST.matches(cue.text)
        # Beside a clear winner, something that only just passes is a distraction.
        best = max(options.values(), default=0.0)
        bar = max(threshold, min(best / (best + _ODDS_BEHIND * (1 - best)), _SURE_ANYHOW))
        passed = [*(self._answers(match) if is_asked else ()), *(each for each in options if options[each] >= bar)]
        outcomes = {each.id: UNSURE if sure < threshold else _BEHIND for each, sure in reversed(options.items())}
        given, told = Injection(), list[Pick]()
        if passed and (not cue.is_mid_turn or self._store.glance()):
            choice = Choice(match, self._store.state.shown(cue.context))
            choice.take(passed, 1 if cue.is_mid_turn else _MOST_AT_A_PROMPT)
            given, told = _render(match, choice.picks, MAX_MID_TURN_CHARACTERS if cue.is_mid_turn else MAX_CHARACTERS)
            self._store.state.mark_shown(cue.context, given.ids)
            outcomes |= {each.id: NO_ROOM for each in passed} | dict.fromkeys(given.ids, COVERED) | choice.withheld
            outcomes |= {pick.option.id: INJECTED if pick in told else _UNQUOTABLE for pick in choice.picks}
        if is_asked and not passed:  # An answer that is held back is a record all the same.
            given = Injection(_NO_RECORD)
        logged: dict[str, Weighed] = {}
        for option in (*(pick.option for pick in told), *passed, *options):
            logged.setdefault(option.id, _weighed(match, option, outcomes[option.id], threshold))
        return given, list(logged.values())

    def _answers(self, match: Match) -> list[Option]:
        """A question about the past gets the best that there is, however unsure the gate. Only this may ask LanceDB."""
        shelf, cue = match.shelf, match.cue
        fits = (match.meaning >= _ANSWERS_BY_MEANING) | (match.coverage >= _ANSWERS_BY_WORDS)
        worth = np.where(fits, match.meaning + match.coverage + 0.1 * shelf.is_note, 0)
        rows = [row for row in np.argsort(-worth, kind="stable")[:1].tolist() if worth[row]]
        found = [Option(shelf.rows[row].digest.id, row) for row in rows]
        if shelf.is_full and not any(match.coverage[row] >= _ANSWERS_WELL for row in rows):
            found[:0] = [Option(id, None) for id in self._search_all(cue.text, cue.project)[:1]]
        return found

    def _cue(self, prompt: str, project: Project, context: Context, shelf: Shelf) -> Cue:
        terms, expected = terms_of(prompt), self._expected
        if expected and expected[0] is prompt:
            vector = expected[1].result()
        else:
            vector = self._meaning.of_query(gist(prompt, _known_rarity(shelf, terms))) if len(shelf) else None
        return Cue(prompt, terms, vector, self._meaning.scale, project, context)

    def _begin_turn(self, context: Context, turn: _Turn | None) -> None:
        with self._lock:
            self._turns.pop(name := (context.host, context.session), None)
            if turn:
                self._turns[name] = turn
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


def _options(match: Match, gate: Gate) -> dict[Option, float]:
    """The likeliest few with their confidence, surest first."""
    best = []
    for table in match.tables():
        confidence = gate.confidence(table)
        places = np.argsort(-confidence, kind="stable")[:_OPTIONS_LOGGED].tolist()
        best += [(float(confidence[place]), table, place) for place in places]
    options = {}
    for sure, table, place in sorted(best, key=lambda each: -each[0])[:_OPTIONS_LOGGED]:
        row, evidence = int(table.rows[place]), table.evidence(place)
        is_singled_out = table.kind != EXCHANGE or evidence["words"] >= SINGLED_OUT
        options[
            Option(match.shelf.rows[row].digest.id, row, sure, gate.parts(table.kind, evidence), is_singled_out)
        ] = sure
    return options


def _weighed(match: Match, option: Option, outcome: str, threshold: float) -> Weighed:
    row, sure = option.row, option.confidence
    words, meaning = (0.0, None) if row is None else (float(match.words[row]), float(match.meaning[row]))
    if sure is None:
        return Weighed(option.id, outcome, words, meaning, None)
    return Weighed(option.id, outcome, words, meaning, sure - threshold, round(sure, 3), option.parts)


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
    title = quick_title_of(catalog, exchange.opens_at, muted)
    return exchange_excerpt(exchange, title, pick.sequel, topic, limit, has_changed)


def _known_rarity(shelf: Shelf, terms: list[str]) -> dict[str, float]:
    """Of those terms that the shelf holds."""
    distinct = list(set(terms))
    codes = codes_of(distinct)
    weights = (shelf.words.rarity(codes) * (shelf.words.holding(codes) > 0)).tolist()
    return {term: weight for term, weight in zip(distinct, weights, strict=True) if weight}

"""Recall: what a prompt gets. Search, evidence, gate, choice, excerpts. Usually that leaves nothing."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from plugin_core import envelope
from plugin_core.cards.card import title_of, without_muted
from plugin_core.cards.recap import recap
from plugin_core.envelope import Injection, Line, injection_of
from plugin_core.language.commentary import says_nothing
from plugin_core.projects import Project
from plugin_core.recall.cue import Cue, cue_of
from plugin_core.recall.evidence import Option, options_for
from plugin_core.recall.excerpt import exchange_excerpt, note_excerpt
from plugin_core.recall.gate import Gate
from plugin_core.recall.later_words import goes_on_from
from plugin_core.recall.select import COVERED, NO_ROOM, Choice, Pick, choose
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.search.query import Query
from plugin_core.store import queries, recall_log
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.queries import Filter
from plugin_core.store.recall_log import Weighed
from plugin_core.store.state import Context

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

MAX_CHARACTERS = 2_000
MAX_PROMPT_CHARACTERS = 40_000
_NOTE_CHARACTERS = 700
_EXCHANGE_CHARACTERS = 900
_OPTIONS_LOGGED = 8


def recall(
    engine: "Engine", prompt: str, project: Project, context: Context, gate: Gate, log_prompt: bool
) -> Injection:
    """`prompt` has been through `searchable`."""
    started, state = time.perf_counter(), engine.store.state
    injection, weighed = recap(engine.store.catalog, prompt, project, context, MAX_CHARACTERS), list[Weighed]()
    if not (injection.text or says_nothing(prompt)):
        injection, weighed = decide(engine, *gather(engine, prompt, project, context), gate, state.shown(context))
    if prompt:
        seconds, logged = time.perf_counter() - started, prompt if log_prompt else ""
        recall_log.record(
            state, context, project.personal_name, logged, injection.text, injection.quoted, seconds, weighed
        )
    return injection


def searchable(prompt: str) -> str:
    """Without secrets or our own text. Of a huge paste, both ends: that is where the question and the error are."""
    return redact_and_clip(envelope.strip(prompt), MAX_PROMPT_CHARACTERS)


def gather(engine: "Engine", text: str, project: Project, context: Context) -> tuple[Cue, list[Option]]:
    catalog = engine.store.catalog
    ranked = engine.search(Query(text, Filter(projects=project.scope)))
    cue = cue_of(catalog, text, project, context)
    return cue, options_for(catalog, cue, ranked, queries.note_count(catalog, project.scope))


def decide(
    engine: "Engine", cue: Cue, options: list[Option], gate: Gate, shown: set[str]
) -> tuple[Injection, list[Weighed]]:
    confidence = {option: gate.confidence(option.evidence) for option in options}
    options = sorted(options, key=confidence.__getitem__, reverse=True)
    bar = gate.bar_beside(max(confidence.values(), default=0))
    enough = [option for option in options if confidence[option] >= gate.threshold]
    passed = [each for each in enough if confidence[each] >= bar or goes_on_from(enough[0], each, cue.shelf.words)]
    notes = [option.id for option in options if not option.part]
    choice = choose(engine, cue, passed, notes, shown) if passed else Choice()
    behind = (option for option in enough if option not in passed)
    choice.withheld = {option.id: "far behind the best" for option in behind} | choice.withheld
    injection = _render(engine.store.catalog, cue, choice.picks)
    return injection, _account(options, gate, choice, injection)


def _render(catalog: Catalog, cue: Cue, picks: list[Pick]) -> Injection:
    topic = {term: cue.shelf.words.of(term) for term in cue.words}
    lines = [Line("Newest first:")] if picks[1:] else []
    room = MAX_CHARACTERS - envelope.OVERHEAD - sum(len(line.text) + 2 for line in lines)
    for number, (option, note) in enumerate(picks):
        share = room // (len(picks) - number)
        if note:
            lines.append(note_excerpt(note, option.match, topic, min(share, _NOTE_CHARACTERS)))
        elif option.outline and option.part:
            muted, limit = withheld_ids(catalog, cue.project), min(share, _EXCHANGE_CHARACTERS)
            title = title_of(catalog, option.part.exchange.opens_at, muted)
            for exchange in without_muted([option.part.exchange], muted):
                part = replace(option.part, exchange=exchange)
                lines.append(exchange_excerpt(cue, title, part, topic, limit))
        room -= len(lines[-1].text) + 2
    return injection_of("\n\n".join(line.text for line in lines), lines)


def _account(surest_first: list[Option], gate: Gate, choice: Choice, injection: Injection) -> list[Weighed]:
    """What was injected, then the best of what was not."""
    account = {option.id: weighed(option, gate, "injected") for option, _ in choice.picks}
    for option in (option for option in surest_first[:_OPTIONS_LOGGED] if option.id not in account):
        if option.id in injection.ids:
            outcome = COVERED
        elif gate.confidence(option.evidence) < gate.threshold:
            outcome = "not sure enough"
        else:
            outcome = choice.withheld.get(option.id, NO_ROOM)
        account[option.id] = weighed(option, gate, outcome)
    return list(account.values())


def weighed(option: Option, gate: Gate, outcome: str) -> Weighed:
    """For the log. An option with no evidence came along as the later word on another."""
    score, similarity = (option.match.score, option.match.similarity) if option.match else (0.0, None)
    if not option.evidence:
        return Weighed(option.id, outcome, score, similarity, None)
    confidence = gate.confidence(option.evidence)
    parts = {name: round(part, 2) for name, part in gate.parts(option.evidence).items()}
    return Weighed(option.id, outcome, score, similarity, confidence - gate.threshold, round(confidence, 3), parts)

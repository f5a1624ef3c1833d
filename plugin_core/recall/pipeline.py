"""Recall: what a prompt gets. Search, gate, choose, and fit into the envelope. Usually that leaves nothing."""

import time
from typing import TYPE_CHECKING

from plugin_core import envelope
from plugin_core.envelope import Injection, Line, injection_of
from plugin_core.language.specificity import is_follow_up
from plugin_core.projects import Project
from plugin_core.recall import gate
from plugin_core.recall.excerpt import essence, excerpt
from plugin_core.recall.select import COVERED, Choice, choose
from plugin_core.records import Note
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.search.candidates import Candidate, Terms
from plugin_core.search.query import Query
from plugin_core.store import chunks, recall_log
from plugin_core.store.catalog import Catalog
from plugin_core.store.queries import Filter
from plugin_core.store.recall_log import Weighed
from plugin_core.store.standing import current
from plugin_core.store.state import Context

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

MAX_CHARACTERS = 2_000
MAX_PROMPT_CHARACTERS = 40_000
_NOTE_CHARACTERS = 700
_VERDICTS_LOGGED = 10


def recall(engine: "Engine", prompt: str, project: Project, context: Context, log_prompt: bool) -> Injection:
    """`prompt` has been through `searchable`."""
    started, store = time.perf_counter(), engine.store
    injection, weighed = Injection(), []
    if not is_follow_up(prompt):
        scope = Filter(projects=project.scope)
        ranked = engine.search(Query(prompt, scope))
        verdicts = gate.judge(ranked, chunks.spoken_count(store.catalog, project.names))
        choice = Choice()
        if passed := [verdict.candidate for verdict in verdicts if not verdict.reason]:
            shown = store.state.shown(context)
            choice = choose(engine, passed, ranked.terms, scope, context, shown)
            injection = _render(store.catalog, choice, ranked.terms, shown)
        weighed = _account(verdicts, choice, injection)
    if prompt:
        seconds, logged = time.perf_counter() - started, prompt if log_prompt else ""
        recall_log.record(
            store.state, context, project.personal_name, logged, injection.text, injection.quoted, seconds, weighed
        )
    return injection


def searchable(prompt: str) -> str:
    """Without secrets or our own text. Of a huge paste, both ends: that is where the question and the error are."""
    return redact_and_clip(envelope.strip(prompt), MAX_PROMPT_CHARACTERS)


def _render(catalog: Catalog, choice: Choice, terms: Terms, shown: set[str]) -> Injection:
    room = MAX_CHARACTERS - envelope.OVERHEAD
    lines: list[Line] = []
    for note, match in choice.notes:
        share = room // (len(choice.notes) + len(choice.discussions) - len(lines))
        lines.append(_note_line(note, match, terms, min(share, _NOTE_CHARACTERS)))
        room -= len(lines[-1].text) + 2
    if len(choice.discussions) > 1:
        lines.append(Line("Conversations, newest first:"))
        room -= len(lines[-1].text) + 2
    for number, discussion in enumerate(choice.discussions):
        messages = [turn.message for turn in discussion.said]
        outdated = {message.id for message in messages} - current(catalog, messages)
        lines.append(excerpt(discussion, room // (len(choice.discussions) - number), shown | outdated))
        room -= len(lines[-1].text) + 2
    injection = injection_of("\n\n".join(line.text for line in lines if line.text), lines)
    return injection if injection.ids else Injection()


def _note_line(note: Note, match: Candidate, terms: Terms, limit: int) -> Line:
    room = max(limit - len(envelope.label(note)) - len(note.title) - 3, 80)
    text = note.text if len(note.text) <= room else essence(note.text[match.start : match.stop], terms.rarity, room)
    return Line(envelope.note_line(note, limit, text), (note.id, *note.sources))


def _account(verdicts: list[gate.Verdict], choice: Choice, injection: Injection) -> list[Weighed]:
    """What was injected, then the best of what was not."""
    margins = {verdict.candidate: verdict.margin for verdict in verdicts}
    outcomes = dict.fromkeys([*(m for _, m in choice.notes), *(d.anchor for d in choice.discussions)], "injected")
    for verdict in verdicts[:_VERDICTS_LOGGED]:
        if verdict.candidate.id not in [each.id for each in outcomes]:
            reason = verdict.reason or choice.withheld.get(verdict.candidate.id, "no room")
            outcomes[verdict.candidate] = COVERED if verdict.candidate.id in injection.ids else reason
    return [
        Weighed(each.id, outcome, each.score, each.similarity, margins.get(each)) for each, outcome in outcomes.items()
    ]

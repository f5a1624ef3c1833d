"""Recall: what a prompt gets. Usually nothing; at most three items, and only those that the gate is sure of."""

import time
from typing import TYPE_CHECKING

from plugin_core.catalog import Catalog
from plugin_core.lifecycle import envelope
from plugin_core.lifecycle.excerpt import essence, excerpt
from plugin_core.lifecycle.sections import Injection, Line
from plugin_core.projects import Project
from plugin_core.records import GLOBAL, SPOKEN_ROLES, Item, Note
from plugin_core.search import gate
from plugin_core.search.candidates import Candidate, Terms
from plugin_core.search.query import Filter, Query
from plugin_core.standing import current
from plugin_core.state import Context

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

MAX_CHARACTERS = 2_000
MAX_ITEMS = 3
MAX_PROMPT_CHARACTERS = 20_000
_NOTE_CHARACTERS = 600


def recall(engine: "Engine", prompt: str, project: Project, context: Context) -> Injection:
    prompt = _both_ends(envelope.strip(prompt))
    if not gate.is_worth_a_search(prompt):
        return Injection()
    ranked = engine.search(Query(prompt, Filter(projects=(GLOBAL, *project.names))))
    catalog = engine.store.catalog
    passed = gate.passing(ranked)
    items = {item.id: item for each in passed if (item := catalog.get(each.id))}
    holding = current(catalog, list(items.values()), time.time())
    eligible = [each for each in passed if each.id in holding and not _host_has(items[each.id], context)]

    # What was shown is left out only now, so that asking again does not bring up the next best instead.
    shown = engine.store.state.shown(context)
    chosen = [each for each in _best_few(eligible, items) if each.id not in shown]
    return _render(catalog, chosen, items, ranked.terms, shown)


def _both_ends(prompt: str) -> str:
    half = MAX_PROMPT_CHARACTERS // 2
    return prompt if len(prompt) <= MAX_PROMPT_CHARACTERS else f"{prompt[:half]}\n{prompt[-half:]}"


def _host_has(item: Item, context: Context) -> bool:
    """It was said in this very context, or the host's own memory holds it."""
    if isinstance(item, Note) and (item.is_built_into(context.host) or not item.sources):
        return item.is_built_into(context.host)
    if not isinstance(item, Note) and item.role not in SPOKEN_ROLES:
        return True
    return (item.host, item.session) == (context.host, context.session) and item.time >= context.since - 1


def _best_few(passed: list[Candidate], items: dict[str, Item]) -> list[Candidate]:
    """One for each note or conversation. Notes come first, then the latest word before those that it may amend."""
    notes = [item for each in passed if isinstance(item := items[each.id], Note)]
    made_into_notes = {source for note in notes for source in note.sources}
    covered = {each.session for each in passed if each.id in made_into_notes}
    best: dict[object, Candidate] = {}
    texts = set()
    for each in passed:
        if (each.is_note or each.session not in covered) and items[each.id].text not in texts:
            best.setdefault(each.session or each.id, each)
            texts.add(items[each.id].text)
    few = sorted(best.values(), key=lambda each: not each.is_note)[:MAX_ITEMS]
    conversations = sorted((each for each in few if not each.is_note), key=lambda each: (-each.time, -each.key))
    return [each for each in few if each.is_note] + conversations


def _render(
    catalog: Catalog, chosen: list[Candidate], items: dict[str, Item], terms: Terms, shown: set[str]
) -> Injection:
    lines: list[Line] = []
    room = MAX_CHARACTERS - envelope.OVERHEAD
    for number, each in enumerate(chosen):
        left = len(chosen) - number
        limit = int(room * 1.2 / left) if left > 1 else room
        if isinstance(item := items[each.id], Note):
            line = _note_line(item, each, terms, min(limit, _NOTE_CHARACTERS * (2 if left == 1 else 1)))
        else:
            line = excerpt(catalog, each, terms, limit, shown)
        if line.text:
            lines.append(line)
            room -= len(line.text) + 2
    body = "\n\n".join(line.text for line in lines)
    return Injection(envelope.wrap(body), tuple(id for line in lines for id in line.ids))


def _note_line(note: Note, match: Candidate, terms: Terms, limit: int) -> Line:
    room = limit - len(envelope.label(note)) - len(note.title) - 3
    text = (
        note.text
        if len(note.text) <= room
        else essence(note.text[match.start : match.stop], terms.rarity, max(room, 80))
    )
    return Line(envelope.note_line(note, limit, text), (note.id, *note.sources))

"""Recall: what a prompt gets. Usually nothing; at most three items, and only those that the gate is sure of."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from plugin_core.catalog import Catalog
from plugin_core.lifecycle import envelope
from plugin_core.lifecycle.discussion import Discussion, discussion_at
from plugin_core.lifecycle.excerpt import essence, excerpt
from plugin_core.lifecycle.sections import Injection, Line
from plugin_core.projects import Project
from plugin_core.records import GLOBAL, Item, Note
from plugin_core.search import gate
from plugin_core.search.candidates import Candidate, Terms
from plugin_core.search.query import Filter, Query
from plugin_core.standing import standings
from plugin_core.state import Context

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

MAX_CHARACTERS = 2_000
MAX_ITEMS = 3
MAX_PROMPT_CHARACTERS = 20_000
_NOTE_CHARACTERS = 700
_SEQUELS_TRIED = 2


@dataclass
class _Choice:
    notes: list[tuple[Note, Candidate]] = field(default_factory=list)
    conversations: list[Candidate] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)
    """Why an id that passed the gate was left out all the same."""


def recall(engine: "Engine", prompt: str, project: Project, context: Context) -> Injection:
    prompt = _both_ends(envelope.strip(prompt))
    if not gate.is_worth_a_search(prompt):
        return Injection()
    catalog, scope = engine.store.catalog, Filter(projects=(GLOBAL, *project.names))
    ranked = engine.search(Query(prompt, scope))
    verdicts = gate.judge(ranked, catalog.history_size(project.names))
    passed = [each.candidate for each in verdicts if not each.reason]
    if not passed:
        return Injection()

    shown = engine.store.state.shown(context)
    choice = _choose(catalog, passed, context, shown)
    discussions = [discussion_at(catalog, each, ranked.terms.rarity) for each in choice.conversations]
    if discussions and (sequel := _sequel(engine, discussions, scope, context, shown)):
        discussions.insert(0, sequel)
    # The latest word comes before those that it may amend.
    discussions = sorted(discussions[: MAX_ITEMS - len(choice.notes)], key=lambda each: _age(each.anchor), reverse=True)
    return _render(catalog, choice.notes, discussions, ranked.terms, shown)


def _both_ends(prompt: str) -> str:
    half = MAX_PROMPT_CHARACTERS // 2
    return prompt if len(prompt) <= MAX_PROMPT_CHARACTERS else f"{prompt[:half]}\n{prompt[-half:]}"


def _choose(catalog: Catalog, passed: list[Candidate], context: Context, shown: set[str]) -> _Choice:
    """The best few, one for each note or conversation. Notes go first: they are what someone chose to keep."""
    items = {item.id: item for item in catalog.with_ids(each.id for each in passed)}
    standing = standings(catalog, list(items.values()), time.time())
    noted = {source for item in items.values() if isinstance(item, Note) for source in item.sources}
    choice, taken = _Choice(), set[object]()
    for each in sorted((each for each in passed if each.id in items), key=lambda each: not each.is_note):
        item = items[each.id]
        if standing[item.id].status != "current":
            choice.withheld[item.id] = standing[item.id].status
        elif _host_has(item, context):
            choice.withheld[item.id] = "the agent has it already"
        elif item.text in taken or (each.session or item.id) in taken or _is_beside(each, noted, passed):
            choice.withheld.setdefault(item.id, "another item says the same")
        elif len(taken) >= 2 * MAX_ITEMS:
            choice.withheld[item.id] = "no room"
        else:
            # One that was shown keeps its place, so that asking again does not bring up the next best instead.
            taken |= {item.text, each.session or item.id}
            if item.id in shown:
                choice.withheld[item.id] = "shown before"
            elif isinstance(item, Note):
                choice.notes.append((item, each))
            else:
                choice.conversations.append(each)
    return choice


def _host_has(item: Item, context: Context) -> bool:
    """It was said in this very context, or the host's own memory holds it."""
    if isinstance(item, Note) and (item.imported_from or not item.sources):
        return item.is_built_into(context.host)
    return (item.host, item.session) == (context.host, context.session) and item.time >= context.since


def _is_beside(candidate: Candidate, noted: set[str], passed: list[Candidate]) -> bool:
    """It is the message that a note was made from, or the "Noted" that followed."""
    places = [each.place for each in passed if each.id in noted and each.place]
    return any(candidate.place and 0 <= candidate.place - place <= 1 for place in places)


def _sequel(
    engine: "Engine", chosen: list[Discussion], scope: Filter, context: Context, shown: set[str]
) -> Discussion | None:
    """A later discussion of the best one's subject. An amendment speaks of the change, so a prompt may not match it."""
    best, catalog = chosen[0], engine.store.catalog
    tried = {each.anchor.session for each in chosen}
    for each in engine.holding(best.vocabulary(), Filter(scope.projects, since=best.anchor.time)):
        if len(tried) - len(chosen) >= _SEQUELS_TRIED:
            break
        if each.place and each.session not in tried and _age(each) > _age(best.anchor) and each.id not in shown:
            tried.add(each.session)
            later = discussion_at(catalog, each, {})
            if later.takes_up(best) and not any(_host_has(said.message, context) for said in later.said):
                return later
    return None


def _age(candidate: Candidate) -> tuple[float, int]:
    return candidate.time, candidate.key


def _render(
    catalog: Catalog, notes: list[tuple[Note, Candidate]], discussions: list[Discussion], terms: Terms, shown: set[str]
) -> Injection:
    room = MAX_CHARACTERS - envelope.OVERHEAD
    lines = []
    for note, match in notes:
        lines.append(
            _note_line(note, match, terms, min(room // (len(notes) + len(discussions) - len(lines)), _NOTE_CHARACTERS))
        )
        room -= len(lines[-1].text) + 2
    if len(discussions) > 1:
        lines.append(Line("Conversations, newest first:"))
        room -= len(lines[-1].text) + 2
    for number, discussion in enumerate(discussions):
        replaced = catalog.successors(each.message.id for each in discussion.said)
        lines.append(excerpt(discussion, room // (len(discussions) - number), shown | set(replaced)))
        room -= len(lines[-1].text) + 2
    ids = tuple(id for line in lines for id in line.ids)
    return Injection(envelope.wrap("\n\n".join(line.text for line in lines if line.text)), ids) if ids else Injection()


def _note_line(note: Note, match: Candidate, terms: Terms, limit: int) -> Line:
    room = max(limit - len(envelope.label(note)) - len(note.title) - 3, 80)
    text = note.text if len(note.text) <= room else essence(note.text[match.start : match.stop], terms.rarity, room)
    return Line(envelope.note_line(note, limit, text), (note.id, *note.sources))

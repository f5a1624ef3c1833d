"""Of what passed the gate, the few items that a prompt gets."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from plugin_core.recall.discussion import Discussion, discussion_at
from plugin_core.records import Item, Note
from plugin_core.search.candidates import Candidate, Terms
from plugin_core.store.catalog import Catalog
from plugin_core.store.queries import Filter
from plugin_core.store.standing import current, prompts_answered, standings, successors_of
from plugin_core.store.state import Context

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine

MAX_ITEMS = 3
COVERED = "another item covers it"
_SEQUELS_TRIED = 2


@dataclass
class Choice:
    notes: list[tuple[Note, Candidate]] = field(default_factory=list)
    discussions: list[Discussion] = field(default_factory=list)
    """Newest first: the latest word comes before those that it may amend."""
    withheld: dict[str, str] = field(default_factory=dict)
    """Why an id was left out all the same."""


def choose(
    engine: "Engine", passed: list[Candidate], terms: Terms, scope: Filter, context: Context, shown: set[str]
) -> Choice:
    """One item for each note or conversation. Notes go first: they are what someone chose to keep."""
    catalog = engine.store.catalog
    choice = Choice()
    anchors: list[Candidate] = []
    subjects: set[object] = set()
    texts: set[str] = set()
    for each, item in _eligible(catalog, passed, scope, context, shown, choice.withheld):
        if (each.session or item.id) in subjects or item.text in texts:
            choice.withheld.setdefault(item.id, COVERED)
        elif len(subjects) >= MAX_ITEMS:
            choice.withheld[item.id] = "no room"
        else:
            # One that was shown keeps its place, so that asking again does not bring up the next best instead.
            subjects.add(each.session or item.id)
            texts.add(item.text)
            if item.id in shown:
                choice.withheld[item.id] = "shown before in this context"
            elif isinstance(item, Note):
                choice.notes.append((item, each))
            else:
                anchors.append(each)

    discussions = [discussion_at(catalog, anchor, terms.rarity) for anchor in anchors]
    if discussions and (sequel := _sequel(engine, discussions, scope, context, shown)):
        discussions.insert(0, sequel)
    kept = discussions[: MAX_ITEMS - len(choice.notes)]
    choice.discussions = sorted(kept, key=lambda each: _age(each.anchor), reverse=True)
    return choice


def _eligible(
    catalog: Catalog,
    passed: list[Candidate],
    scope: Filter,
    context: Context,
    shown: set[str],
    withheld: dict[str, str],
) -> list[tuple[Candidate, Item]]:
    """What still holds and is news to the agent. What was superseded gives way to its correction."""
    items = {item.id: item for item in catalog.with_ids(candidate.id for candidate in passed)}
    standing = standings(catalog, list(items.values()))
    noted = {source for item in items.values() if isinstance(item, Note) for source in item.sources}
    known = noted | shown
    noted |= {reply for reply, request in prompts_answered(catalog, list(items)).items() if request in known}
    found: list[tuple[Candidate, Item]] = []
    for each in (candidate for candidate in passed if candidate.id in items):
        item, status = items[each.id], standing[each.id].status
        if status != "current":
            withheld[item.id] = status
            correction = _latest_correction(catalog, item.id)
            if correction and correction.project in scope.projects and not _host_has(correction, context):
                found.append((each.standing_in_for(correction), correction))
        elif isinstance(item, Note) and not item.is_injectable:
            withheld[item.id] = item.dormancy
        elif _host_has(item, context):
            withheld[item.id] = "the agent has it already"
        elif item.id in noted:
            withheld[item.id] = "a note was made from it"
        else:
            found.append((each, item))
    return sorted(found, key=lambda pair: not isinstance(pair[1], Note))


def _latest_correction(catalog: Catalog, id: str) -> Note | None:
    latest = successors_of(catalog, id)[-1:]
    return latest[0] if current(catalog, latest) and latest[0].is_injectable else None


def _host_has(item: Item, context: Context) -> bool:
    """It was said in this very context, or the host's own memory holds it."""
    if isinstance(item, Note) and (item.imported_from or not item.sources):
        return item.is_built_into(context.host)
    return (item.host, item.session) == (context.host, context.session) and item.time >= context.since


def _sequel(
    engine: "Engine", chosen: list[Discussion], scope: Filter, context: Context, shown: set[str]
) -> Discussion | None:
    """A later discussion of the best one's subject. An amendment speaks of the change, so a prompt may not match it."""
    best = chosen[0]
    tried = {installer.anchor.session for installer in chosen}
    for each in engine.holding(best.vocabulary(), Filter(scope.projects, since=best.anchor.time)):
        if len(tried) - len(chosen) >= _SEQUELS_TRIED:
            break
        if each.place and each.session not in tried and _age(each) > _age(best.anchor) and each.id not in shown:
            tried.add(each.session)
            later = discussion_at(engine.store.catalog, each, {})
            if later.takes_up(best) and not any(_host_has(said.message, context) for said in later.said):
                return later
    return None


def _age(candidate: Candidate) -> tuple[float, int]:
    return candidate.time, candidate.key

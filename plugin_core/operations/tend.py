"""What in a project's notes needs looking at. No language model is involved: an agent or a person decides."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Generic, TypedDict, TypeVar

from plugin_core.calls.arguments import DEFAULT_LIMIT, Limit, ProjectName
from plugin_core.calls.call import Call
from plugin_core.calls.results import Link, Page, as_link, paging, summary_of
from plugin_core.language.phrases import AMENDMENT, NEGATION
from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.operations.browse import Session, sessions
from plugin_core.records import KINDS, Note
from plugin_core.store import chunks, queries
from plugin_core.store.links import broken_links
from plugin_core.store.standing import corrected_edges, current
from plugin_core.util.times import iso, now
from plugin_core.vault.dormancy import TEMPLATE
from plugin_core.vault.notes import is_named_by_us
from plugin_core.vault.properties import TYPE_FIELDS, types_of

_SAME_SUBJECT, _RELATED = 0.75, 0.5
_STALE_DAYS = 30
_NEEDS_SUMMARY = 300
_USUAL_SHARE = 2 / 3
_MOST_NOTES = 2_000
_MOST_WITHOUT_VECTORS = 300


T = TypeVar("T")


class Group(Page, Generic[T]):
    items: list[T]


class Brief(TypedDict):
    id: str
    kind: str
    time: str
    summary: str


class Pair(TypedDict):
    notes: list[Brief]
    similarity: float


class Lacking(Brief):
    type: str
    missing: list[str]


class Untidy(TypedDict):
    duplicates: Group[Pair]
    contradictions: Group[Pair]
    unlinked: Group[Pair]
    stale_tasks: Group[Brief]
    without_summary: Group[Brief]
    missing_fields: Group[Lacking]
    broken_links: Group[Link]
    sessions_this_week: Group[Session]


def tend(call: Call, project: ProjectName = None, limit: Limit = DEFAULT_LIMIT) -> Untidy:
    call.catch_up()
    call.runtime.changed()
    call.runtime.engine().await_note_vectors(30.0)
    kinds = sorted({*KINDS} - {"document", "thread"})
    everything = queries.newest_notes(call.catalog, call.project(project).scope, kinds, _MOST_NOTES)
    holding = current(call.catalog, [note for note in everything if note.dormancy != TEMPLATE])
    notes = [note for note in everything if note.id in holding and note.is_injectable]
    linked = {frozenset((edge.source, edge.target)) for edge in corrected_edges(call.catalog, holding, call.sees)}

    found: dict[str, list[Pair]] = {"duplicates": [], "contradictions": [], "unlinked": []}
    for closeness, newer, older in sorted(_close_pairs(call, notes), key=lambda pair: -pair[0]):
        if frozenset((newer.id, older.id)) not in linked:
            pair: Pair = {"notes": [_brief(newer), _brief(older)], "similarity": round(closeness, 2)}
            same_subject = "contradictions" if _may_disagree(newer, older) else "duplicates"
            group = same_subject if closeness >= _SAME_SUBJECT else "unlinked"
            found["contradictions" if _amends(newer, older) else group].append(pair)
    stale = now() - _STALE_DAYS * 86_400
    week = sessions(call, limit=limit, project=project, since="past week")

    def first(items: list[T]) -> Group[T]:
        return {"items": items[:limit], **paging(len(items), limit, 0)}

    return {
        "duplicates": first(found["duplicates"]),
        "contradictions": first(found["contradictions"]),
        "unlinked": first(found["unlinked"]),
        "stale_tasks": first([_brief(note) for note in notes if note.kind == "task" and note.time < stale]),
        "without_summary": first(
            [_brief(note) for note in notes if not note.summary and len(note.text) > _NEEDS_SUMMARY]
        ),
        "missing_fields": first(list(_missing_fields(call, [note for note in everything if note.id in holding]))),
        "broken_links": first([as_link(edge) for edge in broken_links(call.catalog, holding)]),
        "sessions_this_week": {"items": week["sessions"], **paging(week["total_count"], limit, 0)},
    }


def _missing_fields(call: Call, notes: list[Note]) -> Iterator[Lacking]:
    """A field is expected if two in three of a type have it. Notes that we wrote have no such fields to lack."""
    by_type = defaultdict(list)
    for note in notes:
        if note.properties or not is_named_by_us(call.catalog.file_of(note.id) or ""):
            for name in types_of(note.properties) or {note.kind} - {"fact"}:
                by_type[name].append(note)
    for name, alike in by_type.items():
        counts = Counter(field for note in alike for field, _ in note.properties if field not in TYPE_FIELDS)
        usual = {field for field, count in counts.items() if count >= max(2, _USUAL_SHARE * len(alike))}
        for note in alike:
            if missing := sorted(usual - dict(note.properties).keys()):
                yield {**_brief(note), "summary": note.title or summary_of(note), "type": name, "missing": missing}


def _close_pairs(call: Call, notes: list[Note]) -> Iterator[tuple[float, Note, Note]]:
    """Each pair keeps the order of `notes`, newest first. Their times cannot tell it within one second."""
    import numpy as np  # Here, since the command line and the MCP server import every operation.

    meaning = call.runtime.meaning()
    keys = {id: key for key, id, *_ in chunks.candidates(call.catalog, "id", [note.id for note in notes])}
    vectors = meaning.of_chunks(keys.values())
    if embedded := [note for note in notes if keys.get(note.id) in vectors]:
        matrix = np.array([vectors[keys[note.id]] for note in embedded], np.float32)
        cosines = meaning.scale.slope * (matrix @ matrix.T) + meaning.scale.offset
        for row, column in np.argwhere(np.triu(cosines >= _RELATED, 1))[: 10 * _MOST_NOTES]:
            yield float(cosines[row, column]), embedded[row], embedded[column]
        return
    terms = {note: set(terms_of(note.text)) for note in notes[:_MOST_WITHOUT_VECTORS]}
    for one, other in combinations(terms, 2):
        if (overlap := 2 * len(terms[one] & terms[other]) / (len(terms[one]) + len(terms[other]) or 1)) >= _RELATED:
            yield overlap, one, other


def _may_disagree(one: Note, other: Note) -> bool:
    """One denies what the other says, or they are the same but for a number or a word or two."""
    ours, theirs = set(terms_of(one.text)), set(terms_of(other.text))
    only_ours, only_theirs = ours - theirs, theirs - ours
    numbers = all(any(term[0].isdigit() for term in side) for side in (only_ours, only_theirs))
    swapped = len(only_ours) == len(only_theirs) == 1
    return numbers or swapped or bool(NEGATION.matches(one.text)) != bool(NEGATION.matches(other.text))


def _amends(newer: Note, older: Note) -> bool:
    """The newer alone tells of a change, and names something that the older does."""
    shared = set(terms_of(older.text)).intersection(terms_of(newer.text))
    is_change = AMENDMENT.matches(newer.text) and not AMENDMENT.matches(older.text)
    return bool(is_change) and any(weight_of(term) == 1 for term in shared)


def _brief(note: Note) -> Brief:
    return {"id": note.id, "kind": note.kind, "time": iso(note.time), "summary": summary_of(note)}

"""What in a project's notes needs looking at. No language model is involved: an agent or a person decides."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations

import numpy as np

from plugin_core.language.phrases import NEGATION
from plugin_core.language.terms import terms_of
from plugin_core.operations.browse import sessions
from plugin_core.operations.call import Call, Data
from plugin_core.operations.results import DEFAULT_LIMIT, check_page, paging, summary_of
from plugin_core.records import Note
from plugin_core.store.catalog import IN_LIST
from plugin_core.store.links import broken_links, edges_of
from plugin_core.store.standing import current
from plugin_core.util.times import iso

_SAME_SUBJECT, _RELATED = 0.75, 0.5
_STALE_DAYS = 30
_NEEDS_SUMMARY = 300
_MOST_NOTES = 2_000
_MOST_WITHOUT_VECTORS = 300


def tend(call: Call, project: str | None = None, limit: int = DEFAULT_LIMIT) -> Data:
    check_page(limit, 0)
    call.catch_up()
    call.memory.changed()
    call.memory.engine().await_note_vectors(30.0)
    condition = f"project {IN_LIST} AND kind NOT IN ('document', 'thread') ORDER BY time DESC LIMIT {_MOST_NOTES}"
    everything = call.catalog.notes(condition, json.dumps(call.project(project).scope))
    holding = current(call.catalog, everything)
    notes = [note for note in everything if note.id in holding]
    linked = {frozenset((edge.source, edge.target)) for edge in edges_of(call.catalog, holding)}

    found: dict[str, list[Data]] = {"duplicates": [], "contradictions": [], "unlinked": []}
    for closeness, one, other in sorted(_close_pairs(call, notes), key=lambda pair: -pair[0]):
        if frozenset((one.id, other.id)) not in linked:
            pair = {"notes": [_brief(one), _brief(other)], "similarity": round(closeness, 2)}
            same_subject = "contradictions" if _may_disagree(one, other) else "duplicates"
            found[same_subject if closeness >= _SAME_SUBJECT else "unlinked"].append(pair)
    stale = time.time() - _STALE_DAYS * 86_400
    found["stale_tasks"] = [_brief(note) for note in notes if note.kind == "task" and note.time < stale]
    found["without_summary"] = [_brief(note) for note in notes if not note.summary and len(note.text) > _NEEDS_SUMMARY]
    found["broken_links"] = [asdict(edge) for edge in broken_links(call.catalog, holding)]
    week = sessions(call, limit=limit, project=project, since="past week")
    groups = {name: {"items": items[:limit], **paging(len(items), limit, 0)} for name, items in found.items()}
    return groups | {"sessions_this_week": {"items": week.pop("sessions"), **week}}


def _close_pairs(call: Call, notes: list[Note]) -> Iterator[tuple[float, Note, Note]]:
    engine = call.memory.engine()
    sql = f"SELECT id, chunks.key FROM chunks JOIN items ON items.key = item WHERE start = 0 AND id {IN_LIST}"
    keys, vectors = (
        dict(call.catalog.db.rows(sql, json.dumps([note.id for note in notes]))),
        engine.index.note_vectors(),
    )
    if embedded := [note for note in notes if keys.get(note.id) in vectors]:
        matrix = np.array([vectors[keys[note.id]] for note in embedded], np.float32)
        cosines = engine.scale.slope * (matrix @ matrix.T) + engine.scale.offset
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


def _brief(note: Note) -> Data:
    return {"id": note.id, "kind": note.kind, "time": iso(note.time), "summary": summary_of(note)}

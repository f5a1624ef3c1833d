"""Whether a memory still holds."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from plugin_core.language.echoes import rest_of_prompt, rest_of_reply
from plugin_core.records import (
    RULE,
    Item,
    Message,
    Note,
    Status,
    derived_id,
    is_note_id,
    restored_mark,
    undone_mark,
)
from plugin_core.store.catalog import IN_LIST, IN_ORDER, Catalog
from plugin_core.store.links import Edge, edges_from, edges_of, edges_to
from plugin_core.store.muted import is_corrected
from plugin_core.util.text import one_line
from plugin_core.util.times import now

PROVENANCE = ("source", "supersedes", "superseded_by")
"""The relations that say where a note came from and what became of it."""

_FRAMING_CHARACTERS = 60  # Such as "ok, and from now on please".
_PROMPTS_ANSWERED = f"""
SELECT reply.id, prompt.id FROM items reply JOIN chunks ON chunks.item = reply.key AND chunks.start = 0
JOIN chunks before ON before.place = chunks.place - 1 JOIN items prompt ON prompt.key = before.item
WHERE reply.id {IN_LIST} AND reply.role = 'assistant' AND prompt.role = 'user'
  AND EXISTS (SELECT 1 FROM links WHERE target = prompt.id AND relation = 'source')
"""


@dataclass(frozen=True)
class Standing:
    status: Status = "current"
    superseded_by: str = ""


def standings(catalog: Catalog, items: Sequence[Item], as_of: float | None = None) -> dict[str, Standing]:
    """How each item stands now, or stood then. A message shares the fate of the note that was made from it."""
    # So does the "Noted: …" that answered that message.
    prompts = prompts_answered(catalog, [item.id for item in items])
    said = [*(item.id for item in items if isinstance(item, Message)), *prompts.values()]
    made_from = _notes_made_from(catalog, said, lambda note, source: _shares_the_fate_of(catalog, note, source))
    notes = {note.id: note for made in made_from.values() for note in made}
    ids = [*(item.id for item in items), *notes]
    successors = {edge.target: edge.source for edge in edges_to(catalog, ids, "supersedes")}
    successors |= {edge.source: edge.target for edge in edges_from(catalog, ids, "superseded_by")}

    undone = _undone(catalog, [*items, *notes.values()])

    def own(item: Item) -> Standing:
        if item.id in undone:
            return Standing("undone")
        # A person may name something outside the vault. One of our own ids that leads nowhere was deleted.
        named = item.superseded_by if isinstance(item, Note) and not is_note_id(item.superseded_by) else ""
        successor = successors.get(item.id) or named
        if successor and _has_begun(catalog.get(successor), as_of):
            return Standing("superseded", successor)
        if not _has_begun(item, as_of):
            return Standing("not yet valid")
        ended = isinstance(item, Note) and item.valid_until is not None and item.valid_until <= (as_of or now())
        return Standing("expired") if ended else Standing()

    def standing(item: Item) -> Standing:
        shared = [own(note) for note in made_from.get(item.id) or made_from.get(prompts.get(item.id, ""), [])]
        if shared and all(each.status in ("superseded", "expired") for each in shared):
            return shared[-1]
        return own(item)

    return {item.id: standing(item) for item in items}


def notes_standing_for(catalog: Catalog, message_ids: Iterable[str]) -> dict[str, list[Note]]:
    """For each of these messages that says no more than some notes which were made from it, those notes."""
    return _notes_made_from(catalog, message_ids, stands_for)


def _shares_the_fate_of(catalog: Catalog, note: Note, source: Item) -> bool:
    """Unless a correction has named the sentences that it retires."""
    return (is_copy_of(note, source) or stands_for(note, source)) and not is_corrected(catalog, source)


def _notes_made_from(
    catalog: Catalog, message_ids: Iterable[str], counts: Callable[[Note, Item], bool]
) -> dict[str, list[Note]]:
    """A duplicate that was merged into another rule has handed its messages on."""
    found: dict[str, list[Note]] = {}
    if edges := edges_to(catalog, message_ids, "source"):
        ends = {item.id: item for item in catalog.with_ids(id for edge in edges for id in (edge.source, edge.target))}
        for edge in edges:
            note, source = ends.get(edge.source), ends.get(edge.target)
            if (
                isinstance(note, Note)
                and source
                and counts(note, source)
                and Edge(note.superseded_by, "source", source.id) not in edges
            ):
                found.setdefault(source.id, []).append(note)
    return found


def successors_of(catalog: Catalog, id: str) -> list[Note]:
    """The note that superseded this item, the one that superseded that, and so on."""
    chain: dict[str, Note] = {}
    item = catalog.get(id)
    while item and isinstance(item := catalog.get(standings(catalog, [item])[item.id].superseded_by), Note):
        if item.id in (id, *chain):
            break
        chain[item.id] = item
    return list(chain.values())


def corrections_of(
    catalog: Catalog, items: Sequence[Item], as_of: float | None = None, sees: Callable[[str], bool] = lambda _: True
) -> dict[str, Note]:
    """For each of these that is superseded, or was then, the last note in its chain of corrections.

    A chain ends before a note in a project that `sees` rules out.
    """
    notes: dict[str, Note] = {}
    successor: dict[str, str] = {}
    waiting = items
    while waiting:
        successor |= {id: standing.superseded_by for id, standing in standings(catalog, waiting, as_of).items()}
        named = catalog.with_ids({successor[item.id] for item in waiting} - notes.keys())
        notes |= {note.id: note for note in named if isinstance(note, Note) and sees(note.project)}
        waiting = [note for id, note in notes.items() if id not in successor]
    found = {}
    for item in items:
        chain = [item.id]
        while (id := successor[chain[-1]]) in notes and id not in chain:
            chain.append(id)
            found[item.id] = notes[id]
    return found


def corrected_edges(catalog: Catalog, ids: Iterable[str], sees: Callable[[str], bool]) -> list[Edge]:
    """Like `edges_of`, but a link to a superseded note leads to its correction."""
    wanted = set(ids)
    edges, reached, waiting = [], set(wanted), wanted
    while waiting:  # The links to all earlier versions count too.
        edges += (found := edges_of(catalog, waiting))
        earlier = {edge.target for edge in found if edge.relation == "supersedes" and edge.source in waiting}
        earlier |= {edge.source for edge in found if edge.relation == "superseded_by" and edge.target in waiting}
        reached |= (waiting := earlier - reached)
    targets = catalog.with_ids({edge.target for edge in edges if edge.relation not in PROVENANCE})
    corrections = corrections_of(catalog, [each for each in targets if isinstance(each, Note)], sees=sees)

    def corrected(edge: Edge) -> Edge:
        note = None if edge.relation in PROVENANCE else corrections.get(edge.target)
        return replace(edge, target=note.id) if note and note.id != edge.source else edge

    return [edge for edge in dict.fromkeys(map(corrected, edges)) if not wanted.isdisjoint((edge.source, edge.target))]


def prompts_answered(catalog: Catalog, ids: Sequence[str]) -> dict[str, str]:
    """For each of these that does no more than acknowledge a request to remember something, that request."""
    cited = dict(catalog.db.rows(_PROMPTS_ANSWERED, json.dumps(ids)))
    requests = notes_standing_for(catalog, cited.values()) if cited else {}
    answers = {reply: prompt for reply, prompt in cited.items() if prompt in requests}
    texts = {item.id: item.text for item in catalog.with_ids([*answers, *answers.values()])} if answers else {}
    return {
        reply: prompt
        for reply, prompt in answers.items()
        if not rest_of_reply(texts[reply], texts[prompt], requests[prompt][0].text)
    }


def current(catalog: Catalog, items: Sequence[Item]) -> set[str]:
    return {id for id, standing in standings(catalog, items).items() if standing.status == "current"}


def _undone(catalog: Catalog, items: Sequence[Item]) -> set[str]:
    """The messages that the person took back, and the notes that those asked for."""
    sessions = json.dumps(list({(item.host, item.session) for item in items if item.session}))
    keys = """SELECT sessions.key FROM json_each(?) CROSS JOIN sessions
              ON host = json_extract(value, '$[0]') AND session = json_extract(value, '$[1]')"""
    undoings = catalog.messages(f"session_key IN ({keys}) AND role = 'undone'", sessions)
    marks = {(undoing.session, mark) for undoing in undoings for mark in undoing.text.split()}

    def is_undone(item: Item) -> bool:
        if isinstance(item, Note):
            sources = catalog.with_ids(item.sources if item.kind == RULE else item.sources[:1])
            return bool(sources) and all(isinstance(source, Message) and is_undone(source) for source in sources)
        # A reply that came with a hook, ahead of its row, has no id of the host's. It goes with its prompt.
        prompt = f"""session_key = (SELECT session_key FROM items WHERE id = ?1) AND role = 'user'
                     AND {IN_ORDER} <= (SELECT {IN_ORDER} FROM items WHERE id = ?1) ORDER BY {IN_ORDER} DESC LIMIT 1"""
        named = [item] if item.message_id or item.role == "undone" else catalog.messages(prompt, item.id)
        return any(
            (each.session, undone_mark(each.message_id)) in marks
            and (each.session, restored_mark(each.message_id)) not in marks
            for each in named
        )

    return {item.id for item in items if marks and is_undone(item)}


def _has_begun(item: Item | None, as_of: float | None) -> bool:
    """Whatever exists has begun by now, even if a clock that ran fast dated it."""
    if isinstance(item, Note) and item.valid_from is not None:
        return item.valid_from <= (as_of or now())
    return item is None or as_of is None or item.time <= as_of


def is_copy_of(note: Note, source: Item) -> bool:
    """A note that was made on request says what its sources do, and they are forgotten together.

    Its id is derived from the request's. Any other note's sources are only its evidence.
    """
    was_requested = any(note.id == derived_id("n", first) for first in note.sources[:1])
    is_prompt = isinstance(source, Message) and source.role == "user"
    return was_requested and (source.id == note.sources[0] or not is_prompt)


def stands_for(note: Note, source: Item) -> bool:
    """Whether the source has nothing else to say. A rule may have been one sentence of a long request."""
    if is_copy_of(note, source):
        return source.id != note.sources[0] or not rest_of_prompt(source.text, note.text)
    if note.kind != RULE:
        return False
    is_short = len(source.text) <= len(note.quote or note.text) + _FRAMING_CHARACTERS
    return is_short and note.quote in one_line(source.text)

"""Which `preference` notes are rules, which only wait to become one, and what their sources mean."""

import json
from collections.abc import Sequence

from plugin_core.language.stance import stance_of
from plugin_core.records import Item, Message, Note, derived_id
from plugin_core.store import queries
from plugin_core.store.catalog import IN_LIST, Catalog

KIND = "preference"
UNTIL_ACCEPTED = 32_472_144_000.0
"""A proposal's `valid_from`, the year 2999. So no release that reads the vault gives it to an agent."""
DISTILLED = "distilled"
"""The tag of a note that a language model wrote and the person has not accepted."""

_MOST_PREFERENCES = 500
_FRAMING_CHARACTERS = 60  # Such as "ok, and from now on please".


def preferences(catalog: Catalog, projects: Sequence[str]) -> list[Note]:
    """Newest first, whether or not they still hold. Copies of a host's own memory are that host's to change."""
    notes = queries.newest_notes(catalog, projects, [KIND], _MOST_PREFERENCES)
    return [note for note in notes if not note.imported_from]


def is_proposal(note: Note) -> bool:
    return note.kind == KIND and note.valid_from == UNTIL_ACCEPTED


def rules_among(catalog: Catalog, notes: Sequence[Note]) -> list[Note]:
    """Those that the person typed, wrote or accepted. What an agent saved by itself is only evidence."""
    sources = json.dumps([source for note in notes for source in note.sources])
    not_typed = set(catalog.db.column(f"SELECT id FROM items WHERE id {IN_LIST} AND role != 'user'", sources))
    return [
        note
        for note in notes
        if note.kind == KIND
        and not (note.imported_from or is_proposal(note) or DISTILLED in note.tags)
        and (not_typed.isdisjoint(note.sources) if note.sources else not note.host)
    ]


def last_said(catalog: Catalog, note: Note) -> float:
    latest = catalog.db.value(f"SELECT max(time) FROM items WHERE id {IN_LIST}", json.dumps(note.sources))
    return max(note.time, float(latest or 0))


def is_copy_of(note: Note, source: Item) -> bool:
    """A rule's sources are only its evidence. Any other note says what they do, and they are forgotten together.

    So does a preference that release 0.1 made on request, which it gave an id derived from that request's.
    """
    if note.kind != KIND:
        return True
    was_requested = any(note.id == derived_id("n", first) for first in note.sources[:1])
    is_typed = isinstance(source, Message) and source.role == "user"
    return was_requested and (source.id == note.sources[0] or not is_typed)


def stands_for(note: Note, source: Item) -> bool:
    """Whether the source has nothing else to say. A rule may have been one sentence of a long request."""
    return is_copy_of(note, source) or len(source.text) <= len(note.text) + _FRAMING_CHARACTERS


def evidence_ban(message_id: str) -> str:
    """A tombstone that keeps the message, and stops it from giving a rule again."""
    return derived_id("s", "rule from", message_id)


def wording_ban(note: Note) -> str:
    """A tombstone that stops the same from being proposed again. The person may still say it."""
    stance = stance_of(note.text)
    words = [sorted(stance.wanted), sorted(stance.unwanted)] if stance.wanted | stance.unwanted else note.text
    return derived_id("s", "rule", note.project, words)


def bans_for(note: Note) -> list[str]:
    """What forgetting this note must leave behind, if its sources stay."""
    return [wording_ban(note), *map(evidence_ban, note.sources)] if note.kind == KIND and not note.imported_from else []


def noted_by_agent(catalog: Catalog, projects: Sequence[str], host: str) -> list[Note]:
    """The preferences that this host's agent saved with no evidence."""
    condition = f"kind = '{KIND}' AND project {IN_LIST} AND host = ? AND json_extract(record, '$.sources') = '[]'"
    return [note for note in catalog.notes(condition, json.dumps(projects), host) if not note.imported_from]


def prompts_after_edits(catalog: Catalog, project: str, sessions: int) -> list[Message]:
    """In a project's latest sessions, what the person said once the agent had changed a file. Oldest first."""
    latest = "SELECT key FROM sessions WHERE project = ? ORDER BY time DESC LIMIT ?"
    first_edits = f"""SELECT session_key AS session, min(time) AS edited FROM items
                      WHERE session_key IN ({latest}) AND role = 'edit' GROUP BY session_key"""
    keys = f"SELECT key FROM ({first_edits}) JOIN items ON session_key = session AND role = 'user' AND time >= edited"
    return catalog.messages(f"key IN ({keys}) ORDER BY time", project, sessions)


def prompt_ids(catalog: Catalog, projects: Sequence[str]) -> list[str]:
    """Newest first."""
    sessions = f"SELECT key FROM sessions WHERE project {IN_LIST}"
    sql = f"SELECT id FROM items WHERE session_key IN ({sessions}) AND role = 'user' ORDER BY time DESC, key DESC"
    return catalog.db.column(sql, json.dumps(projects))

"""Which `preference` notes are rules, which are only candidates, and what a note's sources mean."""

import json
from collections.abc import Callable, Sequence

from plugin_core.checks.cues import cues_for
from plugin_core.language.echoes import rest_of_prompt
from plugin_core.records import Item, Message, Note, derived_id
from plugin_core.store import queries
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.util.text import one_line

KIND = "preference"
UNTIL_ACCEPTED = 32_472_144_000.0
"""A candidate's `valid_from`, the year 2999. So no release that reads the vault gives it to an agent."""
REJECTED = "rejected"
"""The `status` of a rule that the person turned down. Its words are kept, so that a review knows not to repeat it."""
BY_REVIEW, BY_PERSON, BY_AGENT = "review", "person", "agent"
LESSON = "lesson"
"""The tag of a note that a review drew from a session."""
DISTILLED = "distilled"
"""The tag that earlier releases gave a model's notes. A preference that has it is a candidate."""

_FRAMING_CHARACTERS = 60  # Such as "ok, and from now on please".


def preferences(catalog: Catalog, projects: Sequence[str]) -> list[Note]:
    """Newest first, whether or not they still hold. Copies of a host's own memory are that host's to change."""
    return [note for note in queries.newest_notes(catalog, projects, [KIND]) if not note.imported_from]


def is_candidate(note: Note) -> bool:
    return note.kind == KIND and note.valid_from == UNTIL_ACCEPTED


def is_rejected(note: Note) -> bool:
    return note.kind == KIND and ("status", REJECTED) in note.properties


def rules_among(catalog: Catalog, notes: Sequence[Note]) -> list[Note]:
    """Those that the person typed, wrote or accepted."""
    sources = json.dumps([source for note in notes for source in note.sources])
    not_theirs = set(catalog.db.column(f"SELECT id FROM items WHERE id {IN_LIST} AND role != 'user'", sources))
    scripted = from_scripts(catalog, notes)

    def is_theirs(note: Note) -> bool:
        return not_theirs.isdisjoint(note.sources) and note.id not in scripted if note.sources else not note.host

    return [
        note
        for note in notes
        if note.kind == KIND
        and not (note.imported_from or is_candidate(note) or is_rejected(note) or DISTILLED in note.tags)
        and (note.confirmed_by == BY_PERSON or is_theirs(note))
    ]


def from_scripts(catalog: Catalog, notes: Sequence[Note]) -> set[str]:
    """The ids of the preferences that were taken from scripts' prompts before those were known as such."""
    doubtful = [note for note in notes if note.kind == KIND and note.sources and note.confirmed_by != BY_PERSON]
    sql = f"SELECT id FROM items WHERE id {IN_LIST} AND json_extract(record, '$.sender') != ''"
    sent = set(catalog.db.column(sql, json.dumps([source for note in doubtful for source in note.sources])))
    return {note.id for note in doubtful if sent.issuperset(note.sources)}


def is_unconfirmed(catalog: Catalog, rule: Note) -> bool:
    """A pattern or an agent made it, and neither a review nor the person has looked at it.

    Release 0.2's patterns kept no quote. They dated a rule by its prompt, which nothing else did.
    """
    if rule.confirmed_by or not (rule.host and rule.sources):
        return False
    return bool(rule.quote) or (not rule.pinned and rule.time in (each.time for each in catalog.with_ids(rule.sources)))


def is_in_an_agents_words(rule: Note) -> bool:
    """A pattern's rule and a review's have ids that follow from their prompt and their words."""
    ids = (derived_id("n", maker, source, rule.text) for maker in ("rule", BY_REVIEW) for source in rule.sources)
    return bool(rule.quote) and rule.id not in ids


def merged_into(catalog: Catalog, rule: Note) -> list[Note]:
    """Its duplicates, which share its fate. Unlike the rules that it replaced, they gave it their evidence."""
    older = (old for old in catalog.with_ids(rule.supersedes) if isinstance(old, Note) and old.superseded_by == rule.id)
    return [old for old in older if old.kind == rule.kind == KIND and old.sources and {*old.sources} <= {*rule.sources}]


def awaiting_their_prompt(catalog: Catalog, projects: Sequence[str], host: str) -> list[Note]:
    """The candidates that this host's agent saved with a quote which no stored prompt held yet."""
    condition = f"kind = '{KIND}' AND project {IN_LIST} AND host = ? AND json_extract(record, '$.sources') = '[]'"
    notes = catalog.notes(condition, json.dumps(projects), host)
    return [note for note in notes if note.quote and is_candidate(note) and not is_rejected(note)]


def sayings(catalog: Catalog, note: Note) -> list[Message]:
    """The prompts that ask for it, earliest first."""
    said = (each for each in catalog.with_ids(note.sources) if isinstance(each, Message) and each.is_typed)
    return sorted(said, key=lambda each: each.time)


def folders_with_rules(catalog: Catalog) -> list[str]:
    sql = f"SELECT DISTINCT json_extract(record, '$.folder') FROM items WHERE kind != 'message' AND kind = '{KIND}'"
    return list(filter(None, catalog.db.column(sql)))


def cues_of(catalog: Catalog, sees: Callable[[str], bool] = lambda _: True) -> list[str]:
    """Those of every preference that has a check or a folder, since time alone can bring one into force."""
    check, folder = (f"coalesce(json_extract(record, '$.{name}'), '')" for name in ("check", "folder"))
    condition = f"kind != 'message' AND kind = '{KIND}' AND {check} || {folder} != ''"
    rows = catalog.db.rows(f"SELECT project, {check}, {folder} FROM items WHERE {condition}")
    return [cue for project, *moment in rows if sees(project) for cue in cues_for(*moment)]


def last_said(catalog: Catalog, note: Note) -> float:
    latest = catalog.db.value(f"SELECT max(time) FROM items WHERE id {IN_LIST}", json.dumps(note.sources))
    return max(note.time, float(latest or 0))


def wording(text: str) -> str:
    """Equal for texts that differ only as two typings of one sentence do. `-f` and `-F` stay apart."""
    plain = one_line(text).rstrip(".!。！")
    return plain[:1].lower() + plain[1:]


def agents_mark(check: str) -> str:
    """For `check_author`. It lapses once the check is changed, as the person may do in an editor."""
    return f"{BY_AGENT}/{derived_id('', check)}"


def has_an_agents_check(rule: Note) -> bool:
    return bool(rule.check) and rule.check_author == agents_mark(rule.check)


def finding(rule: Note, statement: str) -> str:
    """What `file_agrees` and `file_disagrees` hold. It lapses once the rule is reworded, in an editor too."""
    return f"{statement}/{derived_id('', rule.text)}"


def found_for(rule: Note, held: str) -> str:
    """The id of the statement in a `finding` that has not lapsed."""
    statement = held.partition("/")[0]
    return statement if held and held == finding(rule, statement) else ""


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
    if note.kind != KIND:
        return False
    is_short = len(source.text) <= len(note.quote or note.text) + _FRAMING_CHARACTERS
    return is_short and note.quote in one_line(source.text)


def evidence_ban(message_id: str, giving: str = "rule") -> str:
    """A tombstone that keeps the message, and stops it from giving a rule, or a lesson, again."""
    return derived_id("s", f"{giving} from", message_id)


def wording_ban(note: Note) -> str:
    """A tombstone that stops an agent or a review from saving the same again. The person still may."""
    return derived_id("s", "rule", note.project, wording(note.text))


def bans_for(note: Note) -> list[str]:
    """What forgetting this note must leave behind, if its sources stay."""
    if note.kind == KIND and not note.imported_from:
        return [wording_ban(note), *map(evidence_ban, note.sources)]
    return [evidence_ban(id, LESSON) for id in note.sources] if LESSON in note.tags else []

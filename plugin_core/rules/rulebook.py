"""Which `preference` notes are rules, and which are only candidates."""

import json
from collections.abc import Container, Sequence
from dataclasses import replace

from plugin_core.projects import Project
from plugin_core.records import LESSON, RULE, Message, Note, derived_id
from plugin_core.rules.checks.form import check_in
from plugin_core.store import queries
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.store.standing import current, standings
from plugin_core.util.text import one_line

REJECTED = "rejected"
"""The `status` of a rule that the person turned down. Its words are kept, so that a review knows not to repeat it."""
BY_REVIEW, BY_PERSON, BY_AGENT = "review", "person", "agent"
DISTILLED = "distilled"
"""The tag that earlier releases gave a model's notes. A preference that has it is a candidate."""


def preferences(catalog: Catalog, projects: Sequence[str]) -> list[Note]:
    """Newest first, whether or not they still hold. Copies of a host's own memory are that host's to change."""
    return [note for note in queries.newest_notes(catalog, projects, [RULE]) if not note.imported_from]


def is_rejected(note: Note) -> bool:
    return note.kind == RULE and ("status", REJECTED) in note.properties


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
        if note.kind == RULE
        and not (note.imported_from or note.is_candidate or is_rejected(note) or DISTILLED in note.tags)
        and (note.confirmed_by == BY_PERSON or is_theirs(note))
    ]


def from_scripts(catalog: Catalog, notes: Sequence[Note]) -> set[str]:
    """The ids of the preferences that were taken from scripts' prompts before those were known as such."""
    doubtful = [note for note in notes if note.kind == RULE and note.sources and note.confirmed_by != BY_PERSON]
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
    return [old for old in older if old.kind == rule.kind == RULE and old.sources and {*old.sources} <= {*rule.sources}]


def awaiting_their_prompt(catalog: Catalog, projects: Sequence[str], host: str) -> list[Note]:
    """The candidates that this host's agent saved with a quote which no stored prompt held yet."""
    condition = f"kind = '{RULE}' AND project {IN_LIST} AND host = ? AND json_extract(record, '$.sources') = '[]'"
    notes = catalog.notes(condition, json.dumps(projects), host)
    return [note for note in notes if note.quote and note.is_candidate and not is_rejected(note)]


def sayings(catalog: Catalog, note: Note) -> list[Message]:
    """The prompts that ask for it, earliest first."""
    said = (each for each in catalog.with_ids(note.sources) if isinstance(each, Message) and each.is_typed)
    return sorted(said, key=lambda each: each.time)


def folders_with_rules(catalog: Catalog) -> list[str]:
    sql = f"SELECT DISTINCT json_extract(record, '$.folder') FROM items WHERE kind != 'message' AND kind = '{RULE}'"
    return list(filter(None, catalog.db.column(sql)))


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


def evidence_ban(message_id: str, giving: str = "rule") -> str:
    """A tombstone that keeps the message, and stops it from giving a rule, or a lesson, again."""
    return derived_id("s", f"{giving} from", message_id)


def wording_ban(note: Note) -> str:
    """A tombstone that stops an agent or a review from saving the same again. The person still may."""
    return derived_id("s", "rule", note.project, wording(note.text))


def bans_for(note: Note) -> list[str]:
    """What forgetting this note must leave behind, if its sources stay."""
    if note.kind == RULE and not note.imported_from:
        return [wording_ban(note), *map(evidence_ban, note.sources)]
    return [evidence_ban(id, LESSON) for id in note.sources] if LESSON in note.tags else []


def in_force(catalog: Catalog, projects: Sequence[str]) -> list[Note]:
    """The rules of these projects that hold now, muted ones included."""
    binding = [rule for rule in rules_among(catalog, preferences(catalog, projects)) if rule.is_injectable]
    holding = current(catalog, binding)
    return [rule for rule in binding if rule.id in holding]


def from_workspace(catalog: Catalog, project: Project, own: Sequence[Note], withheld: Container[str]) -> list[Note]:
    """The other repositories' rules that hold here too, less those that only repeat one of its `own`.

    A check's paths mean files of its own repository, so such a check is left off. The rule's words still hold.
    """
    known, shared = {wording(rule.text) for rule in own if not rule.folder}, []
    for rule in filter(project.is_told, in_force(catalog, project.workspace_names)) if project.workspace_names else ():
        if rule.check and ((check := check_in(rule.check)).path or check.unless_edited):
            rule = replace(rule, check="")
        if rule.id not in withheld and (rule.check or wording(rule.text) not in known):
            known.add(wording(rule.text))
            shared.append(rule)
    return shared


def candidates(catalog: Catalog, projects: Sequence[str]) -> list[Note]:
    """The preferences that wait for more evidence or for the person's word."""
    notes = [note for note in preferences(catalog, projects) if note.is_injectable and not note.superseded_by]
    standing, binding = standings(catalog, notes), {rule.id for rule in rules_among(catalog, notes)}
    waiting = (note for note in notes if note.id not in binding)
    return [
        note for note in waiting if standing[note.id].status == ("not yet valid" if note.is_candidate else "current")
    ]

"""Forgetting: by id, or all of a session, a project or a filter."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Unpack

from plugin_core.errors import HoldoverError
from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.operations.call import Call
from plugin_core.operations.exchanges import exchange_around
from plugin_core.operations.mute import mute_statements_of
from plugin_core.operations.results import DEFAULT_LIMIT, Described, Page, described, paging
from plugin_core.operations.selection import Filters, filter_for
from plugin_core.records import CARD, Item, Message, Note
from plugin_core.store import queries, reviews, rules
from plugin_core.store.erase import erase, second_versions
from plugin_core.store.links import edges_of
from plugin_core.store.standing import prompts_answered
from plugin_core.transfer.conversations import HOST as IMPORTED
from plugin_core.vault import attachments
from plugin_core.vault.tombstones import line_bans

_PURGE_SECONDS = 120.0


class Forgotten(Page):
    forgotten: list[Described]
    bans: list[str]
    """What a client of a server needs to keep the items out of its own vault and queue."""
    still_clearing: bool
    """The items are out of the vault and of every answer, but the index's files are still being rewritten."""


def forget(
    call: Call,
    ids: Sequence[str] = (),
    dry_run: bool = False,
    whole_session: bool = False,
    whole_exchange: bool = False,
    **filters: Unpack[Filters],
) -> Forgotten:
    """A message's id stands for its session in its project with `whole_session`, and likewise for its exchange."""
    call.store.refresh()
    if session := filters.get("session"):
        filters["session"] = call.completed(session, to_destroy=True, only_sessions=True) or session
    filtering = any(filters.values())
    if bool(ids) == filtering:
        raise HoldoverError("Say what to forget: either ids, or a session, a project or other filters.")
    items = _selected(call, filters) if filtering else [item for id in ids for item in _named(call, id, whole_session)]
    if whole_exchange and not filtering:
        items = [each for item in items for each in _with_its_exchange(call, item)]
    items = _callers_own(call, items, is_named=bool(ids or filters.get("session")))
    # Only these have their lines banned. What another version of a host's file adds is copied again by the next sweep.
    host_memories = [item for item in items if isinstance(item, Note) and item.imported_from]
    items = list(filter(call.may_change, _with_copies(call, items)))
    shown, bans = (
        described(call.catalog, items[:DEFAULT_LIMIT]),
        call.bans_for_caller(
            [] if dry_run else [*host_memories, *(item for item in items if isinstance(item, Message))]
        ),
    )
    is_clearing = False
    if items and not dry_run:
        mute_statements_of(call, _rules_with_what_stays(items))
        erase(call.store, items, [ban for note in host_memories for ban in line_bans(note)])
        is_clearing = not call.runtime.engine().await_purge(_PURGE_SECONDS)
    return {"forgotten": shown, "bans": bans, "still_clearing": is_clearing, **paging(len(items), DEFAULT_LIMIT, 0)}


def _callers_own(call: Call, items: list[Item], is_named: bool) -> list[Item]:
    """In a shared project, another's conversation is refused by name and passed over by a filter."""
    for item in items if is_named else ():
        call.check_may_change(item)
    return list(filter(call.may_change, items))


def _rules_with_what_stays(items: list[Item]) -> list[Note]:
    """The rules among them, each with the sources that stay."""
    ids, notes = {item.id for item in items}, (item for item in items if isinstance(item, Note))
    return [
        replace(note, sources=tuple(id for id in note.sources if id not in ids))
        for note in notes
        if note.kind == rules.KIND
    ]


def _named(call: Call, id: str, whole_session: bool) -> list[Item]:
    if attachments.is_name(id):  # It holds its note's id, and would be taken for the note.
        raise HoldoverError("Forget attachments apart from notes and messages.")
    id = call.completed(id, to_destroy=True)
    item = call.item(id, as_named=True)
    if whole_session and isinstance(item, Message):
        in_session = _matching(call, {"session": item.session, "hosts": [item.host]})
        return [each for each in in_session if each.project == item.project]
    return _selected(call, {"session": item.session}) if id == item.session else [item]


def _with_its_exchange(call: Call, item: Item) -> Sequence[Item]:
    return exchange_around(call.catalog, item) if isinstance(item, Message) else [item]


def _selected(call: Call, filters: Filters) -> list[Item]:
    """A host's session is one wherever it was filed. People name imported ones, and may use a name twice."""
    items = _matching(call, filters)
    if not filters.get("session") or filters.get("all_projects") or len(_sessions_among(items)) < 2:
        return items
    here = call.project(filters.get("project")).names
    if len(_sessions_among(nearby := [item for item in items if item.project in here])) == 1:
        return nearby
    places = " and ".join(sorted({f"{item.project} ({item.host})" for item in items}))
    raise HoldoverError(
        f"There are sessions of that name in {places}. Choose with --project or --host, or use --all-projects."
    )


def _sessions_among(items: list[Item]) -> set[tuple[str, str]]:
    return {(item.host, item.project if item.host == IMPORTED else "") for item in items if isinstance(item, Message)}


def _matching(call: Call, filters: Filters) -> list[Item]:
    filter = filter_for(call, filters)
    if not (filters.get("all_projects") or filters.get("session")):  # Global notes are no project's to delete.
        filter = replace(filter, projects=call.project(filters.get("project")).names)
    return queries.items_matching(call.catalog, filter)


def _with_copies(call: Call, items: list[Item]) -> list[Item]:
    """A note and the messages that it was made from say the same, so neither goes without the other."""
    duplicates = (old for item in items if isinstance(item, Note) for old in rules.merged_into(call.catalog, item))
    found = {item.id: item for item in (*items, *duplicates)}
    sourcing = [edge for edge in edges_of(call.catalog, found) if edge.relation == "source"]
    ends = {
        item.id: item for item in call.catalog.with_ids(id for edge in sourcing for id in (edge.source, edge.target))
    }
    related = set()
    for note, source in ((ends[edge.source], ends[edge.target]) for edge in sourcing):
        is_evidence = isinstance(note, Note) and not rules.is_copy_of(note, source)
        if not is_evidence:
            related |= {note.id, source.id}
        elif source.id in found and (note.kind != rules.KIND or _falls_with(call, note, found)):
            related.add(note.id)
    sessions = {(item.host, item.session) for item in call.catalog.with_ids(related) if item.session}
    said = [message.id for session in sessions for message in call.catalog.session(*session)]
    related |= {reply for reply, prompt in prompts_answered(call.catalog, said).items() if prompt in related}
    found |= {item.id: item for item in call.catalog.with_ids(related) if call.sees(item.project)}
    seconds = second_versions(call.store, [item for item in found.values() if isinstance(item, Note)])
    repeats: list[Item] = [
        *call.catalog.with_ids(seconds),
        *_retellings(call, list(found.values())),
        *_from_reviews_of(call, list(found.values())),
        *_other_versions(call, list(found.values())),
    ]
    return list((found | {item.id: item for item in repeats if call.sees(item.project)}).values())


def _falls_with(call: Call, rule: Item, forgotten: Container[str]) -> bool:
    """A rule goes with the last of its evidence, or with the only messages that hold some of its words."""
    sources = call.catalog.with_ids(rule.sources if isinstance(rule, Note) else ())
    kept = {term for source in sources if source.id not in forgotten for term in terms_of(source.text)}
    lost = {term for source in sources if source.id in forgotten for term in terms_of(source.text)} - kept
    return not kept or any(weight_of(term) > 0.25 for term in lost.intersection(terms_of(rule.text)))


def _from_reviews_of(call: Call, items: list[Item]) -> list[Note]:
    """A review read the whole session. So its card goes, and each lesson with a word that only these messages had."""
    gone = [item for item in items if isinstance(item, Message)]
    ids, found = {message.id for message in gone}, []
    for host, session in {(message.host, message.session) for message in gone}:
        if made := reviews.made_from(call.catalog, host, session):
            said = call.catalog.session(host, session)
            lost = {term for message in said if message.id in ids for term in terms_of(message.text)}
            lost -= {term for message in said if message.id not in ids for term in terms_of(message.text)}
            telling = {term for term in lost if weight_of(term) > 0.25}
            lessons = (note for note in made if rules.LESSON in note.tags)
            found += [note for note in lessons if not telling.isdisjoint(terms_of(note.text))]
            found += [note for note in made if note.kind == CARD]
    return found


def _retellings(call: Call, items: list[Item]) -> list[Message]:
    """A command's error, later summaries that share a telling word, and later plans that keep a plan's new steps."""
    by_session: dict[tuple[str, str, str], set[str]] = {}
    for item in items:
        if isinstance(item, Message):
            by_session.setdefault((item.host, item.session, item.project), set()).add(item.id)
    found = []
    for (host, session, project), ids in by_session.items():
        terms: set[str] = set()
        steps: set[str] = set()
        kept_steps, previous = {Message.NO_OPEN_STEPS}, ""
        for message in (message for message in call.catalog.session(host, session) if message.project == project):
            lines = set(message.text.splitlines() if message.role == "plan" else ())
            if message.id in ids:
                terms |= {term for term in terms_of(message.text) if weight_of(term) > 0.25}
                steps |= lines - kept_steps
            elif (
                lines & steps
                or (message.role == "summary" and not terms.isdisjoint(terms_of(message.text)))
                or (message.role == "error" and previous in ids)
            ):
                found.append(message)
            else:
                kept_steps |= lines
            previous = message.id
    return found


def _other_versions(call: Call, items: list[Item]) -> list[Note]:
    """Other copies of a host's memory file, which hold some of the same lines."""
    copies = [item for item in items if isinstance(item, Note) and item.imported_from]
    bans, files = {ban for note in copies for ban in line_bans(note)}, {note.imported_from for note in copies}
    known = (note for file in files for note in queries.notes_where(call.catalog, "imported_from", file))
    return [note for note in known if not bans.isdisjoint(line_bans(note))]

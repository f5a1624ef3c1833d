"""Forgetting: by id, or all of a session, a project or a filter."""

import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Unpack

from plugin_core.calls.arguments import DEFAULT_LIMIT, About
from plugin_core.calls.call import Call
from plugin_core.calls.exchanges import exchange_around
from plugin_core.calls.results import Described, Page, described, paging
from plugin_core.calls.selection import Filters, filter_for
from plugin_core.errors import HoldoverError
from plugin_core.forgetting.erase import erase, second_versions
from plugin_core.forgetting.mute import mute_echoes_of
from plugin_core.language.echoes import echoes_of, rest_of_prompt, rest_of_reply, specific_terms, without_sentences
from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import sentences_of
from plugin_core.records import CARD, IMPORTED, LESSON, RULE, Item, Message, Note, owner_of
from plugin_core.rules import rulebook
from plugin_core.rules.taking_back import mute_statements_of
from plugin_core.store import makers, queries, reviews
from plugin_core.store.links import edges_of
from plugin_core.store.standing import is_copy_of
from plugin_core.util.times import now
from plugin_core.vault import attachments
from plugin_core.vault.periods import ANY, period_ban
from plugin_core.vault.tombstones import line_bans

_PURGE_SECONDS = 120.0


class Forgotten(Page):
    forgotten: list[Described]
    shortened: list[str]
    """The ids of the messages among them that also said something else, which is kept."""
    counts: dict[str, int]
    """Of all of them, by a message's role or a note's kind."""
    bans: list[str]
    """What a client of a server needs to keep the items out of its own vault and queue."""
    still_clearing: bool
    """The items are out of the vault and of every answer, but the index's files are still being rewritten."""


def forget(
    call: Call,
    ids: Annotated[Sequence[str], About("Ids that holdover showed.", "ID", is_positional=True)] = (),
    dry_run: bool = False,
    whole_session: bool = False,
    whole_exchange: Annotated[
        bool, About("With each message, the rest of its exchange: request, work and answer.", flag="--exchange")
    ] = False,
    **filters: Unpack[Filters],
) -> Forgotten:
    """A message's id stands for its session in its project with `whole_session`, and likewise for its exchange."""
    _refuse_blanks({"ids": ids, **filters})
    call.store.refresh()
    if session := filters.get("session"):
        filters["session"] = call.completed(session, to_destroy=True, only_sessions=True) or session
    filtering = any(filters.values())
    if bool(ids) == filtering:
        raise HoldoverError("Say what to forget: either ids, or a session, a project or other filters.")
    with call.store.locked():  # Or a turn could be captured between the choice and the ban on its time.
        items = _selected(call, filters) if filtering else named_by(call, ids, whole_session, whole_exchange)
        items = _callers_own(call, items, is_named=bool(ids or filters.get("session")))
        # Only these have their lines banned. The next sweep copies what another version of their file adds.
        host_memories = [item for item in items if isinstance(item, Note) and item.imported_from]
        items, remainders = with_copies(call, items)
        items = list(filter(call.may_change, items))
        said = [item for item in items if isinstance(item, Message)]
        whole_sessions = {item.session for item in said if whole_session or any(map(item.session.startswith, ids))}
        scopes = [filters] if filtering else [Filters(session=session) for session in whole_sessions]
        if not dry_run:
            call.store.tombstones.add(ban for scope in scopes for ban in _period_bans(call, scope))
    shown = described(call.catalog, items[:DEFAULT_LIMIT])
    bans, is_clearing = call.bans_for_caller([] if dry_run else [*host_memories, *said]), False
    if items and not dry_run:
        mute_statements_of(call, rules_with_what_stays(items))
        if ids or filters.get("session"):
            mute_echoes_of(call, items, remainders)
        lines = [ban for note in host_memories for ban in line_bans(note) | call.store.state.copied_lines(note.id)]
        erase(call.store, items, lines, remainders)
        is_clearing = not call.runtime.engine().await_purge(_PURGE_SECONDS)
    return {
        "forgotten": shown,
        "shortened": [message.id for message in remainders],
        "counts": dict(Counter(item.role if isinstance(item, Message) else item.kind for item in items)),
        "bans": bans,
        "still_clearing": is_clearing,
        **paging(len(items), DEFAULT_LIMIT, 0),
    }


def _refuse_blanks(given: Mapping[str, object]) -> None:
    """An unset shell variable must not widen the choice."""
    for name, value in given.items():
        if any(isinstance(each, str) and not each.strip() for each in (value if isinstance(value, list) else [value])):
            raise HoldoverError(f"The {name.removesuffix('s')} that was given is empty, so nothing was forgotten.")


def _period_bans(call: Call, filters: Filters) -> list[str]:
    """For what a killed host or another machine has yet to hand in. In a shared project that may be somebody else's."""
    filter, owner = filter_for(call, filters), call.project().everywhere
    if filter.kinds or filter.tags:
        return []
    is_anywhere = filters.get("all_projects") or (filter.session and not filters.get("project"))
    names = [ANY] if is_anywhere else [name for name in filter.projects if owner_of(name) == owner and name != owner]
    if not (is_anywhere or filter.session):  # What is yet to be filed under a name that it gave up is another's.
        given_up = {each.name for each in call.project(filters.get("project")).tenures if each.is_ours and each.until}
        names = [name for name in names if name not in given_up]
    session = filter.session or ANY
    if filter.session and owner_of(session) != owner:
        session = call.filed_session(session)
    since, until = filter.since or 0.0, min(filter.until or math.inf, now())
    return [period_ban(owner, name, host, session, since, until) for name in names for host in filter.hosts or [ANY]]


def _callers_own(call: Call, items: list[Item], is_named: bool) -> list[Item]:
    """In a shared project, another's conversation is refused by name. A filter passes over their notes too."""
    for item in items if is_named else ():
        call.check_may_change(item)
    return items if is_named else list(filter(call.answers_for, items))


def rules_with_what_stays(items: list[Item]) -> list[Note]:
    """The rules among them, each with the sources that stay."""
    ids, notes = {item.id for item in items}, (item for item in items if isinstance(item, Note))
    return [
        replace(note, sources=tuple(id for id in note.sources if id not in ids)) for note in notes if note.kind == RULE
    ]


def named_by(call: Call, ids: Sequence[str], whole_session: bool, whole_exchange: bool) -> list[Item]:
    items = [item for id in ids for item in _named(call, id, whole_session)]
    return [each for item in items for each in _with_its_exchange(call, item)] if whole_exchange else items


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
    if filters.get("all_projects") or filters.get("session"):
        items = queries.items_matching(call.catalog, filter)
    else:  # Global notes are no project's to delete, and neither is what another checkout filed under one of its names.
        project = call.project(filters.get("project"))
        items = queries.items_matching(call.catalog, replace(filter, projects=project.names))
        items = makers.only_its_own(call.catalog, project, items)
    if filter.kinds or filter.tags or not (filter.session or filter.hosts or filter.since or filter.until):
        return items
    # A rule is filed under the session and the time in which it was first said.
    ids = {item.id for item in items}
    return [item for item in items if item.kind != RULE or _falls_with(call, item, ids)]


def with_copies(call: Call, items: list[Item]) -> tuple[list[Item], dict[Message, str]]:
    """A note and the request for it say the same, so neither goes without the other.

    With them comes the text to keep of each message that was not asked for and says more.
    """
    duplicates = (old for item in items if isinstance(item, Note) for old in rulebook.merged_into(call.catalog, item))
    found = {item.id: item for item in (*items, *duplicates)}
    sourcing = [edge for edge in edges_of(call.catalog, found) if edge.relation == "source"]
    ends = {
        item.id: item for item in call.catalog.with_ids(id for edge in sourcing for id in (edge.source, edge.target))
    }
    citing = [ends[edge.source] for edge in sourcing if edge.target in found]
    made = {note.id: note for note in citing if note.kind != RULE or _falls_with(call, note, found)}
    left = {
        message: rest
        for note in (found | made).values()
        for message, rest in (_without_the_request(call, note) if isinstance(note, Note) else {}).items()
        if message.id not in found and call.sees(message.project) and call.may_change(message)
    }
    found |= {item.id: item for item in (*made.values(), *left) if call.sees(item.project)}
    remainders = {message: rest for message, rest in left.items() if rest}
    seconds = second_versions(call.store, [item for item in found.values() if isinstance(item, Note)])
    repeats: list[Item] = [
        *call.catalog.with_ids(seconds),
        *_retellings(call, list(found.values()), remainders),
        *_from_reviews_of(call, list(found.values()), remainders),
        *_other_versions(call, list(found.values())),
    ]
    return list((found | {item.id: item for item in repeats if call.sees(item.project)}).values()), remainders


def _without_the_request(call: Call, note: Note) -> dict[Message, str]:
    """What is left of each message that asked for this note, was saved as it, or acknowledged it."""
    sources = (each for each in call.catalog.with_ids(note.sources) if isinstance(each, Message))
    left = {source: "" for source in sources if is_copy_of(note, source)}
    for prompt in [source for source in left if source.id == note.sources[0]]:
        left[prompt] = rest_of_prompt(prompt.text, note.text)
        session = queries.session_of(call.catalog, prompt.id)
        for reply in takewhile(lambda each: each.role != "user", session[session.index(prompt) + 1 :]):
            if reply.role == "assistant" and (rest := rest_of_reply(reply.text, prompt.text, note.text)) != reply.text:
                left[reply] = rest
    return left


def _falls_with(call: Call, rule: Item, forgotten: Container[str]) -> bool:
    """A rule goes with the last of its evidence, or with the only messages that hold some of its words."""
    sources = call.catalog.with_ids(rule.sources if isinstance(rule, Note) else ())
    kept = {term for source in sources if source.id not in forgotten for term in terms_of(source.text)}
    lost = {term for source in sources if source.id in forgotten for term in terms_of(source.text)} - kept
    return not kept or any(weight_of(term) > 0.25 for term in lost.intersection(terms_of(rule.text)))


def _from_reviews_of(call: Call, items: list[Item], remainders: Mapping[Message, str]) -> list[Note]:
    """A review read the whole session. So its card goes, and each lesson with a word that only these messages had."""
    gone = [item for item in items if isinstance(item, Message)]
    ids, found = {message.id for message in gone}, []
    for host, session in {(message.host, message.session) for message in gone}:
        if made := reviews.made_from(call.catalog, host, session):
            telling = _words_lost(call.catalog.session(host, session), ids, remainders)
            lessons = (note for note in made if LESSON in note.tags)
            found += [note for note in lessons if not telling.isdisjoint(terms_of(note.text))]
            found += [note for note in made if note.kind == CARD]
    return found


def _words_lost(session: list[Message], ids: Container[str], remainders: Mapping[Message, str]) -> set[str]:
    """The telling words that nothing else in the session has, but for its summaries."""
    lost = {term for message in session if message.id in ids for term in terms_of(message.text)}
    kept = (remainders.get(each, "") if each.id in ids else each.text for each in session if each.role != "summary")
    return {term for term in lost.difference(*map(terms_of, kept)) if weight_of(term) > 0.25}


def _retellings(call: Call, items: list[Item], remainders: Mapping[Message, str]) -> list[Message]:
    """A command's error, later summaries that retell a message, and later plans that keep a plan's new steps."""
    by_session: dict[tuple[str, str, str], set[str]] = {}
    for item in items:
        if isinstance(item, Message):
            by_session.setdefault((item.host, item.session, item.project), set()).add(item.id)
    found = []
    for (host, session, project), ids in by_session.items():
        said = [message for message in call.catalog.session(host, session) if message.project == project]
        lost = _words_lost(said, ids, remainders) if any(each.role == "summary" for each in said) else set()
        gone: list[str] = []
        steps: set[str] = set()
        kept_steps, previous = {Message.NO_OPEN_STEPS}, ""
        for message in said:
            lines = set(message.text.splitlines() if message.role == "plan" else ())
            if message.id in ids:
                gone += [without_sentences(message.text, sentences_of(remainders.get(message, "")))]
                steps |= lines - kept_steps
            elif (
                lines & steps
                or (message.role == "summary" and any(_retells(message.text, text, lost) for text in gone))
                or (message.role == "error" and previous in ids)
            ):
                found.append(message)
            else:
                kept_steps |= lines
            previous = message.id
    return found


def _retells(summary: str, said: str, lost: set[str]) -> bool:
    """One word will do if nothing else had it, or if it is at least a third of what was said."""
    terms = set(specific_terms(said))
    shared = terms.intersection(terms_of(summary))
    return bool(shared & lost or (shared and 3 * len(shared) >= len(terms)) or echoes_of(said, summary))


def _other_versions(call: Call, items: list[Item]) -> list[Note]:
    """Other copies of a host's memory file, which hold some of the same lines."""
    copies = [item for item in items if isinstance(item, Note) and item.imported_from]
    bans, files = {ban for note in copies for ban in line_bans(note)}, {note.imported_from for note in copies}
    known = (note for file in files for note in queries.notes_where(call.catalog, "imported_from", file))
    return [note for note in known if not bans.isdisjoint(line_bans(note))]

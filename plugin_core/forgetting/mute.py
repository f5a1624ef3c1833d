"""Marking memories as not useful, so that they are no longer injected, and taking that back."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Annotated, TypedDict

from plugin_core.calls.arguments import DEFAULT_LIMIT, About, Limit, Offset
from plugin_core.calls.call import Call
from plugin_core.calls.exchanges import exchange_around, spoken_around
from plugin_core.calls.results import Described, Page, described, paging
from plugin_core.calls.selection import messages_like
from plugin_core.errors import HoldoverError
from plugin_core.language.echoes import echoes_of, request_in, tasks_in, without_sentences
from plugin_core.records import CARD, LESSON, RULE, SPOKEN_ROLES, Item, Message, Note
from plugin_core.rules import rulebook
from plugin_core.rules.taking_back import statements_of
from plugin_core.store.links import edges_to
from plugin_core.store.muted import ids_for_sentences
from plugin_core.store.standing import is_copy_of, stands_for

_MOST_SEARCHES, _MOST_FORGOTTEN_SEARCHED_FOR = 3, 40


class Muted(TypedDict):
    items: list[Described]


class MutedPage(Muted, Page):
    pass


def mute(
    call: Call,
    ids: Annotated[Sequence[str], About("With none, list what is muted.", "ID", is_positional=True)] = (),
    undo: Annotated[bool, About("Let agents be given it again.")] = False,
) -> Muted:
    """A prompt or a reply stands for its exchange."""
    if not ids:
        raise HoldoverError("Give the id of a memory. `holdover why` shows those that a prompt was given.")
    call.catch_up()
    items = [call.item(id) for id in ids]
    reached, echoing = reach_of(call, items, undo)
    call.store.set_muted(call.project().everywhere, reached, not undo, echoing)
    return {"items": described(call.catalog, items)}


def reach_of(call: Call, items: Sequence[Item], undo: bool) -> tuple[set[str], set[str]]:
    """The ids of the items and sentences that are muted with these, and of the messages that repeat them."""
    sentences = [id for item in items if isinstance(item, Note) for id in statements_of(call, item)]
    covered = {id for item in items for id in _covered_by(call, item)}
    echoes = {message: each for item in items for message, each in _echoes_of(call, item).items()}
    with_work = {id for item in items for id in _requests_with_work(call, item)}
    for message in (message for message in echoes if message.id not in covered - with_work):
        # The first id stays muted, since other sentences of the message may be.
        sentences += ids_for_sentences(message, echoes[message])[1 if undo else 0 :]
    whole = covered if undo else covered - with_work.difference(item.id for item in items)
    return {*whole, *sentences}, {message.id for message in echoes}


def mute_echoes_of(call: Call, forgotten: Sequence[Item], shortened: Container[Item]) -> None:
    """Later answers that repeat these stay, since only their words tell that they do. No agent is given the repeat."""
    if echoing := echoes_of_forgotten(call, forgotten, shortened):
        sentences = {id for ids in echoing.values() for id in ids}
        call.store.set_muted(call.project().everywhere, sentences, True, {message.id for message in echoing})


def echoes_of_forgotten(call: Call, forgotten: Sequence[Item], shortened: Container[Item]) -> dict[Message, list[str]]:
    """Each of those answers, with the ids of its sentences that are repeats."""

    def may_be_echoed(item: Item) -> bool:
        if isinstance(item, Message):
            return item.role in SPOKEN_ROLES and item not in shortened
        return item.kind not in (RULE, CARD) and LESSON not in item.tags

    gone = {item.id for item in forgotten}
    echoing: dict[Message, list[str]] = defaultdict(list)
    for item in sorted(filter(may_be_echoed, forgotten), key=lambda each: each.time)[-_MOST_FORGOTTEN_SEARCHED_FOR:]:
        later = (each for each in messages_like(call, item) if each.role == "assistant" and each.time >= item.time)
        stated = without_sentences(item.text, _tasks_in(call, item))
        for message in later:
            if (message.id not in gone or message in shortened) and (echoes := echoes_of(stated, message.text)):
                echoing[message] += ids_for_sentences(message, echoes)
    return echoing


def list_muted(call: Call, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> MutedPage:
    """In every project, newest first, with one item for each exchange."""
    call.catch_up()
    muted = [item for item in call.catalog.with_ids(call.muted()) if call.sees(item.project)]
    listed: list[Item] = []
    covered: set[str] = set()
    for item in sorted(muted, key=_precedence):
        if item.id not in covered:
            listed.append(item)
            covered.update(_covered_by(call, item))
    page = sorted(listed, key=lambda each: -each.time)[offset : offset + limit]
    return {"items": described(call.catalog, page), **paging(len(listed), limit, offset)}


def _echoes_of(call: Call, item: Item) -> dict[Item, list[str]]:
    """The sentences of other messages that repeat a note, or the answers in an exchange."""
    said: list[Item] = [item]
    if isinstance(item, Message):
        spoken = [each for each in spoken_around(call.catalog, item) if each.role in SPOKEN_ROLES]
        answers = [each for each in spoken if each.role == "assistant"][-_MOST_SEARCHES:]
        said = [*answers, *[each for each in spoken if each.role == "user" and "?" not in each.text][:1]]
    echoes: dict[Item, list[str]] = defaultdict(list)
    tasks = _tasks_in(call, item)
    for original in said:
        for message in messages_like(call, original):
            if isinstance(item, Note) or message.role == "assistant":  # The same request again is new work.
                echoes[message] += echoes_of(without_sentences(original.text, tasks), message.text)
    if request := _request_for(call, item):
        echoes[request] += [each for each in request_in(request.text, item.text) if each not in tasks]
    return {message: sentences for message, sentences in echoes.items() if sentences}


def _request_for(call: Call, item: Item) -> Message | None:
    """The prompt that asked for this note."""
    if not isinstance(item, Note):
        return None
    sources = (each for each in call.catalog.with_ids(item.sources[:1]) if isinstance(each, Message))
    return next((each for each in sources if is_copy_of(item, each) and call.sees(each.project)), None)


def _tasks_in(call: Call, item: Item) -> list[str]:
    if not (request := _request_for(call, item)):
        return []
    replies = (each.text for each in spoken_around(call.catalog, request) if each.role == "assistant")
    return tasks_in(item.text, request.text, replies)


def _requests_with_work(call: Call, item: Item) -> list[str]:
    """Muting such a request whole would hide its exchange, which holds more than the note."""
    request = _request_for(call, item)
    has_edits = request and any(each.role == "edit" for each in exchange_around(call.catalog, request))
    return [request.id] if request and (has_edits or _tasks_in(call, item)) else []


def _precedence(item: Item) -> tuple[bool, bool, float]:
    """A note stands for its sources, and a request for its answer and its lessons."""
    if isinstance(item, Note) and LESSON in item.tags:
        return True, True, math.inf
    return isinstance(item, Message), isinstance(item, Message) and item.role != "user", item.time


def _covered_by(call: Call, item: Item) -> list[str]:
    """A note takes along the messages that say no more than it does, and an exchange what a review made of it."""
    if isinstance(item, Message):
        said = [message.id for message in spoken_around(call.catalog, item)]
        citing = call.catalog.with_ids(edge.source for edge in edges_to(call.catalog, said, "source"))
        made = (note for note in citing if isinstance(note, Note) and call.sees(note.project))
        return [*said, *(note.id for note in made if _rests_on(note, said))]
    sources = (source for source in call.catalog.with_ids(item.sources) if call.sees(source.project))
    return [item.id, *(source.id for source in sources if stands_for(item, source))]


def _rests_on(note: Note, said: list[str]) -> bool:
    is_a_reviews_rule = note.confirmed_by == rulebook.BY_REVIEW or note.is_candidate
    return LESSON in note.tags or (is_a_reviews_rule and set(said).issuperset(note.sources))

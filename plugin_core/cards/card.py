"""Session cards: what a session was for and how it ended, as a review wrote it or else from its exchanges."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from plugin_core.cards.written import Written
from plugin_core.exchanges import Exchange, exchanges_of
from plugin_core.language.commentary import says_nothing
from plugin_core.language.recap import asks_for_a_recap
from plugin_core.language.specificity import is_chore
from plugin_core.language.subjects import (
    heading_of,
    headlines,
    is_paste,
    listed_steps_in,
    next_steps_in,
    subject_terms,
    wraps_up,
)
from plugin_core.language.tasks import INSTRUCTION
from plugin_core.records import SCRIPT, Item, Message
from plugin_core.store import sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import as_given
from plugin_core.store.queries import StoredSession
from plugin_core.store.standing import current
from plugin_core.util.text import clip, one_line

TITLE_CHARACTERS = 70
_EXCHANGES_FOR_A_TITLE, _LONGEST_LEAD = 6, 30
_HOST_COMMAND = re.compile(r"\A/[\w:.-]+(?!\S)")
_FIRST_READ, _LAST_READ = 80, 400
_SHORT_REPLY, _LONG_REPLY = 200, 600


class Title(NamedTuple):
    sentence: str
    sources: tuple[Item, ...]
    """Whoever saves the title lists these as quoted, so that forgetting one clears the copy."""

    @property
    def text(self) -> str:
        return clip(self.sentence, TITLE_CHARACTERS)


class Step(NamedTuple):
    text: str
    source: Item


@dataclass(frozen=True, eq=False)
class Card:
    title: Title
    exchanges: tuple[Exchange, ...]
    """At least one."""
    work: tuple[Exchange, ...]
    """The exchanges that were neither a greeting nor a chore such as "commit this"."""
    written: Written | None = None
    """What a review wrote, unless there has been work since. Then that gives only the title."""

    @property
    def last(self) -> Message:
        """It gives the session's time, host, branch and folder."""
        return self.exchanges[-1].messages[-1]

    @property
    def goal(self) -> Exchange:
        """The first piece of work that names a subject."""
        titled = (each for each in self.work if any(source in each.messages for source in self.title.sources))
        return next(titled, (self.work or self.exchanges)[0])

    @property
    def outcome(self) -> Exchange:
        """The last piece of work that changed files or had a full answer. A quick question after it is none."""
        answered = [(each, result) for each in self.work[-3:] if (result := result_of(each))]
        full = [each for each, result in answered if each.edited or len(result.text) > _LONG_REPLY]
        return (full or [each for each, _ in answered] or self.work or self.exchanges)[-1]

    @property
    def open_steps(self) -> list[Step]:
        """The agent's own list if it kept one, or else what its last answer left to do."""
        if self.written:
            return [Step(self.written.open, self.written.note)] if self.written.open else []
        plans = [message for exchange in self.exchanges for message in exchange.messages if message.role == "plan"]
        if plans and plans[-1].text != Message.NO_OPEN_STEPS:
            return [Step(text, plans[-1]) for text in plans[-1].text.splitlines()]
        if not (answer := self.exchanges[-1].answer):
            return []
        return [Step(text, answer) for text in listed_steps_in(answer.text) or next_steps_in(answer.text)]


def card_of(exchanges: Sequence[Exchange], written: Written | None = None) -> Card | None:
    if not exchanges:
        return None
    work = (*filter(is_work, exchanges),)
    if not written:
        return Card(sourced_title_of(exchanges), (*exchanges,), work)
    is_behind = any(each.time > written.note.time for each in work)
    return Card(Title(written.goal, (written.note,)), (*exchanges,), work, None if is_behind else written)


def stored_exchanges(catalog: Catalog, session: StoredSession) -> list[Exchange]:
    """Those that still hold. Of a long session only the beginning and the end are read."""
    stretches = sessions.ends(catalog, session, _FIRST_READ, _LAST_READ)
    return without_heartbeats([exchange for stretch in stretches for exchange in current_exchanges(catalog, stretch)])


def without_heartbeats(exchanges: list[Exchange]) -> list[Exchange]:
    """Less the turns that a script put into a person's session. One that opened the session says what it is about."""
    if not any(message.is_typed for exchange in exchanges for message in exchange.messages):
        return exchanges
    return exchanges[:1] + [each for each in exchanges[1:] if each.messages[0].sender != SCRIPT]


def current_exchanges(catalog: Catalog, messages: Sequence[Message]) -> list[Exchange]:
    """Without what was undone or superseded. The work on a request goes with it."""
    holding = current(catalog, messages)

    def kept(some: tuple[Message, ...]) -> tuple[Message, ...]:
        return tuple(message for message in some if message.id in holding)

    exchanges = []
    for exchange in exchanges_of(messages):
        if exchange.messages[0].id in holding:
            exchanges.append(Exchange(kept(exchange.messages), kept(exchange.prompts), kept(exchange.replies)))
        elif later := [message for message in kept(exchange.messages) if message.role == "user"]:
            exchanges += exchanges_of(kept(exchange.messages[exchange.messages.index(later[0]) :]))
    return exchanges


def without_muted(exchanges: list[Exchange], muted: Set[str]) -> list[Exchange]:
    """An exchange goes whole if anything said in it is muted. Of its work, only the muted part goes."""
    if not muted:
        return exchanges
    kept = (each for each in exchanges if muted.isdisjoint(said.id for said in (*each.prompts, *each.replies)))
    left = (replace(each, messages=tuple(one for one in each.messages if one.id not in muted)) for each in kept)
    return [rest for exchange in left if exchange.messages and (rest := _without_muted_sentences(exchange, muted))]


def _without_muted_sentences(exchange: Exchange, muted: Set[str]) -> Exchange | None:
    """If a request only stated a rule and no file changed, the answer only repeats it."""
    given = {said.id: as_given(said, muted) for said in (*exchange.prompts, *exchange.replies)}
    if all(given[said.id] is said for said in (*exchange.prompts, *exchange.replies)):
        return exchange

    def left(messages: tuple[Message, ...]) -> tuple[Message, ...]:
        return tuple(filter(None, (given.get(message.id, message) for message in messages)))

    rest = Exchange(left(exchange.messages), left(exchange.prompts), left(exchange.replies))
    return rest if rest.prompts or exchange.edited or (rest.replies and not exchange.prompts) else None


def is_work(exchange: Exchange) -> bool:
    asked = [prompt.text for prompt in exchange.prompts if not says_nothing(prompt.text)]
    if asked and all(wraps_up(text) or asks_for_a_recap(text) for text in asked):
        return False
    if exchange.edited or any(len(reply.text) > _LONG_REPLY for reply in exchange.replies):
        return True
    return bool(asked) and not exchange.is_chore


def request_of(exchange: Exchange) -> Message | None:
    """The first prompt that says what is wanted, or the approved plan that a session opened with."""
    if not exchange.request and heading_of(exchange.messages[0].text):
        return exchange.messages[0]
    telling = (prompt for prompt in exchange.prompts if not (says_nothing(prompt.text) or wraps_up(prompt.text)))
    return next(telling, exchange.request)


def result_of(exchange: Exchange) -> Message | None:
    """Its answer, unless that is a short afterword to a full one, with nothing changed or asked in between."""
    if not (answer := exchange.answer) or answer is request_of(exchange):
        return None
    if len(answer.text) < _SHORT_REPLY:
        for message in reversed(exchange.messages[: exchange.messages.index(answer)]):
            if message.role == "edit" or message in exchange.prompts or message is request_of(exchange):
                break
            if message in exchange.replies and len(message.text) > _LONG_REPLY:
                return message
    return answer


def sourced_title_of(exchanges: Sequence[Exchange]) -> Title:
    """What the work was: from the first request that names a subject, or failing that from what the agent found."""
    titles = (title for title in _titles(exchanges[:_EXCHANGES_FOR_A_TITLE]) if title.sentence)
    return next(titles, Title("", ()))


def _titles(exchanges: Sequence[Exchange]) -> Iterator[Title]:
    """Best first. Some are empty."""
    for exchange in sorted(exchanges, key=lambda each: not is_work(each)):
        if not exchange.request:  # A session may open with a plan that the person approved in another.
            yield Title(heading_of(exchange.messages[0].text), exchange.messages[:1])
        for prompt in exchange.prompts:
            yield Title(heading_of(prompt.text) or _headline(prompt), (prompt,))
        # Such as "/review", "fix the tests" or a pasted log: the answer says what it was about.
        lead = _lead(request.text) if (request := request_of(exchange)) else ""
        for reply in sorted(exchange.replies, key=lambda each: len(each.text) <= _LONG_REPLY):
            if (found := _headline(reply)) and (is_work(exchange) or exchange.is_chore):
                yield Title(lead + found, (*filter(None, [request]), reply))
    messages = [message for exchange in exchanges for message in exchange.messages]
    for message in sorted(messages, key=lambda each: each.role != "user"):
        yield Title(one_line(message.text[: TITLE_CHARACTERS * 4]), (message,))


def _lead(request: str) -> str:
    """A request that names no subject, or if that is long, a first word such as "Review"."""
    asked = "" if is_paste(request) else next(iter(headlines(request, is_typed=True)), "")
    if len(asked) > _LONGEST_LEAD:
        asked = verb if is_chore(verb := asked.split()[0]) else ""
    return f"{asked}: " if asked else ""


def _headline(message: Message) -> str:
    """Its first sentence that names a subject, be it only by one word."""
    lines = headlines(message.text, is_typed=message.role == "user")[:8]
    counted = [(len(subject_terms(_HOST_COMMAND.sub("", line[:TITLE_CHARACTERS]))), line) for line in lines]
    telling = (line for terms, line in counted if terms >= 2 and not INSTRUCTION.matches(" ".join(line.split()[:2])))
    return next(telling, "") or next((line for terms, line in counted if terms and len(line.split()) > 2), "")

"""A session's card: its plain facts as they hold today, and what a review wrote of it."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from plugin_core.card_facts import LONG_REPLY, Facts, Task, facts_of
from plugin_core.cards.written import Written, written_card
from plugin_core.exchanges import Exchange
from plugin_core.language.quotes import NEXT_STEPS, next_steps_in, quote, sentences_in, task_in, telling_part
from plugin_core.language.subjects import subject_terms
from plugin_core.language.tasks import PLAN
from plugin_core.language.wording import phrase
from plugin_core.records import Item, Message
from plugin_core.store import cards
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import as_given, is_whole
from plugin_core.store.standing import current, notes_standing_for
from plugin_core.util.text import clip, one_line

TITLE_CHARACTERS = 70
_LONGEST_LEAD, _LONGEST_ASIDE = 50, 100
_LINK = re.compile(r"https?://\S{1,300}?/(?:pull|merge_requests|issues)/(\d+)\S*")
_FOLDERS_OF_A_PATH = re.compile(r"(?<![\w:/.-])[@~]?/?(?:[\w.-]+/){2,}(?=[\w.-]*\.[a-z]\w*\b(?!/))")
_CLOSING_STOP = re.compile(r"(?<=[^\s./:,;!])[.:,;!]+\Z")
COURTESY = phrase(
    r"\A(?:(?:hi|hey|hello|ok(?:ay)?|so|now|hmm+|please|(?:can|could|would) (?:you|we)|let['’]?s"
    r"|i(?: need| want|['’]d like| would like) (?:you )?to)(?:[,!]|(?!\S))\s*+)+",
    examples=["Hi, can you please add a retry?", "ok, let's drop the cache", "I'd like to rename it"],
    near_misses=["Nowhere is it set.", "So-called orphans stay."],
)


class Quote(NamedTuple):
    text: str = ""
    sources: tuple[Item, ...] = ()
    """Whoever saves the text lists these as quoted, so that forgetting one clears the copy."""


@dataclass(frozen=True, eq=False)
class Card:
    facts: Facts
    written: Written | None = None

    @cached_property
    def last(self) -> Message:
        """What is captured after a host was killed may have no branch."""
        return replace(self.facts.last, branch=self.facts.last.branch or self.facts.first.branch)

    @cached_property
    def review(self) -> Written | None:
        """What a review wrote, unless there has been work since. Then that gives only the goal."""
        task = self.facts.tasks[-1]
        latest = max(message.time for message in (*task.asked, *task.edits, *filter(None, [task.answer])))
        return self.written if self.written and latest <= self.written.note.time else None

    def goal(self, limit: int) -> Quote:
        if self.written:
            return Quote(clip(self.written.goal, limit), (self.written.note,))
        return subject_of(self.facts.tasks[0], limit)

    def title(self, limit: int = TITLE_CHARACTERS) -> Quote:
        """The goal as a heading. Failing that, the first words that were said."""
        goal, first = self.goal(limit), self.facts.first
        text, sources = goal if goal.text else Quote(clip(one_line(first.text[: limit * 4]), limit), (first,))
        return Quote(text if self.written else _as_a_title(text), sources)

    @cached_property
    def main_task(self) -> Task:
        """The last that changed files or had a full answer. A quick question after it is not the outcome."""
        if (last := self.facts.tasks[-1]).edits and not last.answer:
            return last
        answered = [(task, task.answer.text) for task in self.facts.tasks[-3:] if task.answer]
        telling = [(task, text) for task, text in answered if telling_part(text, LONG_REPLY, is_typed=False)]
        full = [(task, text) for task, text in telling if task.edits or len(text) > LONG_REPLY]
        return (full or telling or answered)[-1][0] if answered else self.facts.tasks[-1]

    def outcome(self, limit: int) -> Quote:
        if self.review:
            return Quote(clip(self.review.outcome, limit), (self.review.note,))
        return answer_to(self.main_task, limit)

    @cached_property
    def open_steps(self) -> list[Quote]:
        if self.review:
            return [Quote(self.review.open, (self.review.note,))] if self.review.open else []
        if not (source := self.facts.steps):
            return []
        steps = source.text.splitlines() if source.role == "plan" else next_steps_in(source.text)
        return [Quote(step, (source,)) for step in steps]

    @cached_property
    def edits(self) -> list[Message]:
        """The last of each file, latest first."""
        last = {edit.text: edit for task in self.facts.tasks for edit in task.edits}
        return sorted(last.values(), key=lambda edit: edit.time)[::-1]


def card_for(catalog: Catalog, session_key: int, muted: Set[str] = frozenset()) -> Card | None:
    """None if nothing of the session holds. If a stored fact no longer does, the rest of the session is asked."""
    facts = cards.stored_facts(catalog, session_key)
    if not (facts and _all_hold(catalog, facts.messages, muted)):
        facts = facts_of(as_they_hold(catalog, cards.ends_of(catalog, session_key), muted))
    return Card(_less_what_is_noted(catalog, facts), written_card(catalog, facts.last, muted)) if facts else None


def _less_what_is_noted(catalog: Catalog, facts: Facts) -> Facts:
    """Stating a rule, or asking for a note, was no part of the session's work. The note says it."""
    noted = notes_standing_for(catalog, (prompt.id for task in facts.tasks for prompt in task.asked))
    tasks = tuple(task for task in facts.tasks if task.edits or any(prompt.id not in noted for prompt in task.asked))
    return replace(facts, tasks=tasks or facts.tasks)


def card_of(catalog: Catalog, exchanges: Sequence[Exchange], muted: Set[str] = frozenset()) -> Card | None:
    """For a part of a session, such as one day of it."""
    facts = facts_of(as_they_hold(catalog, exchanges, muted))
    return Card(facts) if facts else None


def title_of(catalog: Catalog, message: Message, muted: Set[str] = frozenset(), limit: int = TITLE_CHARACTERS) -> Quote:
    """That of the session which the message is from."""
    card = card_for(catalog, cards.key_of_session(catalog, message), muted)
    return card.title(limit) if card else Quote()


def quick_title_of(catalog: Catalog, message: Message, muted: Set[str]) -> Quote:
    """For a prompt's few milliseconds: from the stored facts alone, and none if its own words no longer hold."""
    facts = cards.stored_facts(catalog, cards.key_of_session(catalog, message))
    title = Card(facts).title() if facts else Quote()
    return (
        title if _all_hold(catalog, [each for each in title.sources if isinstance(each, Message)], muted) else Quote()
    )


def names_a_subject(task: Task) -> bool:
    return len(subject_terms(task.asked[0].text[:300])) >= 2


def request_of(task: Task, limit: int) -> Quote:
    """For a later request, which may well be such as "yes, but make it six"."""
    text = _shortened(task.asked[0].text)
    return Quote(quote(text, limit, is_typed=True) or clip(one_line(text), limit), task.asked[:1])


def subject_of(task: Task, limit: int) -> Quote:
    """From the request. If that is such as "/review" or a pasted log, the answer says what it was about."""
    return next((each for each in _subjects(task, limit) if each.text), Quote())


def _subjects(task: Task, limit: int) -> Iterator[Quote]:
    for prompt in task.asked:
        text = task_in(prompt.text, task.answer.text if task.answer else "") or prompt.text
        said = telling_part(_shortened(text), limit, is_typed=True)
        only_leads_up = len(text) > len(said) + _LONGEST_ASIDE and len(subject_terms(said)) < 2  # As to a log.
        yield Quote("" if only_leads_up else said, (prompt,))
    request = task.asked[0]
    lead = next(filter(None, sentences_in(_shortened(request.text), is_typed=True)), "").rstrip(".?:")
    lead = f"{clip(_as_a_title(lead), _LONGEST_LEAD)}: " if lead else ""
    if task.answer and (found := telling_part(_shortened(task.answer.text), limit - len(lead), is_typed=False)):
        yield Quote(lead + found, (request, task.answer))
    if lead and not re.fullmatch(r"[/$]\S+: ", lead):
        yield Quote(quote(request.text, limit, is_typed=True), (request,))


def answer_to(task: Task, limit: int) -> Quote:
    """Without its next steps, which may have been overtaken."""
    if not task.answer:
        return Quote()
    if PLAN.matches(task.answer.text[:3_000]) and (plan := task_in(task.answer.text, "")):
        return Quote(f"a plan, {quote(plan, limit - 8, is_typed=True)}", (task.answer,))
    label = NEXT_STEPS.matches(text := _shortened(task.answer.text))
    return Quote(quote(text[: label.start()].strip() if label else text, limit, is_typed=False), (task.answer,))


def _shortened(text: str) -> str:
    return _FOLDERS_OF_A_PATH.sub("", _LINK.sub(r"#\1", text[:10_000]))


def _as_a_title(text: str) -> str:
    if (courtesy := COURTESY.matches(text)) and text[courtesy.end() :]:
        text = text[courtesy.end() :].removesuffix("?")
    word = text.partition(" ")[0]
    return _CLOSING_STOP.sub("", text[0].upper() + text[1:] if word.isalpha() and word.islower() else text)


def _all_hold(catalog: Catalog, messages: list[Message], muted: Set[str]) -> bool:
    is_unmuted = all(message.id not in muted and is_whole(message, muted) for message in messages)
    return is_unmuted and current(catalog, messages) >= {message.id for message in messages}


def as_they_hold(catalog: Catalog, exchanges: Sequence[Exchange], muted: Set[str] = frozenset()) -> list[Exchange]:
    """Without what is undone, superseded or muted. The work on a request goes with it."""
    holding = current(catalog, [message for exchange in exchanges for message in exchange.messages])
    return without_muted(reduced_to(exchanges, holding), muted)


def reduced_to(exchanges: Sequence[Exchange], holding: Set[str]) -> list[Exchange]:
    """Each from its first prompt that is among these ids, and with no other messages."""
    kept = []
    for exchange in exchanges:
        openers = (each for each in (exchange.messages[0], *exchange.prompts) if each.id in holding)
        if opener := next(openers, None):
            rest = exchange.messages[exchange.messages.index(opener) :]
            kept.append(_only(exchange, {each.id: each for each in rest if each.id in holding}))
    return kept


def without_muted(exchanges: list[Exchange], muted: Set[str]) -> list[Exchange]:
    """An exchange goes whole if anything said in it is muted. Of its work, only the muted part goes."""
    if not muted:
        return exchanges
    kept = []
    for exchange in (each for each in exchanges if muted.isdisjoint(one.id for one in (*each.prompts, *each.replies))):
        given = (as_given(message, muted) for message in exchange.messages if message.id not in muted)
        rest = _only(exchange, {message.id: message for message in given if message})
        # If a request only stated a rule and no file changed, the answer only repeats it.
        if rest.messages and (rest.prompts or rest.edited or not exchange.prompts):
            kept.append(rest)
    return kept


def _only(exchange: Exchange, kept: dict[str, Message]) -> Exchange:
    def of(messages: tuple[Message, ...]) -> tuple[Message, ...]:
        return tuple(kept[message.id] for message in messages if message.id in kept)

    return replace(exchange, messages=of(exchange.messages), prompts=of(exchange.prompts), replies=of(exchange.replies))

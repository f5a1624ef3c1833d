"""Session cards as an agent reads them.

An id in square brackets follows a whole message, and one in round brackets a part of one. When a transcript is read
back, only the first kind is taken as shown.
"""

import re
from collections.abc import Sequence

from plugin_core.cards.card import TITLE_CHARACTERS, Card, request_of, result_of
from plugin_core.cards.written import Written
from plugin_core.envelope import Line, by_line
from plugin_core.exchanges import Exchange
from plugin_core.language.commentary import is_pleasantry, says_nothing
from plugin_core.language.sentences import essence
from plugin_core.language.subjects import (
    heading_of,
    is_paste,
    next_steps_in,
    opening_of,
    subject_terms,
    typed_part,
    wraps_up,
)
from plugin_core.language.typed import own_sentences
from plugin_core.records import Message
from plugin_core.rules.phrases import MAY_BE_A_RULE
from plugin_core.util.text import clip, one_line
from plugin_core.util.times import day

_DANGLING = re.compile(r"(?<=[.!?;]) (?:(?![.!?;] ).)*:\Z")  # It leads up to something that was left out.
_NEARLY_WHOLE = 0.85
_SHORTEST_QUOTE = 110
_MOST_REQUESTS = 6
_SHORT_SESSION = 3
_SHORT_ANSWER = 200
_ID_AND_NAME = 27
"""What a line takes beside its quotation."""


def detailed(card: Card, room: int, with_branch: bool, with_open_steps: bool = True) -> Line:
    """Goal, outcome and open steps, then as many of its other main requests as fit, each with its answer."""
    if card.written:
        return _as_written(card, card.written, room, with_branch, with_open_steps)
    goal, outcome = card.goal, card.outcome
    heading = Line(f"### {when_and_where(card.last, with_branch)}")
    asked = max(min(room // 6, 240), _SHORTEST_QUOTE)
    told = {id(outcome): _request(outcome, "asked", asked)}  # Exchanges are slow to hash.
    told[id(goal)] = _request(goal, "goal", asked + (room // 8 if goal is outcome else 0))
    ending = [*_afterwards(card), *_open_steps(card, room // 5)] if with_open_steps else []
    ending += _files(card, max(room // 10, 70))

    def lines() -> list[Line]:
        return [heading, *(line for each in card.exchanges for line in told.get(id(each), [])), *ending]

    def left() -> int:
        return room - sum(len(line.text) + 1 for line in lines()) - _ID_AND_NAME

    others = _main_requests(card)
    share = left() // 3 if others else left() if goal is outcome else left() * 2 // 3
    told[id(outcome)] += _result(outcome, "outcome", max(min(share, 600), min(left(), 160), _SHORTEST_QUOTE))
    for exchange in [*others[:1], *([] if goal is outcome else [goal]), *others[1:]]:
        if exchange is not goal and left() >= _SHORTEST_QUOTE:
            told[id(exchange)] = _request(exchange, "asked", _SHORTEST_QUOTE)
        if id(exchange) in told and left() >= _SHORTEST_QUOTE:
            told[id(exchange)] += _result(exchange, "answer", min(left(), 140 if others else 300))
    return joined(lines())


def _as_written(card: Card, written: Written, room: int, with_branch: bool, with_open_steps: bool) -> Line:
    """A review's lines, then the main requests themselves, which hold the details."""
    parts = {"goal": written.goal, "outcome": written.outcome, "open steps": written.open if with_open_steps else ""}
    text = "\n".join(f"{name}: {clip(part, max(room // 3, _SHORTEST_QUOTE))}" for name, part in parts.items() if part)
    lines = [
        Line(f"### {when_and_where(card.last, with_branch)}"),
        Line(f"{text} ({written.note.id})", quoted=(written.note.id,)),
        *_files(card, max(room // 10, 70)),
    ]
    for exchange in (card.outcome, *_main_requests(card)):
        left = room - sum(len(line.text) + 1 for line in lines) - 2 * _ID_AND_NAME - _SHORTEST_QUOTE
        if left >= _SHORTEST_QUOTE and result_of(exchange):
            lines += [*_request(exchange, "asked", _SHORTEST_QUOTE), *_result(exchange, "answer", min(left, 300))]
    return joined(lines)


def in_a_line(card: Card, with_branch: bool = True, is_roomy: bool = False) -> Line:
    """Its date, branch and title. With room, also how a short session ended."""
    sources, text = card.title.sources, clip(card.title.sentence, TITLE_CHARACTERS * (2 if is_roomy else 1))
    about = when_and_where(card.last, with_branch, with_host=False)
    title = Line(f"- {about}: {text} ({sources[-1].id})", quoted=tuple(s.id for s in sources))
    if card.written:
        outcome = f" outcome: {clip(card.written.outcome, 140)}" if is_roomy and card.written.outcome else ""
        return Line(title.text + outcome, quoted=title.quoted)
    is_told = is_roomy and len(card.work) <= _SHORT_SESSION and result_of(card.outcome) not in sources
    name = "outcome" if card.outcome is card.goal else "later"  # It may answer another request than the title's.
    return joined([title, *(_result(card.outcome, name, 140) if is_told else [])], " ")


def goal_text(card: Card, limit: int) -> str:
    if card.written:
        return clip(card.written.goal, limit)
    request = request_of(card.goal)
    return (clip(heading_of(request.text), limit) or quoted(request, limit)) if request else ""


def outcome_text(card: Card, limit: int) -> str:
    if card.written:
        return clip(card.written.outcome, limit)
    return quoted(result, limit, card.title.sentence) if (result := result_of(card.outcome)) else ""


def quoted(message: Message, limit: int, about: str = "") -> str:
    """On one line. `about` is the request that it answers."""
    text, is_typed = message.text, message.role == "user"
    for step in [] if is_typed else next_steps_in(text):
        text = text.replace(step, "").strip() or text
    if len(text) > limit:
        text = opening_of(text, limit * 2 // 3 if is_typed else limit, is_typed) or text
    chosen = essence(text, dict.fromkeys(subject_terms(about), 1.0), limit, is_typed)
    if is_typed or (len(text) > limit and len(chosen) < limit // 2):  # Its long sentences are those that say something.
        return clip(essence(text, {}, limit * 10, is_typed), limit)
    return _DANGLING.sub("", chosen)


def quotation(name: str, message: Message, limit: int, about: str = "") -> Line:
    return sourced(f"{name}: ", quoted(message, limit, about), message)


def sourced(lead: str, text: str, message: Message) -> Line:
    """`text` is taken from the message, and counts as showing it if little is left out."""
    if len(message.text) <= 2 * len(text) and len(one_line(text)) >= len(one_line(message.text)) * _NEARLY_WHOLE:
        return Line(f"{lead}{text} [{message.id}]", (message.id,))
    return Line(f"{lead}{text} ({message.id})", quoted=(message.id,))


def joined(lines: Sequence[Line], separator: str = "\n") -> Line:
    return Line(
        separator.join(line.text for line in lines),
        tuple(id for line in lines for id in line.ids),
        tuple(id for line in lines for id in line.quoted),
    )


def when_and_where(message: Message, with_branch: bool = True, with_host: bool = True) -> str:
    branch, host = message.branch if with_branch else "", message.host if with_host else ""
    parts = (day(message.time), by_line(message), clip(one_line(branch), 40), clip(one_line(host), 24))
    return " · ".join(filter(None, parts))


def _request(exchange: Exchange, name: str, limit: int) -> list[Line]:
    if not (request := request_of(exchange)):
        return []
    if heading := heading_of(request.text):  # A plan's own title says most.
        return [Line(f"{name}: {clip(heading, limit)} ({request.id})", quoted=(request.id,))]
    if is_paste(request.text) and not subject_terms(typed_part(request.text)):
        return [quotation("pasted", request, 70)]
    return [quotation(name, request, limit)]


def _result(exchange: Exchange, name: str, limit: int) -> list[Line]:
    about = " ".join(prompt.text[:600] for prompt in exchange.prompts)
    if not (result := result_of(exchange)):
        return []
    if not (later := _later_request(exchange, result)):
        return [quotation(name, result, limit, about)]
    then = quotation("then", later, _SHORTEST_QUOTE)
    if earlier := _answer_before_a_rule(exchange, later):
        return [quotation(name, earlier, limit, about), then]
    return [then, quotation(name, result, limit, about)]


def _answer_before_a_rule(exchange: Exchange, prompt: Message) -> Message | None:
    """If the prompt only lays down a rule and no file changes after it, the answer before it still tells the work."""
    position = exchange.messages.index(prompt)
    is_only_a_rule = all(map(MAY_BE_A_RULE.matches, own_sentences(prompt.text) or [""]))
    if not is_only_a_rule or any(message.role == "edit" for message in exchange.messages[position:]):
        return None
    return earlier if (earlier := exchange.messages[position - 1]) in exchange.replies else None


def _later_request(exchange: Exchange, result: Message) -> Message | None:
    """What a short answer replies to, if that is not the request. Without it, it would pass for the request's."""
    before = exchange.messages[: exchange.messages.index(result)]
    prompts = [prompt for prompt in exchange.prompts if prompt in before]
    if len(result.text) >= _SHORT_ANSWER or not prompts[1:] or prompts[-1] is request_of(exchange):
        return None
    return prompts[-1] if before[before.index(prompts[-1]) - 1].role == "assistant" else None


def _afterwards(card: Card) -> list[Line]:
    """A request that was cut off, perhaps by a usage limit, or else whether the work was committed."""
    last = card.exchanges[-1]
    if last is card.outcome or last is card.goal or not (request := request_of(last)):
        return []
    if not result_of(last):
        ending = last.messages[-1]
        is_acknowledged = ending.role == "assistant" and is_pleasantry(ending.text)  # Such as "Noted."
        return [] if is_acknowledged or says_nothing(request.text) else [quotation("not answered", request, 200)]
    return _result(last, "afterwards", 100) if wraps_up(request.text) else []


def _main_requests(card: Card) -> list[Exchange]:
    """Apart from goal and outcome: the last, then those that changed most files or took most explaining."""

    def weight(exchange: Exchange) -> tuple[bool, float]:
        named = subject_terms(typed_part(exchange.prompts[0].text))
        explained = max(len(reply.text) for reply in exchange.replies)
        return exchange is card.work[-1], min(len(named) / 3, 2) + min(len(exchange.edited) / 2, 2) + min(
            explained / 2_000, 1
        )

    apart = (card.goal, card.outcome)
    others = [
        each for each in card.work[-40:] if each.prompts and each.answer and not any(each is one for one in apart)
    ]
    return sorted(others, key=weight)[::-1][:_MOST_REQUESTS]


def _open_steps(card: Card, limit: int) -> list[Line]:
    if not (steps := card.open_steps):
        return []
    text, id = clip(one_line("; ".join(step.text for step in steps)), max(limit, _SHORTEST_QUOTE)), steps[0].source.id
    return [Line(f"open steps: {text} ({id})", quoted=(id,))]


def _files(card: Card, limit: int) -> list[Line]:
    edits = [message for exchange in card.exchanges for message in exchange.messages if message.role == "edit"]
    paths = list(dict.fromkeys(edit.text for edit in reversed(edits)))
    shown = paths[:1]
    while len(shown) < len(paths) and len(", ".join(paths[: len(shown) + 1])) <= limit:
        shown = paths[: len(shown) + 1]
    more = f" and {len(paths) - len(shown)} more" if len(shown) < len(paths) else ""
    sources = tuple(edit.id for edit in edits if edit.text in shown)
    return [Line(f"files changed: {clip(one_line(', '.join(shown)), 150)}{more}", quoted=sources)] if paths else []

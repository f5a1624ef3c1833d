"""The plain facts of a session's card: which of its messages tell what it was for, and how it stopped.

This is the one definition. `store/cards.py` applies it at capture, and `cards/` puts the result into words.
"""

import ntpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from plugin_core.exchanges import Exchange
from plugin_core.language.checks import kinds_of_check
from plugin_core.language.commands import hides_failure
from plugin_core.language.commentary import is_pleasantry, says_nothing
from plugin_core.language.recap import question_in
from plugin_core.language.subjects import pull_request_linked_in, wraps_up
from plugin_core.records import HOST, SCRIPT, Message

_SHORT_REPLY, LONG_REPLY = 200, 600
_LATER_PROMPTS, _MOST_EDITS, _COMMANDS_READ = 3, 30, 40
_COMMITS = re.compile(r"\bgit (?:commit|push)\b")
_OPENS_A_PULL_REQUEST = re.compile(r"\b(?:pr|mr) create\b")


class Task(NamedTuple):
    """What a card keeps of one exchange."""

    asked: tuple[Message, ...]
    """The request or the approved plan, then the last things that the person added. A plan has the agent's role."""
    answer: Message | None
    edits: tuple[Message, ...]


@dataclass(frozen=True)
class Facts:
    first: Message
    last: Message
    """It gives the session's time, host, branch and folder."""
    tasks: tuple[Task, ...]
    """At least one. Greetings and chores such as "commit this" are tasks only if there was nothing else."""
    has_work: bool
    is_cut_off: bool
    """Its last turn has no end. It may still be running."""
    failure: tuple[Message, ...]
    """A test or lint command that failed when it was last run, then its error if that is known."""
    steps: Message | None
    """The agent's own to-do list, or else its last answer, which may say what is left."""
    pull_request: Message | None
    """The reply that links to one which the session opened."""

    @property
    def messages(self) -> list[Message]:
        of_tasks = (each for task in self.tasks for each in (*task.asked, task.answer, *task.edits))
        return [*filter(None, (self.first, *of_tasks, *self.failure, self.steps, self.pull_request, self.last))]


def facts_of(exchanges: Sequence[Exchange]) -> Facts | None:
    if any(
        each.messages[0].is_typed for each in exchanges
    ):  # A scheduler's turns in a person's session are not theirs.
        exchanges = [*exchanges[:1], *(each for each in exchanges[1:] if each.messages[0].sender != SCRIPT)]
    if not exchanges:
        return None
    work = [each for each in exchanges if is_work(each)]
    said = [message for exchange in exchanges for message in exchange.messages]
    failure, last = failure_in(said), said[-1]
    is_in_work = bool(work) and work[-1] is exchanges[-1]
    return Facts(
        first=said[0],
        last=last,
        tasks=tuple(map(task_of, work or exchanges)),
        has_work=bool(work or failure),
        is_cut_off=last.speaker == HOST or (is_in_work and _has_no_end(exchanges[-1])),
        failure=failure,
        steps=_steps(exchanges[-1], work[-1]) if work else None,
        pull_request=next(filter(None, map(_pull_request, reversed(exchanges))), None),
    )


def is_work(exchange: Exchange) -> bool:
    asked = [prompt.text for prompt in exchange.prompts if not says_nothing(prompt.text)]
    if asked and all(wraps_up(text) or question_in(text) for text in asked):
        return False
    if exchange.edited or any(len(reply.text) > LONG_REPLY for reply in exchange.replies):
        return True
    return bool(asked) and not exchange.is_chore


def task_of(exchange: Exchange) -> Task:
    opening = exchange.messages[0]
    prompts = [prompt for prompt in exchange.prompts if prompt is not opening and not wraps_up(prompt.text)]
    edits = [message for message in exchange.messages if _changes_the_project(message)]
    return Task((opening, *prompts[-_LATER_PROMPTS:]), _result_of(exchange), tuple(edits[-_MOST_EDITS:]))


def failure_in(said: Sequence[Message]) -> tuple[Message, ...]:
    """The latest check that failed, unless one of its kind has been run since, or the work was committed."""
    runs = [number for number, each in enumerate(said) if each.role == "command" and each.exit_code is not None]
    runs = runs[-_COMMANDS_READ:]
    for number in takewhile(lambda each: not _has_committed(said[each]), reversed(runs)):
        if (run := said[number]).exit_code and (kinds := kinds_of_check(run.text)):
            error = [each for each in said[number + 1 : number + 2] if each.role == "error" and each.speaker != HOST]
            is_rerun = any(kinds & kinds_of_check(said[later].text) for later in reversed(runs) if later > number)
            # After a pipe the exit code is a filter's, and `grep` fails when it finds no failure.
            if not is_rerun and (error or not hides_failure(run.text)):
                return (run, *error)
    return ()


def _changes_the_project(message: Message) -> bool:
    """Hosts keep plans and notes in files of their own. Release 0.1 stored whole paths for all."""
    is_outside = ntpath.isabs(message.text) or message.text.startswith("/")
    return message.role == "edit" and (not is_outside or message.text.startswith(message.cwd))


def _has_committed(run: Message) -> bool:
    return run.exit_code == 0 and bool(_COMMITS.search(run.text))


def _result_of(exchange: Exchange) -> Message | None:
    """Its answer, unless that is a short afterword to a full one, with nothing changed or asked in between."""
    if not (answer := exchange.answer) or answer is exchange.messages[0]:
        return None
    if len(answer.text) < _SHORT_REPLY:
        for message in reversed(exchange.messages[1 : exchange.messages.index(answer)]):
            if message.role == "edit" or message in exchange.prompts:
                break
            if message in exchange.replies and len(message.text) > LONG_REPLY:
                return message
    return answer


def _has_no_end(exchange: Exchange) -> bool:
    """The agent owes an answer. Work that got as far as a commit needs none."""
    for message in reversed(exchange.messages):
        if message.role == "assistant":
            return (
                message not in exchange.replies and not is_pleasantry(message.text) and not _thanks(exchange, message)
            )
        if message.role == "command" and message.exit_code is not None:
            return not _has_committed(message)
        if message.role == "read" or _changes_the_project(message) or message in exchange.prompts:
            return True
    return False


def _thanks(exchange: Exchange, reply: Message) -> bool:
    """Whether it replies to a bare "thanks"."""
    before = exchange.messages[exchange.messages.index(reply) - 1]
    return before.role == "user" and before not in exchange.prompts and is_pleasantry(before.text)


def _steps(last: Exchange, last_work: Exchange) -> Message | None:
    """Agents leave old lists unticked, so only one from the latest work counts."""
    plans = [message for exchange in (last_work, last) for message in exchange.messages if message.role == "plan"]
    if plans and plans[-1].text != Message.NO_OPEN_STEPS:
        return plans[-1]
    return None if last.answer is last.messages[0] else last.answer


def _pull_request(exchange: Exchange) -> Message | None:
    if not any(each.exit_code == 0 and _OPENS_A_PULL_REQUEST.search(each.text) for each in exchange.messages):
        return None
    return next((reply for reply in reversed(exchange.replies) if pull_request_linked_in(reply.text)), None)

"""An exchange: a request, what the person added while it was in hand, the answer, and the work that went with it.

This is the one definition. The catalog applies it as messages arrive, and `store/exchanges.py` reads the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from plugin_core.language.commentary import commentary_in, is_pleasantry, says_nothing
from plugin_core.language.specificity import is_chore
from plugin_core.records import HOOK, Message

OUTSIDE_EXCHANGES = ("summary", "undone")
"""The roles of a host's summaries and of its marks of undoing."""
_LONGEST_INTERRUPTION_SECONDS = 3_600
_LONGEST_COURTESY = 200


@dataclass(frozen=True)
class Exchange:
    messages: tuple[Message, ...]
    """All of it in order, commentary included."""
    prompts: tuple[Message, ...]
    """The request, then whatever the person added, corrected or refused. No bare "yes"."""
    replies: tuple[Message, ...]
    """The agent's answers, findings and plans, without its commentary."""

    @property
    def request(self) -> Message | None:
        return self.prompts[0] if self.prompts else None

    @property
    def answer(self) -> Message | None:
        """The last reply, unless the person then stepped in and nothing more came."""
        return next(reversed(self.standing_replies), None)

    @cached_property
    def standing_replies(self) -> list[Message]:
        """What the agent said before the person stepped in may be the very thing that they refused."""
        since = self.messages[self.messages.index(self.prompts[-1]) :] if self.prompts[1:] else self.messages
        ids = {message.id for message in since}
        return [reply for reply in self.replies if reply.id in ids]

    @property
    def opens_at(self) -> Message:
        """The message whose id stands for it, which must not lead `read` to an attempt that was turned down."""
        standing = self.standing_replies
        overruled = standing[-1:] or self.prompts[-1:] if len(standing) < len(self.replies) else ()
        return (*overruled, *self.prompts, *self.replies, *self.messages)[0]

    @cached_property
    def edited(self) -> list[str]:
        return list(dict.fromkeys(message.text for message in self.messages if message.role == "edit"))

    @cached_property
    def is_chore(self) -> bool:
        """Such as "commit this and push"."""
        return all(is_chore(prompt.text) for prompt in self.prompts) and bool(self.prompts)

    @property
    def time(self) -> float:
        return self.messages[-1].time


def exchanges_of(session: Sequence[Message]) -> list[Exchange]:
    """`session` is in the order said."""
    kept = [message for message in session if message.role not in OUTSIDE_EXCHANGES]
    commentary = commentary_in(kept) | _courtesies(kept)
    groups: list[list[Message]] = []
    for message in kept:
        if not groups or (message.role == "user" and not _carries_on(message, groups[-1], commentary)):
            groups.append([])
        groups[-1].append(message)
    return [
        Exchange(
            tuple(group),
            tuple(each for each in group if each.role == "user" and (each is group[0] or _adds_to_the_request(each))),
            tuple(each for each in group if each.role == "assistant" and each.id not in commentary),
        )
        for group in groups
    ]


def _courtesies(session: list[Message]) -> set[str]:
    """A short reply to thanks, with no work in between, answers nothing. "Sure" after a question is no thanks."""
    return {
        reply.id
        for before, prompt, reply in zip(session, session[1:], session[2:], strict=False)
        if (before.role, prompt.role, reply.role) == ("assistant", "user", "assistant")
        and len(reply.text) <= _LONGEST_COURTESY
        and "?" not in before.text[-_LONGEST_COURTESY:]
        and is_pleasantry(prompt.text)
    }


def _adds_to_the_request(prompt: Message) -> bool:
    return prompt.sender != HOOK and not says_nothing(prompt.text)


def _carries_on(prompt: Message, exchange: list[Message], commentary: set[str]) -> bool:
    """Only on evidence: it came within the turn, it interrupted the turn, or it says nothing by itself."""
    if prompt.sender == HOOK or prompt.text.startswith("> "):  # The answer to a dialog quotes its question.
        return True
    if prompt.sender != exchange[0].sender:
        return False
    if prompt.within_turn or says_nothing(prompt.text):
        return True
    last = next(message for message in reversed(exchange) if message.role != "plan" or message is exchange[0])
    has_ended = last.role == "assistant" and (last.id not in commentary or _is_last_word(last, exchange))
    return not (has_ended or is_chore(prompt.text) or prompt.time - last.time > _LONGEST_INTERRUPTION_SECONDS)


def _is_last_word(reply: Message, exchange: list[Message]) -> bool:
    """Such as "Noted." or "You are welcome": it ends a turn, though it is no answer."""
    return is_pleasantry(reply.text) or reply.id in _courtesies(exchange[-3:])

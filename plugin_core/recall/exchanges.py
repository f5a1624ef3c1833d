"""Exchanges: a request, what the person added on the way, the answer, and the work that went with it.

They are derived from a session's messages whenever they are needed, so every vault has them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from plugin_core.language.commentary import commentary_in, is_pleasantry, says_nothing
from plugin_core.language.phrases import OBJECTION
from plugin_core.language.specificity import is_chore
from plugin_core.records import HOOK, Message

_LONGEST_REPLY_TO_A_QUESTION = 400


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
        """The last reply, unless the person then objected to it and nothing more came."""
        return next(reversed(self.standing_replies), None)

    @cached_property
    def standing_replies(self) -> list[Message]:
        """What the agent said before the person's last objection may be the very thing that they objected to."""
        objections = [prompt for prompt in self.prompts[1:] if OBJECTION.matches(prompt.text)]
        since = self.messages[self.messages.index(objections[-1]) :] if objections else self.messages
        return [reply for reply in self.replies if reply in since]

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
    """`session` is in the order said. A host's summaries and marks of undoing belong to no exchange."""
    kept = [message for message in session if message.role not in ("summary", "undone")]
    commentary = commentary_in(kept)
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


def _adds_to_the_request(prompt: Message) -> bool:
    return prompt.sender != HOOK and not says_nothing(prompt.text)


def _carries_on(prompt: Message, exchange: list[Message], commentary: set[str]) -> bool:
    """Whether it only makes sense with what came before, or was typed before that had an answer."""
    if prompt.sender == HOOK or prompt.text.startswith("> "):
        return True
    if prompt.sender != exchange[0].sender:
        return False
    if says_nothing(prompt.text) or OBJECTION.matches(prompt.text):
        return True
    if is_chore(prompt.text):
        return False
    last = next(message for message in reversed(exchange) if message.role != "plan" or message is exchange[0])
    if last.role == "assistant" and last.id not in commentary:
        return "?" in last.text[-200:] and "?" not in prompt.text and len(prompt.text) <= _LONGEST_REPLY_TO_A_QUESTION
    if last.role == "assistant" and is_pleasantry(last.text):  # "Noted." ends a turn, though it is no answer.
        return False
    return not any(message.role == "assistant" and message.id not in commentary for message in exchange)

"""Session cards: what a session was for and how it ended, derived from its exchanges."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plugin_core.language.subjects import heading_of, headlines, subject_terms, typed_part
from plugin_core.recall.exchanges import Exchange
from plugin_core.records import Message
from plugin_core.util.text import clip, one_line

TITLE_CHARACTERS = 70
_EXCHANGES_FOR_A_TITLE = 6


class Title(NamedTuple):
    text: str
    sources: tuple[Message, ...]
    """Whoever saves the title lists these as quoted, so that forgetting one clears the copy."""


def title_of(exchanges: Sequence[Exchange]) -> str:
    """What the work was: from the first request that names a subject, or failing that from what the agent found."""
    return sourced_title_of(exchanges).text


def sourced_title_of(exchanges: Sequence[Exchange]) -> Title:
    titles = (title for title in _titles(exchanges[:_EXCHANGES_FOR_A_TITLE]) if title.text)
    title = next(titles, Title("", ()))
    return title._replace(text=clip(title.text, TITLE_CHARACTERS))


def _titles(exchanges: Sequence[Exchange]) -> Iterator[Title]:
    """Best first. Some are empty."""
    for exchange in exchanges:
        if not exchange.request:  # A session may open with a plan that the person approved in another.
            yield Title(heading_of(exchange.messages[0].text), exchange.messages[:1])
        for prompt in exchange.prompts:
            yield Title(heading_of(prompt.text) or _headline(prompt), (prompt,))
        if exchange.request and _is_paste(exchange.request.text):
            yield from (Title(_headline(reply), (reply,)) for reply in exchange.replies)
    for exchange in exchanges:
        asked = headlines(exchange.request.text, is_typed=True) if exchange.request else []
        lead = f"{asked[0]}: " if asked and exchange.is_chore and len(asked[0]) < TITLE_CHARACTERS / 2 else ""
        for reply in exchange.replies:
            if found := _headline(reply):
                yield Title(lead + found, (*exchange.prompts[:1], reply))
    messages = [message for exchange in exchanges for message in exchange.messages]
    for message in sorted(messages, key=lambda each: each.role != "user"):
        yield Title(one_line(message.text[: TITLE_CHARACTERS * 4]), (message,))


def _headline(message: Message) -> str:
    lines = headlines(message.text, is_typed=message.role == "user")[:8]
    counted = [(len(subject_terms(line[:TITLE_CHARACTERS])), line) for line in lines if not line.startswith("/")]
    return next((line for least in (2, 1) for count, line in counted if count >= least), "")


def _is_paste(prompt: str) -> bool:
    return len(typed_part(prompt)) * 2 < min(len(prompt), 2_000)

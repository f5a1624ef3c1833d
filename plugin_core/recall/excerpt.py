"""What the agent reads. A note is whole if it fits. An exchange is whole sentences: the question, then the answer."""

import re
from collections.abc import Mapping

from plugin_core import envelope
from plugin_core.cards.card import Quote
from plugin_core.envelope import Line, label
from plugin_core.exchanges import Exchange
from plugin_core.language.passages import closeness, passage
from plugin_core.language.terms import terms_of
from plugin_core.records import Message, Note
from plugin_core.util.text import clip, one_line

_SHORTEST_QUOTE, _LONGEST_QUESTION = 90, 220
_REPLIES_READ, _ON_TOPIC = 3, 0.7
_CHANGED = " (changed since)"
_FILES_NAMED, _CAVEAT_CHARACTERS = 3, 120
_NOT_IN_A_NAME = re.compile(r"\A\W+|[\[\]]")
"""A speaker's name starts a line, where it must not pass for a label or a heading of ours."""


def note_excerpt(note: Note, matched: str, topic: Mapping[str, float], limit: int, doubt: str, source: str) -> Line:
    """`matched` is the part that the prompt came closest to. `doubt` is what has become of its files."""
    doubt = f"\n  ({clip(one_line(doubt), _CAVEAT_CHARACTERS)})" if doubt else ""
    room = max(limit - len(label(note, source)) - len(note.title) - len(doubt) - 3, _SHORTEST_QUOTE)
    text = note.text if len(note.text) <= room else passage(matched, topic, room, is_typed=True) or clip(matched, room)
    if note.is_lesson:  # It stands alone, so the names of its files are enough.
        files = f" ({_short_names(list(note.files))})" if note.files else ""
        files = files if len(text + files) <= room else ""
        return Line(f"{label(note, source)} {envelope.indented(text + files)}{doubt}", (note.id,), note.sources)
    return Line(envelope.note_line(note, limit - len(doubt), text, source) + doubt, (note.id, *note.sources))


def exchange_excerpt(
    exchange: Exchange, title: Quote, sequel: Message | None, topic: Mapping[str, float], limit: int, has_changed: bool
) -> Line | None:
    """None if its answer cannot be had in whole sentences. `sequel` is what the person said to that answer."""
    opens, edited = exchange.opens_at, exchange.edited
    # The session's title says what a later request, such as "now the other one", is about.
    title = title if {*title.sources}.isdisjoint(exchange.prompts) else Quote()
    branch = f"on branch {clip(one_line(opens.branch), 60)}" if opens.branch else ""
    heading = " ".join(filter(None, (label(opens), title.text and f'"{title.text}"', branch)))
    files = f"edited: {_short_names(edited)}{_CHANGED if has_changed else ''}" if edited else ""

    typed = [*exchange.prompts[:1], *exchange.prompts[1:][-1:], *filter(None, [sequel])]
    room = limit - len(heading) - len(files) - 1
    share = min(room // (len(typed) + 1), _LONGEST_QUESTION) if exchange.replies else room // max(len(typed), 1)
    quotes = {prompt: _quote(prompt, topic, share) for prompt in typed}
    if exchange.replies:
        answer, quotes[answer] = _best_answer(exchange, topic, room - sum(len(quote) + 1 for quote in quotes.values()))
    if not (quotes and all(quotes.values())):
        return None
    lines = [heading, *(quotes[each] for each in (*exchange.messages, sequel) if each and each in quotes), files]
    quoted = [*(each for each in exchange.messages if each.role == "edit"), *filter(None, [sequel]), *title.sources]
    said = (*exchange.prompts, *exchange.replies)
    return Line("\n".join(filter(None, lines)), tuple(each.id for each in said), tuple(each.id for each in quoted))


def _quote(message: Message, topic: Mapping[str, float], limit: int) -> str:
    """People often type one long sentence. Its start still shows what was asked."""
    name = one_line(_NOT_IN_A_NAME.sub(" ", message.speaker)) or message.role
    who, is_typed = f"{clip(name, 30)}: ", message.role == "user"
    text = passage(message.text, topic, limit - len(who), is_typed)
    return who + (text or clip(one_line(message.text), limit - len(who))) if text or is_typed else ""


def _best_answer(exchange: Exchange, topic: Mapping[str, float], limit: int) -> tuple[Message, str]:
    """The latest reply that speaks of the topic. After a piece of work, the very last may be only "all tests pass".

    If nothing came of an objection, it is what was objected to.
    """
    replies = (exchange.standing_replies or exchange.replies[-1:])[::-1][:_REPLIES_READ]
    for reply in replies:
        if closeness(terms_of(quote := _quote(reply, topic, limit)), topic) >= _ON_TOPIC:
            return reply, quote
    return replies[0], "" if exchange.edited else _quote(replies[0], topic, limit)


def _short_names(paths: list[str]) -> str:
    names = ", ".join(clip(one_line(_short_name(path, paths)), 40) for path in paths[:_FILES_NAMED])
    return names + (f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else "")


def _short_name(path: str, among: list[str]) -> str:
    """The file's name, with as many of its folders as tell it from the others."""
    parts = path.replace("\\", "/").split("/")
    endings = ("/".join(parts[-length:]) for length in range(1, len(parts)))
    others = ["/" + other.replace("\\", "/") for other in among if other != path]
    return next((ending for ending in endings if not any(other.endswith(f"/{ending}") for other in others)), path)

"""An exchange or a note in few characters: what was asked, the person's corrections, the answer, the files."""

import os
from collections.abc import Mapping
from pathlib import Path

from plugin_core import envelope
from plugin_core.cards.card import Quote
from plugin_core.envelope import Line, label
from plugin_core.exchanges import Exchange
from plugin_core.language.sentences import essence
from plugin_core.projects import top_of
from plugin_core.recall.cue import Cue
from plugin_core.recall.outlines import Part
from plugin_core.records import Message, Note
from plugin_core.search.candidates import Candidate
from plugin_core.util.text import clip, one_line

_SHORTEST_QUOTE = 70
_FILES_NAMED = 3
_SECONDS_TO_SAVE = 600
"""A formatter or a commit hook may touch a file shortly after the exchange that edited it."""


def note_excerpt(note: Note, match: Candidate | None, topic: Mapping[str, float], limit: int) -> Line:
    room = max(limit - len(label(note)) - len(note.title) - 3, 80)
    matched = note.text[match.start : match.stop] if match else note.text
    text = note.text if len(note.text) <= room else essence(matched, topic, room, is_typed=True)
    return Line(envelope.note_line(note, limit, text), (note.id, *note.sources))


def exchange_excerpt(cue: Cue, title: Quote, part: Part, topic: Mapping[str, float], limit: int) -> Line:
    exchange, opens = part.exchange, part.exchange.opens_at
    branch = f" on branch {clip(one_line(opens.branch), 60)}" if opens.branch else ""
    heading, files = f'{label(opens)} "{title.text}"{branch}', _files_line(cue, exchange)

    own_words = {term: weight / 2 for term, weight in cue.shelf.words.weighed(part.typed.counts).items()}
    quotes: dict[Message, str] = {}
    room = limit - len(heading) - len(files) - 1
    for message, share in _by_importance(exchange):
        who = clip(one_line(message.speaker or message.role), 30)
        allowed = min(max(int(limit * share), _SHORTEST_QUOTE), room - len(who) - 3)
        if message not in quotes and allowed >= min(_SHORTEST_QUOTE, len(message.text)):
            quotes[message] = f"{who}: {essence(message.text, {**own_words, **topic}, allowed, message.role == 'user')}"
            room -= len(quotes[message]) + 1
    lines = [heading, *(quotes[message] for message in exchange.messages if message in quotes), files]
    edits = (message for message in exchange.messages if message.role == "edit")
    return Line("\n".join(filter(None, lines)), tuple(part.ids), tuple(each.id for each in (*title.sources, *edits)))


def _by_importance(exchange: Exchange) -> list[tuple[Message, float]]:
    """Each message that deserves quoting, with the most that it may take of the room."""
    standing = exchange.standing_replies or exchange.replies[-1:]  # If nothing came of an objection, both are given.
    request_share = 0.22 if standing else 0.5
    return [
        *((reply, 0.5 if len(exchange.prompts) == 1 else 0.4) for reply in standing[-1:]),
        *((prompt, request_share) for prompt in exchange.prompts[:1]),
        *((prompt, 0.3) for prompt in reversed(exchange.prompts[1:])),
        *((reply, 0.25) for reply in reversed(standing[:-1])),
    ]


def _files_line(cue: Cue, exchange: Exchange) -> str:
    if not (edited := exchange.edited):
        return ""
    names = ", ".join(clip(one_line(_short_name(path, edited)), 40) for path in edited[:_FILES_NAMED])
    more = f" and {len(edited) - _FILES_NAMED} more" if len(edited) > _FILES_NAMED else ""
    return f"edited: {names}{more}" + (" (changed since)" if _have_changed(cue, edited, exchange.time) else "")


def _short_name(path: str, among: list[str]) -> str:
    """The file's name, with as many of its folders as tell it from the others."""
    parts = path.replace("\\", "/").split("/")
    endings = ("/".join(parts[-length:]) for length in range(1, len(parts)))
    others = ["/" + other.replace("\\", "/") for other in among if other != path]
    return next((ending for ending in endings if not any(other.endswith(f"/{ending}") for other in others)), path)


def _have_changed(cue: Cue, paths: list[str], since: float) -> bool:
    """By a later exchange, or by the look of this checkout. A server has only the first to go by."""
    later = (part for each in cue.shelf.outlines if each.time > since for part in each.parts)
    if any(part.exchange.time > since and not set(paths).isdisjoint(part.exchange.edited) for part in later):
        return True
    if not os.path.isabs(cue.context.folder):
        return False
    top = top_of(Path(cue.context.folder)) or Path(cue.context.folder)
    files = [top / path for path in paths[:20] if not os.path.isabs(path)]
    return any(not os.path.isfile(file) or os.path.getmtime(file) > since + _SECONDS_TO_SAVE for file in files)

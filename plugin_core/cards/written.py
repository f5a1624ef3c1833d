"""The cards that reviews wrote. Each is a note of up to three lines, which people may edit."""

import re
from collections.abc import Set
from typing import NamedTuple

from plugin_core.records import Message, Note
from plugin_core.store import reviews
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import is_whole
from plugin_core.store.queries import StoredSession
from plugin_core.store.standing import current
from plugin_core.util.text import one_line

_NAMES = ("Goal", "Outcome", "Open")
_PART = re.compile(rf"^({'|'.join(_NAMES)}):", re.MULTILINE)
_ENDS_CHECKED = 200


class Written(NamedTuple):
    note: Note
    goal: str
    outcome: str
    open: str


def card_text(goal: str, outcome: str, open: str) -> str:
    return "\n".join(f"{name}: {text}" for name, text in zip(_NAMES, (goal, outcome, open), strict=True) if text)


def written_card(catalog: Catalog, session: StoredSession | Message, muted: Set[str] = frozenset()) -> Written | None:
    if not (card := holding_card(catalog, session, muted)):
        return None
    unnamed, *named = _PART.split(card.text)
    parts = {name: one_line(text) for name, text in zip(named[::2], named[1::2], strict=True)}
    return Written(card, parts.get("Goal") or one_line(unnamed), parts.get("Outcome", ""), parts.get("Open", ""))


def holding_card(catalog: Catalog, session: StoredSession | Message, muted: Set[str]) -> Note | None:
    """Nobody knows which messages a card's words rest on. So it is not used once any is muted, corrected or undone."""
    if not (card := reviews.card_for(catalog, session)) or card.id in muted:
        return None
    ends = (
        catalog.ends_of_session(session.host, session.session, role, _ENDS_CHECKED, _ENDS_CHECKED)
        for role in ("user", "assistant")
    )
    said = catalog.with_keys({key for keys in ends for key in keys})
    is_untouched = all(message.id not in muted and is_whole(message, muted) for message in said)
    return card if is_untouched and len(current(catalog, [card, *said])) == len(said) + 1 else None

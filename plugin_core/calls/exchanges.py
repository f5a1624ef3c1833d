"""The whole exchange that a message belongs to. Recall gives it under one id, so an action on that id may need all."""

from plugin_core.records import SPOKEN_ROLES, Message
from plugin_core.store import exchanges, queries
from plugin_core.store.catalog import Catalog


def exchange_around(catalog: Catalog, message: Message) -> list[Message]:
    """In order, with its commentary and its work."""
    groups = in_exchanges(catalog, queries.session_of(catalog, message.id))
    return next((group for group in groups if any(each.id == message.id for each in group)), [message])


def spoken_around(catalog: Catalog, message: Message) -> list[Message]:
    """What was said in its exchange. A command or an error stands alone."""
    if message.role not in SPOKEN_ROLES:
        return [message]
    return [each for each in exchange_around(catalog, message) if each.role in SPOKEN_ROLES]


def in_exchanges(catalog: Catalog, session: list[Message]) -> list[list[Message]]:
    """Divided into its stored exchanges. What belongs to none, such as a summary, stays where it was said."""
    openers = exchanges.opening_ids(catalog, session[0].id) if session else set()
    groups: list[list[Message]] = []
    for message in (each for each in session if each.role != "undone"):
        if not groups or message.id in openers:
            groups.append([])
        groups[-1].append(message)
    return groups

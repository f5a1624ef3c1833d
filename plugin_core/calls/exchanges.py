"""The whole exchange that a message belongs to. Recall gives it under one id, so an action on that id may need all."""

from plugin_core.exchanges import exchanges_of
from plugin_core.records import SPOKEN_ROLES, Message
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import standings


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
    """Divided as recall divides it. What recall passes over, such as an undone turn, stays where it was said."""
    said = [message for message in session if message.role != "undone"]
    holding = said
    if len(said) < len(session):
        standing = standings(catalog, said)
        holding = [message for message in said if standing[message.id].status != "undone"]
    openers = {exchange.messages[0].id for exchange in exchanges_of(holding)}
    groups: list[list[Message]] = []
    for message in said:
        if not groups or message.id in openers:
            groups.append([])
        groups[-1].append(message)
    return groups

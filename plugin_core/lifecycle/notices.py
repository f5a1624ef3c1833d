"""One line for the person, which the model never sees: what the agent was given, or what was learned."""

from collections.abc import Sequence

from plugin_core.envelope import ids_in
from plugin_core.projects import Project
from plugin_core.records import Item, Note
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import clip, one_line, printable

_QUOTE_CHARACTERS = 60
_MOST_IDS = 3


def given(catalog: Catalog, project: Project, text: str) -> str:
    """`text` is what the model gets. A memory in it may quote any id, which on a server could be somebody else's."""
    return _line("recalled", [item for item in _items(catalog, ids_in(text)) if item.project in project.scope])


def learned(store: Store, context: Context) -> str:
    """Each note that `State.announce` was told of is named once, unless it has been forgotten since."""
    return _line("learned", _items(store.catalog, store.state.take_announcements(context)))


def _items(catalog: Catalog, ids: Sequence[str]) -> list[Item]:
    return [item for id in dict.fromkeys(ids) if (item := catalog.get(id))]


def _line(verb: str, items: list[Item]) -> str:
    if not items:
        return ""
    first, ids = items[0], [item.id for item in items[:_MOST_IDS]]
    words = (first.title or first.text) if isinstance(first, Note) else first.text
    quote = clip(one_line(printable(words[: _QUOTE_CHARACTERS * 10])), _QUOTE_CHARACTERS)
    others = f" and {len(items) - 1} more" if items[1:] else ""
    return f'holdover {verb} "{quote}"{others} ({", ".join(ids)}{", …" if items[_MOST_IDS:] else ""})'

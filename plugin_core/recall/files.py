"""What was laid down about a file: the person's instructions, and decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

from plugin_core.language.file_statements import COMMON_NAME, REVOCATION, means, statements_in
from plugin_core.language.mentions import keys_of_file
from plugin_core.records import Item, Message, Note
from plugin_core.store import mentions
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import current

_LISTED = 20
_FILES_NEARBY = 30


@dataclass(frozen=True)
class Ruling:
    item: Item
    text: str
    """The part of it that is about the file."""
    names_the_file: bool
    """Not just its folder or its kind."""


def rulings_on(catalog: Catalog, path: str, projects: Sequence[str]) -> list[Ruling]:
    """Those that still hold: newest first, and a note in place of the message that it was made from."""
    items = mentions.mentioning(catalog, keys_of_file(path), projects, _LISTED)
    found = [ruling for item in items if (ruling := _ruling_in(catalog, item, path))]
    if not found:
        return []
    holding = current(catalog, [ruling.item for ruling in found])
    notes = [ruling.item for ruling in found if isinstance(ruling.item, Note) and ruling.item.id in holding]
    noted = {source for note in notes for source in note.sources}
    kept: dict[str, Ruling] = {}
    for ruling in (ruling for ruling in found if ruling.item.id in holding - noted):
        kept.setdefault(ruling.text.casefold(), ruling)
        if REVOCATION.matches(ruling.text):
            break
    return list(kept.values())


def _ruling_in(catalog: Catalog, item: Item, path: str) -> Ruling | None:
    about = [
        (statement.text, name)
        for statement in statements_in(item, catalog.file_before)
        for name in statement.names
        if means(name, path) and not _means_a_namesake(catalog, item, name, path)
    ]
    text = " ".join(dict.fromkeys(text for text, _ in about))
    file = path.rpartition("/")[2].lower()
    return Ruling(item, text, any(name.lower().endswith(file) for _, name in about)) if about else None


def _means_a_namesake(catalog: Catalog, item: Item, name: str, path: str) -> bool:
    """A bare name means the file of that name that the session had open. With none, `index.ts` could be any."""
    if name.lower() != path.rpartition("/")[2].lower():
        return False
    open_files: set[str] = set()
    said = item if isinstance(item, Message) else next(iter(catalog.with_ids(item.sources[:1])), None)
    if isinstance(said, Message):
        for role in ("read", "edit"):
            for side in (mentions.before, mentions.after):
                open_files |= {message.text for message in side(catalog, said, _FILES_NEARBY, role)}
    if namesakes := {file for file in open_files if means(name, file)}:
        return path not in namesakes
    return "/" in path and bool(COMMON_NAME.matches(name))

"""The keys under which the catalog lists an item, so that a file or an error finds it in one look-up.

What they are made from is stored, so a change to it reaches old items only with a new version of the catalog.
"""

from plugin_core.language.error_words import TELLS_OF_TROUBLE, ErrorLine, quotable, specific_lines
from plugin_core.language.file_names import NOTE_KINDS, files_named, last_part
from plugin_core.language.typed import sentences_of
from plugin_core.records import Item, Note, derived_id

_NOTE_CHARACTERS = 4_000


def keys_of(item: Item) -> set[str]:
    if isinstance(item, Note):
        files = {derived_id("f", last_part(name)) for name in files_named(item)}
        return files.union(*map(keys_of_quotes, troubles_in(item)))
    if item.role == "error":
        return set(map(key_of_error, specific_lines(item.text)))
    return {key_of_edit(item.text)} if item.role == "edit" else set()


def troubles_in(note: Note) -> list[str]:
    """Its sentences that may name an error."""
    text = (
        f"{note.title}\n{note.text}"[:_NOTE_CHARACTERS]
        if note.kind in (*NOTE_KINDS, "snippet") and note.is_injectable
        else ""
    )
    return list(filter(TELLS_OF_TROUBLE.matches, sentences_of(text)))


def keys_of_file(path: str) -> list[str]:
    return [derived_id("f", part) for part in (last_part(path), "*." + last_part(path).rpartition(".")[2])]


def key_of_edit(path: str) -> str:
    return derived_id("c", last_part(path))


def key_of_error(line: ErrorLine) -> str:
    return derived_id("e", *line.words)


def keys_of_quotes(text: str) -> list[str]:
    return [derived_id("q", piece) for piece in quotable(text)]

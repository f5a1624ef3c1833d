"""An agent may write into its host's memory file a secret, or what it was told in private. Our copy goes without."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

from plugin_core import envelope
from plugin_core.events import BuiltinMemory
from plugin_core.lifecycle.capture import Capture
from plugin_core.projects import project_of_session
from plugin_core.records import GLOBAL, Note, derived_id
from plugin_core.redaction import redact
from plugin_core.store import queries
from plugin_core.store.withholding import hider_for_project
from plugin_core.vault.tombstones import line_bans, without_banned_lines


def without_secrets(capture: Capture, host: str, memories: Iterable[BuiltinMemory]) -> Iterator[BuiltinMemory]:
    store = capture.store
    hider_for = cache(partial(hider_for_project, store.state, store.catalog, host))
    copies = (note for note in queries.notes_where(store.catalog, "host", host) if note.imported_from)
    copied = {line for note in copies for line in note.text.splitlines()}
    for memory in memories:
        project = project_of_session(memory.cwd, "", store.home, capture.settings).name if memory.cwd else GLOBAL
        clean = partial(_cleaned, hide=hider_for(project), copied=copied)
        text = redact(envelope.strip(memory.text), for_id=True)
        if clean(text) == text:
            yield memory
            continue
        # A tombstone knows a line by its words, so what was forgotten has to go before those change.
        note = Note("", text, 0, project=project, imported_from=f":{redact(memory.key)}")
        forgotten = store.tombstones.ids()
        if derived_id("n", host, memory.key, text) in forgotten and forgotten.isdisjoint(line_bans(note)):
            store.tombstones.add(line_bans(note))  # Release 0.1 banned no lines.
        yield replace(memory, text=clean(without_banned_lines(note, store.tombstones.ids())))


def _cleaned(text: str, hide: Callable[[str], str], copied: set[str]) -> str:
    """A line that was copied before a word became private does not repeat it."""
    return "\n".join(line if line in copied else hide(line) for line in redact(text).split("\n"))

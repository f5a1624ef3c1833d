"""The notes and rules in this machine's own vault, which agents no longer get once a server is set."""

from base64 import b64encode
from dataclasses import asdict, replace

from holdover.remote.client.connection import send
from holdover.remote.client.outbox import Outbox
from holdover.remote.protocol import Asked, encoded
from plugin_core.home import Home
from plugin_core.records import CARD, GLOBAL, RULE, Note
from plugin_core.rules import rulebook
from plugin_core.rules.saving import as_candidate
from plugin_core.settings import Settings
from plugin_core.store.muted import muted_ids
from plugin_core.store.standing import standings
from plugin_core.store.store import Store
from plugin_core.util.files import replace_file
from plugin_core.util.text import counted
from plugin_core.vault import attachments

_SETTLED = "settled-notes"
"""Beside a server's queue: the ids of the notes that were brought to it, or left on purpose."""
_AT_ONCE = 10
_SEND_SECONDS = 60.0


def open_outbox(home: Home, settings: Settings) -> Outbox:
    """With a server set, nothing else keeps the catalog in step with an editor."""
    store = Store(home, settings)
    store.refresh()
    return Outbox(store, settings)


def left_behind(outbox: Outbox) -> list[Note]:
    """Those that the person has neither brought nor chosen to leave."""
    settled = _settled(outbox)
    return [note for note in worth_bringing(outbox) if note.id not in settled]


def reminder(outbox: Outbox) -> str:
    if not (notes := left_behind(outbox)):
        return ""
    advice = "`holdover bring` copies them there, and `holdover bring --none` leaves them."
    return f"This machine has {tally(notes)} that the server lacks, so agents do not get them. {advice}"


def tally(notes: list[Note]) -> str:
    preferences = sum(note.kind == RULE for note in notes)
    return f"{counted(len(notes) - preferences, 'note')} and {counted(preferences, 'rule')}"


def worth_bringing(outbox: Outbox) -> list[Note]:
    """What holds or will. A sweep sends the hosts' own memories, and the sessions of which cards tell."""
    catalog = outbox.store.catalog
    notes = [note for note in catalog.notes() if note.kind != CARD and not note.imported_from]
    standing, muted = standings(catalog, notes), muted_ids(catalog, GLOBAL)
    holding = (note for note in notes if standing[note.id].status in ("current", "not yet valid"))
    return [note for note in holding if note.is_injectable and note.id not in muted and not rulebook.is_rejected(note)]


def bring(outbox: Outbox, settings: Settings, notes: list[Note]) -> None:
    """Doing it again adds nothing."""
    binding = set(rulebook.rules_among(outbox.store.catalog, notes))
    for start in range(0, len(notes), _AT_ONCE):
        batch = notes[start : start + _AT_ONCE]
        sent = [asdict(_without_evidence(note, note in binding)) for note in batch]
        filed = _ask(settings, "bring", notes=sent)["ids"]
        for note in (note for note in batch if note.id in filed):
            for path in filter(None, (attachments.path_of(outbox.store.vault, name) for name in note.attachments)):
                content = b64encode(attachments.redacted(path.read_bytes())).decode()
                _ask(settings, "attach", id=filed[note.id], name=path.name, base64=content)
        settle(outbox, batch)


def settle(outbox: Outbox, notes: list[Note]) -> None:
    replace_file(outbox.folder / _SETTLED, "\n".join(sorted(_settled(outbox) | {note.id for note in notes})).encode())


def _settled(outbox: Outbox) -> set[str]:
    path = outbox.folder / _SETTLED
    return set(path.read_text("utf-8").split()) if path.exists() else set()


def _without_evidence(note: Note, is_binding: bool) -> Note:
    """Its messages stay here, so the server cannot work out whether a preference is a rule."""
    bare = replace(note, sources=(), session="")
    if note.kind != RULE:
        return bare
    return replace(bare, confirmed_by=rulebook.BY_PERSON) if is_binding else as_candidate(bare)


def _ask(settings: Settings, operation: str, **arguments: object) -> dict[str, dict[str, str]]:
    return send(settings, f"/operations/{operation}", encoded(Asked(arguments=arguments)), _SEND_SECONDS)

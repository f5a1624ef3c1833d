"""Where capture goes when there is a server: a queue of requests on disk, redacted and owner-only."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import fields
from itertools import chain
from pathlib import Path

from filelock import FileLock

from holdover.remote.protocol import Captured, SentMessage, SentNote, encoded
from plugin_core.errors import HoldoverError
from plugin_core.projects import project_given, tables_around
from plugin_core.records import Item, Message, Note, derived_id
from plugin_core.settings import Settings, load_settings
from plugin_core.store.store import Store
from plugin_core.util.files import replace_file

_BATCH_CHARACTERS = 200_000
_SEND_SECONDS = 60.0


class Outbox:
    """What was paused or forgotten on this machine stays out, as it would of the local vault."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.name = derived_id("", settings.server.rstrip("/"))  # What was meant for one server goes to no other.
        self.folder = store.home.root / "outbox" / self.name

    def add_messages(self, messages: Sequence[Message]) -> list[Message]:
        forgotten = self.store.tombstones.ids()
        wanted = [message for message in messages if forgotten.isdisjoint(message.identities)]
        for batch in _batches(wanted):
            self._queue(Captured(messages=batch))
        return wanted

    def add_note(self, note: Note) -> None:
        self._queue(Captured(notes=(SentNote(*(getattr(note, field.name) for field in fields(SentNote))),)))

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def refused(self) -> list[Path]:
        return sorted(self.folder.glob("*.refused"))

    def drain(self, settings: Settings) -> None:
        """Oldest first. A file goes only once the server has stored it, and one that it never will is set aside.

        Those of a paused project wait until the pause is over.
        """
        from holdover.remote.client.connection import Unacceptable, send

        refusal = None
        with self._drain_lock():
            for path in (path for path in self.waiting() if not self._is_paused(path, settings)):
                try:
                    if "added" not in send(settings, "/captures", path.read_bytes(), _SEND_SECONDS):
                        raise HoldoverError("The server did not say that it stored a capture. Check its address.")
                    path.unlink()
                except Unacceptable as error:
                    path.rename(path.with_suffix(".refused"))
                    refusal = error
        if refusal:
            raise HoldoverError(f"The server refused a capture: {refusal}") from refusal

    def take_out(self, is_unwanted: Callable[[Item], bool], dry_run: bool = False) -> list[Item]:
        """Remove items from the captures that wait or were refused, and return them."""
        from pydantic import TypeAdapter  # Slow to import, and hooks import this module.

        taken: list[Item] = []
        with self._drain_lock():
            for path in (*self.waiting(), *self.refused()):
                try:
                    captured = TypeAdapter(Captured).validate_json(path.read_bytes())
                except ValueError:
                    continue  # Damaged, which is why it was refused.
                items = {sent: _item_of(sent) for sent in chain(captured.messages, captured.notes)}
                unwanted = {sent for sent, item in items.items() if is_unwanted(item)}
                taken += [items[sent] for sent in unwanted]
                messages = tuple(sent for sent in captured.messages if sent not in unwanted)
                notes = tuple(sent for sent in captured.notes if sent not in unwanted)
                if dry_run or not unwanted:
                    continue
                if messages or notes:
                    replace_file(path, encoded(Captured(messages, notes)))
                else:
                    path.unlink()
        return taken

    def _is_paused(self, path: Path, callers: Settings) -> bool:
        """By config.toml as it is now, since the worker retries with the settings of whichever hook came last."""
        is_overruled = callers.capture and callers.origins.get("capture") == "HOLDOVER_CAPTURE"
        settings = load_settings(self.store.home, {"HOLDOVER_CAPTURE": "true"} if is_overruled else {})
        if settings.captures(tuple(settings.projects)):
            return False
        tables: list[str] = []
        with suppress(ValueError):  # A damaged one is for the server to refuse.
            captured = json.loads(path.read_bytes())
            for name, cwd in {(each["project"], each.get("cwd", "")) for part in captured.values() for each in part}:
                tables += project_given(name, "", [name], settings).config_tables if name else ()
                tables += tables_around(cwd, settings) if cwd else ()
        return not settings.captures(tuple(tables))

    def _drain_lock(self) -> AbstractContextManager[object]:
        return FileLock(self.store.home.run / "drain.lock", mode=0o600).acquire(poll_interval=0.01)

    def _queue(self, captured: Captured) -> None:
        replace_file(self.folder / f"{time.time_ns():020}-{os.urandom(4).hex()}.json", encoded(captured))


def _item_of(sent: object) -> Item:
    return Message(**vars(sent)) if isinstance(sent, SentMessage) else Note(**vars(sent))


def _batches(messages: list[Message]) -> Iterator[tuple[SentMessage, ...]]:
    batch: list[SentMessage] = []
    size = 0
    for message in messages:
        batch.append(SentMessage(*(getattr(message, field.name) for field in fields(SentMessage))))
        if (size := size + len(message.text) + 300) > _BATCH_CHARACTERS:
            yield tuple(batch)
            batch, size = [], 0
    if batch:
        yield tuple(batch)

"""Vectors for queries and chunks. A background thread embeds new chunks: notes first, then the newest."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import numpy as np

from plugin_core.search.background import Background, Report
from plugin_core.search.models.embedder import Embedder, Vectors
from plugin_core.search.models.scale import Scale, scale_of
from plugin_core.store import chunks
from plugin_core.store.store import Store
from plugin_core.store.vectors import VectorFile
from plugin_core.util.right_of_way import lower_thread_priority

_AT_ONCE = 128
_FEWEST_AT_ONCE = 16
"""Or a stream of captures would cut every batch short, and the time would go on committing single rows."""
_ON_THE_SPOT = 8
_BACKLOG_THREADS = min(os.cpu_count() or 1, 4)


class Meaning:
    def __init__(self, store: Store, report: Report) -> None:
        self.embedder: Embedder | None = None
        """None until the model has loaded, and if there is none."""
        self.scale = Scale()
        self.file = VectorFile(store.home.vectors, store.catalog)
        self.after_batch: list[Callable[[], None]] = []
        """The background thread calls these each time that it has caught up."""
        self.awaited = 0
        """Somebody waits for the chunks up to this key."""
        self.may_embed: Callable[[], bool] = lambda: True
        """Whether the backlog is this process's to embed at present."""
        self.background = Background("embed", self._step, store.right_of_way, report)
        self._store, self._report = store, report
        self._models_used = 0

    def use(self, embedder: Embedder) -> None:
        self.scale = scale_of(embedder, self._store.catalog)
        self.file.use_model(embedder.name)
        self.embedder = embedder
        self._models_used += 1
        self.wake()

    @property
    def revision(self) -> int:
        """It moves whenever vectors are added or the model changes."""
        with suppress(sqlite3.Error):  # Reading the vectors reports it.
            return self._models_used + self.file.newest_number()
        return 0

    def wake(self) -> None:
        self.background.wake()

    def wait(self, seconds: float) -> bool:
        """True once every chunk has its vector, or no more can be done."""
        return self.background.wait(seconds)

    def of_query(self, text: str) -> Vectors | None:
        try:
            return self.embedder.query(text) if self.embedder else None
        except Exception as error:
            self._report("model", error)
            return None

    def of_chunks(self, keys: Iterable[int]) -> dict[int, Vectors]:
        """Of those that have been embedded."""
        try:
            found = self.file.of_chunks(keys) if self.embedder else {}
        except sqlite3.Error as error:
            self._report("index", error)
            return {}
        return dict(zip(found, unpacked(found.values()), strict=True)) if found else {}

    def embed_latest(self) -> None:
        """What was written a moment ago gets its vector now, if that is quick. A backlog is left to the background."""
        catalog, embedder = self._store.catalog, self.embedder
        if len(keys := chunks.unembedded(catalog, _ON_THE_SPOT + 1)) > _ON_THE_SPOT:
            keys = chunks.unembedded_notes(catalog, _ON_THE_SPOT)
        if keys and embedder and embedder.is_local:
            try:
                self.embed(keys, embedder)
            except Exception as error:
                self._report("index", error)

    def embed(self, keys: list[int], embedder: Embedder, should_stop: Callable[[], bool] = lambda: False) -> None:
        """`should_stop` may block, to let a prompt have the processor."""
        passages = chunks.passages(self._store.catalog, keys)
        made = self.file.known(passages.values())
        new = list(dict.fromkeys(passages[key] for key in keys if key in passages and passages[key] not in made))
        size = 1 if embedder.is_local else _AT_ONCE

        def embed_from(start: int) -> None:
            if not (should_stop() and start >= _FEWEST_AT_ONCE):
                some = new[start : start + size]
                made.update(dict(zip(some, map(packed, embedder.documents(some)), strict=True)))

        if embedder.is_local and len(new) > _AT_ONCE / 2:
            with ThreadPoolExecutor(_BACKLOG_THREADS, "embed", lower_thread_priority) as threads:
                list(threads.map(embed_from, range(len(new))))
        else:
            for start in range(0, len(new), size):
                embed_from(start)
        self.file.add({key: passage for key, passage in passages.items() if passage in made}, made)

    def earlier_tables(self) -> list[Path]:
        """Those of releases 0.1 and 0.2. The backlog waits until the index has taken over their vectors."""
        return list(self._store.home.index.glob("vectors-*"))

    def _step(self) -> bool:
        catalog = self._store.catalog
        if self.embedder and self.may_embed() and not self.earlier_tables():
            if needless := chunks.with_needless_vectors(catalog, 5_000):
                self.file.remove(needless)
                chunks.take_off_queue(catalog, "needless", needless)
                return True
            if keys := self._next_in_line():
                self.embed(keys, self.embedder, self._has_news)
                return True
            if catalog.mark("vault") and catalog.mark("notes"):  # It has read the whole vault.
                self.file.drop_spares()
        for callback in self.after_batch:
            callback()
        return False

    def _next_in_line(self) -> list[int]:
        """Newest first, in turns with those that a command waits for, which a stream of new ones would starve."""
        keys = chunks.unembedded(self._store.catalog, _AT_ONCE)
        if self.awaited and any(key > self.awaited for key in keys):
            awaited = chunks.unembedded(self._store.catalog, _AT_ONCE, up_to=self.awaited)
            keys = [key for pair in zip_longest(awaited, keys) for key in pair if key]
        return list(dict.fromkeys(keys))[:_AT_ONCE]

    def _has_news(self) -> bool:
        self._store.right_of_way.give()
        return self.background.woken.is_set()


def packed(vector: Vectors) -> bytes:
    return vector.astype(np.float16).tobytes()


def unpacked(vectors: Collection[bytes]) -> Vectors:
    """One to a row."""
    return np.frombuffer(b"".join(vectors), np.float16).reshape(len(vectors), -1).astype(np.float32)

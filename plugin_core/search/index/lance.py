"""All that holdover asks of LanceDB. Importing it takes seconds, so the worker uses this through `process.py`.

A table's row is a chunk's key, the columns to filter by, and either its terms or its vector.
"""

import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

os.environ.setdefault("LANCEDB_LOG", "error")

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, Bitmap, IvfSq
from tenacity import Retrying, stop_after_attempt, wait_fixed

from plugin_core.search.models.embedder import Vectors

# Our own terms go in, so LanceDB only has to split at spaces. Positions stay off: they have crashed its compaction.
_TEXT_INDEX = FTS(
    base_tokenizer="whitespace",
    max_token_length=None,
    lower_case=False,
    stem=False,
    remove_stop_words=False,
    ascii_folding=False,
    with_position=False,
    num_workers=1,
)
_CACHE_BYTES = 128 * 2**20
_FEWEST_TO_TRAIN = 256
_ROWS_PER_FRAGMENT = 16_384
_ROWS_PER_PARTITION = 2_000
_PARTITIONS_PROBED = 12
_OBJECT_STORE_OPTIONS = {"connect_timeout": "2s", "client_max_retries": "2", "client_retry_timeout": "10"}


class Lance:
    """A table's `address` is a folder, or a URL in an object store."""

    def __init__(self) -> None:
        self._opened: dict[str, _Snapshot] = {}

    def check(self, address: str) -> None:
        """Raises unless tables can be looked for there."""
        _connect(address).list_tables()

    def search(self, address: str, stamp: str, query: str | Vectors, where: str, limit: int) -> dict[int, float]:
        """BM25 scores for terms, or cosines for a vector, by key. Another `stamp` says that the table has changed."""
        # A change deletes the version that is being read, so a failure is no sign of damage until it repeats.
        for attempt in Retrying(stop=stop_after_attempt(3), wait=wait_fixed(0.05), reraise=True):
            with attempt:
                snapshot = self._opened.get(address)
                if not snapshot or snapshot.stamp != stamp or attempt.retry_state.attempt_number > 1:
                    current = {name: each for name, each in self._opened.items() if each.stamp == stamp}
                    self._opened = current | {address: (snapshot := _Snapshot(address, stamp))}
                found = snapshot.search(query, where, limit)
        return found

    def append(self, address: str, after: int, columns: Mapping[str, Any]) -> None:
        """The rows follow the one whose `number` is `after`. Any that a crash has left beyond it are replaced."""
        data = pa.table({name: _array(values) for name, values in columns.items()})
        if not after:
            _connect(address).create_table("chunks", data, mode="overwrite")
            return
        table = _open(address)
        if table.count_rows(f"number > {after}"):
            table.delete(f"number > {after}")
        table.add(data)

    def delete(self, address: str, keys: Sequence[int]) -> None:
        _open(address).delete(f"key IN ({', '.join(map(str, keys))})")

    def tidy(self, address: str, purge: bool) -> None:
        """Index new rows, merge small files, and drop old versions. `purge` also clears all traces of deleted rows."""
        table = _open(address)
        column = "terms" if "terms" in table.schema.names else "vector"
        stats, rows = table.index_stats(f"{column}_idx"), table.count_rows()
        # Partitions that were drawn for half of the rows no longer divide them well.
        is_outgrown = stats and column == "vector" and rows.bit_length() > stats.num_indexed_rows.bit_length()
        if purge or not stats or is_outgrown:
            _build_indexes(table, column, rows)
        options: dict[str, Any] = {"target_rows_per_fragment": _ROWS_PER_FRAGMENT, "num_threads": 1, "batch_size": 2048}
        if purge:
            options["materialize_deletions_threshold"] = 0.0
        with warnings.catch_warnings(action="ignore"):  # Of readers who lose their version. Ours try again.
            table.optimize(cleanup_older_than=timedelta(0), compaction_options=options)

    def drop(self, address: str) -> None:
        _connect(address).drop_table("chunks", ignore_missing=True)

    def vectors_in(self, address: str, offset: int, limit: int) -> dict[int, bytes]:
        found = _open(address).search().select(["key", "vector"]).offset(offset).limit(limit).to_arrow()
        return {
            key: row.tobytes() for key, row in zip(found["key"].to_pylist(), found["vector"].to_numpy(), strict=True)
        }


class _Snapshot:
    """A table as it was when it was opened, with a cache of its own."""

    def __init__(self, address: str, stamp: str) -> None:
        self.stamp = stamp
        self._table = _open(address)
        self._indexes = {index.name for index in self._table.list_indices()}
        # An index gives row ids, and LanceDB takes longer to read the keys for them than it took to search.
        rows = self._table.search().with_row_id(True).select(["key"]).limit(None).to_arrow()
        order = np.argsort(ids := rows["_rowid"].to_numpy(), kind="stable")
        self._ids, self._keys = ids[order], rows["key"].to_numpy()[order]
        if "terms_idx" in self._indexes:
            threading.Thread(target=self._read_ahead, daemon=True).start()

    def search(self, query: str | Vectors, where: str, limit: int) -> dict[int, float]:
        if isinstance(query, str):
            search, measure = self._table.search(query, query_type="fts"), "_score"
        else:
            search = self._table.search(query).minimum_nprobes(_PARTITIONS_PROBED).maximum_nprobes(0)
            measure = "_distance"
        search = search.fast_search() if self._indexes & {"terms_idx", "vector_idx"} else search
        found = (search.where(where) if where else search).with_row_id(True).select([measure]).limit(limit).to_arrow()
        keys = self._keys[np.searchsorted(self._ids, found["_rowid"].to_numpy())]
        values = found[measure].to_numpy()
        scores = values if measure == "_score" else 1 - values / 2  # Unit vectors' squared distance is 2 - 2 cos.
        return dict(zip(keys.tolist(), scores.tolist(), strict=True))

    def _read_ahead(self) -> None:
        with suppress(RuntimeError):  # The terms' lists do not all fit in the cache. The rest are read when asked for.
            self._table.prewarm_index("terms_idx")


def _connect(address: str) -> Any:
    cache = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_CACHE_BYTES // 16)
    return lancedb.connect(address, session=cache, storage_options=_OBJECT_STORE_OPTIONS if "://" in address else None)


def _open(address: str) -> Any:
    return _connect(address).open_table("chunks")


def _array(values: Any) -> Any:
    if isinstance(values, np.ndarray):
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    return pa.array(values)


def _build_indexes(table: Any, column: str, rows: int) -> None:
    if column == "terms":
        table.create_index(column, config=_TEXT_INDEX)
    elif rows >= _FEWEST_TO_TRAIN:
        config = IvfSq(num_partitions=max(rows // _ROWS_PER_PARTITION, 1), sample_rate=128, max_iterations=20)
        table.create_index(column, config=config)
    elif table.index_stats("vector_idx"):
        table.drop_index("vector_idx")
    for name in ("project", "kind"):
        table.create_index(name, config=Bitmap())

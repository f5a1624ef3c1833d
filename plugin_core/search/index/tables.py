"""The LanceDB tables. A row is a chunk's key in the catalog, the columns to filter by, and its terms or its vector."""

import os
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("LANCEDB_LOG", "error")

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, Bitmap, IvfSq

from plugin_core.records import Message
from plugin_core.search.index.damage import is_damage, is_missing_table
from plugin_core.search.index.row_keys import RowKeys
from plugin_core.search.index.unindexed import Batch, Meanings, Texts, Words, best_of, code_of
from plugin_core.search.models.embedder import Vectors
from plugin_core.store.queries import Filter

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
_SPARE_CACHE_BYTES = 2 * 2**20
_APPENDS_BEFORE_UPKEEP = 16
_ROWS_BEFORE_UPKEEP = 2_000
_FEWEST_TO_TRAIN = 256
_SAMPLE = 1_000
_ROWS_PER_FRAGMENT = 16_384
_ROWS_PER_PARTITION = 2_000
_PARTITIONS_PROBED = 12
_FEWEST_TEXTS, _FEWEST_VECTORS = 256, 16_000
"""For an index. Fewer texts weigh terms wrongly, and fewer vectors are quicker to compare one by one."""
_OBJECT_STORE_OPTIONS = {"connect_timeout": "2s", "client_max_retries": "2", "client_retry_timeout": "10"}


@dataclass
class Storage:
    """Where tables are kept, and whether this process is the one that may change them."""

    url: str = ""
    """Of an object store. Without one, each table is in its own folder."""
    writes: bool = True


class Row(NamedTuple):
    key: int
    project: str
    host: str
    kind: str
    time: float


class Table:
    """Made by its first rows, because a text index that was built on an empty table ranks wrongly."""

    column: str
    _cache_bytes_per_row: int
    _table: Any
    _batch_of: Callable[[Any], Batch]

    def __init__(self, folder: Path, storage: Storage | None = None) -> None:
        self.folder = folder
        self._storage = storage or Storage()
        self._appending = threading.Lock()
        self._newest: list[Batch] = []
        self._indexed = 0
        self._is_warm = False
        self._keys: RowKeys | None = None
        self.open()

    def __len__(self) -> int:
        return 0 if self._table is None else int(self._table.count_rows())

    @property
    def version(self) -> int:
        return 0 if self._table is None else int(self._table.version)

    @property
    def needs_upkeep(self) -> bool:
        return self._appends >= _APPENDS_BEFORE_UPKEEP or self._unindexed >= self._most_unindexed

    @property
    def _most_unindexed(self) -> int:
        return min(max(self._indexed // 4, _FEWEST_TEXTS), _ROWS_BEFORE_UPKEEP)

    @property
    def _most_in_memory(self) -> int:
        """The rest of a bulk load is found once it has been indexed, which follows at once."""
        return self._most_unindexed + _ROWS_BEFORE_UPKEEP

    def delete(self, keys: Sequence[int]) -> None:
        if self._table is not None:
            self._table.delete(f"key IN ({_numbers(keys)})")
            self._appends += 1
            with self._appending:
                self._read_unindexed(self._table)

    def upkeep(self, grace: float, purge: bool = False) -> None:
        """Merge small files, index new rows, and drop old versions. `purge` also clears all traces of deleted rows."""
        if self._table is None:
            return
        if not len(self):
            self.reset()
            return
        appends = self._appends
        options: dict[str, Any] = {"target_rows_per_fragment": _ROWS_PER_FRAGMENT, "num_threads": 1, "batch_size": 2048}
        if purge:
            options["materialize_deletions_threshold"] = 0.0
        if purge or self._should_rebuild():
            self._build_indexes(self._table)
        self._table.optimize(cleanup_older_than=timedelta(seconds=grace), compaction_options=options)
        self._appends -= appends
        with self._appending:
            self._read_unindexed(self._table)
        self._shed_cache()

    def warm(self) -> None:
        """Read ahead what searches would otherwise read from disk, which takes as long as all their other work."""
        if (table := self._table) is not None and self._indexed and not self._is_warm:
            self._is_warm = True
            self._read_ahead(table)

    def reset(self) -> None:
        self.drop()
        self.open()

    def drop(self) -> None:
        self._table, self._newest, self._indexed = None, [], 0
        if self._storage.writes:
            shutil.rmtree(self.folder, ignore_errors=True)
            if self._storage.url:
                self._db.drop_table("chunks", ignore_missing=True)

    def open(self) -> None:
        """At the latest version. Searches go on with the earlier one meanwhile."""
        self._connect()
        self._appends = self._unindexed = 0
        try:
            table = self._db.open_table("chunks")
            self._read_unindexed(table)
            self._appends = len(table.list_versions()) - 1 if self._storage.writes else 0
            self._table = table
        except Exception as error:
            if not (is_missing_table(error) or is_damage(error)):
                raise
            self._table, self._newest, self._indexed = None, [], 0
            if self._storage.writes and is_damage(error):  # It is filled again.
                shutil.rmtree(self.folder / "chunks.lance", ignore_errors=True)

    def _read_unindexed(self, table: Any) -> None:
        """They are the table's last rows."""
        stats, rows = table.index_stats(f"{self.column}_idx"), table.count_rows()
        self._unindexed = stats.num_unindexed_rows if stats else rows
        self._indexed = max(rows - self._unindexed, 0)
        self._is_warm = False
        kept = min(self._unindexed, rows, self._most_in_memory)
        self._newest = [self._batch_of(table.search().offset(rows - kept).limit(kept).to_arrow())] if kept else []

    def _connect(self) -> None:
        self._cache = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_CACHE_BYTES // 16)
        if url := self._storage.url.rstrip("/"):
            self.folder.mkdir(exist_ok=True)
            self._db = lancedb.connect(
                f"{url}/{self.folder.name}", session=self._cache, storage_options=_OBJECT_STORE_OPTIONS
            )
        else:
            self._db = lancedb.connect(self.folder, session=self._cache)

    def _shed_cache(self) -> None:
        """LanceDB keeps each replaced index cached until its cache is full, so the worker would grow all day."""
        in_use = _SPARE_CACHE_BYTES + self._indexed * self._cache_bytes_per_row
        if self._cache.size_bytes > min(in_use, _CACHE_BYTES // 3):
            with self._appending:  # Or the new handle could miss rows that the old one is adding.
                self._connect()
                self._table = self._db.open_table("chunks")

    def _add(self, rows: Sequence[Row], **columns: Any) -> None:
        data = _arrow(rows, **columns)
        if self._table is None:
            table = self._db.create_table("chunks", data, mode="overwrite")
            self._build_indexes(table)
            self._read_unindexed(table)
            self._table = table
        else:
            with self._appending:
                self._table.add(data)
                self._unindexed += len(rows)
                if self._unindexed <= self._most_in_memory:
                    self._newest = [*self._newest, self._batch_of(data)]
            self._appends += 1

    def _best(self, query: Any, filter: Filter, limit: int) -> dict[int, float]:
        if self._table is None or filter.chunk_keys == frozenset():
            return {}
        newest = self._newest  # Before the index is asked, or an upkeep in between could hide these rows from both.
        try:
            indexed = self._ask_index(query, _where(filter), limit) if self._indexed else {}
        except Exception:
            if not self._storage.writes:  # The writer may have dropped our version, and the caller tries once more.
                self.open()
            raise
        return best_of(indexed, newest, query, filter, limit)

    def _ask_index(self, query: Any, where: str, limit: int) -> dict[int, float]:
        raise NotImplementedError

    def _measures(self, search_in: Callable[[Any], Any], measure: str, where: str, limit: int) -> dict[int, float]:
        """By key, of the indexed rows alone."""
        table, known = self._table, self._keys

        def asked() -> Any:
            search = search_in(table).fast_search().limit(limit)
            return search.where(where) if where else search

        if known and known.table is table:
            found = asked().with_row_id(True).select([measure]).to_arrow()
            if (keys := known.of(found["_rowid"].to_numpy())) is not None:
                return dict(zip(keys, found[measure].to_pylist(), strict=True))
        found = asked().select(["key", measure]).to_arrow()
        return dict(zip(found["key"].to_pylist(), found[measure].to_pylist(), strict=True))

    def _read_ahead(self, table: Any) -> None:
        self._keys = RowKeys(table)

    def _build_indexes(self, table: Any) -> None:
        for name in ("project", "kind"):
            table.create_index(name, config=Bitmap())

    def _should_rebuild(self) -> bool:
        return self._table.index_stats(f"{self.column}_idx") is None


class TextTable(Table):
    column = "terms"
    _cache_bytes_per_row = 200
    _batch_of = Texts
    _mean_length = 1.0

    def add(self, rows: Sequence[Row], terms: Sequence[str]) -> None:
        self._add(rows, terms=pa.array(terms, pa.string()))

    def search(self, frequencies: Mapping[str, int], filter: Filter, limit: int) -> list[int]:
        """`frequencies` says how many chunks hold each of the query's terms."""
        return list(self._best(self.words(frequencies), filter, limit)) if frequencies else []

    def words(self, frequencies: Mapping[str, int]) -> Words:
        """With the index's own counts, so that its scores compare with ours, unless it has too few rows to go by."""
        if self._indexed < _FEWEST_TEXTS:
            return Words(frequencies, self._indexed + self._unindexed, self._mean_length)
        newest = [batch for batch in self._newest if isinstance(batch, Texts)]
        counts = {
            term: max(count - sum(each.holding(term) for each in newest), 0) for term, count in frequencies.items()
        }
        return Words(counts, self._indexed, self._mean_length)

    def _read_unindexed(self, table: Any) -> None:
        """LanceDB does not tell the mean length of its texts, so the latest that it has indexed stand for all."""
        super()._read_unindexed(table)
        sample = table.search().select([self.column]).offset(max(self._indexed - _SAMPLE, 0)).limit(_SAMPLE).to_arrow()
        self._mean_length = 1 + sum(terms.count(" ") for terms in sample[self.column].to_pylist()) / (len(sample) or 1)

    def _read_ahead(self, table: Any) -> None:
        super()._read_ahead(table)
        with suppress(RuntimeError):  # The terms' lists do not all fit in the cache. The rest are read when asked for.
            table.prewarm_index(f"{self.column}_idx")

    def _ask_index(self, query: Words, where: str, limit: int) -> dict[int, float]:
        terms = " ".join(query.frequencies)
        return self._measures(lambda table: table.search(terms, query_type="fts"), "_score", where, limit)

    def _build_indexes(self, table: Any) -> None:
        table.create_index(self.column, config=_TEXT_INDEX)
        super()._build_indexes(table)


class VectorTable(Table):
    column = "vector"
    _cache_bytes_per_row = 600
    _batch_of = Meanings

    @property
    def _most_unindexed(self) -> int:
        return _ROWS_BEFORE_UPKEEP if self._indexed else _FEWEST_VECTORS

    def add(self, rows: Sequence[Row], vectors: Vectors, passages: Sequence[str]) -> None:
        column = pa.FixedSizeListArray.from_arrays(vectors.astype(np.float16).ravel(), vectors.shape[1])
        self._add(rows, vector=column, passage=pa.array(map(code_of, passages), pa.int64()))

    def vectors_of(self, passages: Mapping[int, str]) -> dict[int, Vectors]:
        """Those that this table has, by the caller's keys. One of release 0.1 has no hashes, but the same keys."""
        with suppress(Exception):  # It is damaged, so they are embedded again.
            column = "passage" if "passage" in self._table.schema.names else "key"
            names = {key: code_of(text) if column == "passage" else key for key, text in passages.items()}
            found = self._vectors_where(f"{column} IN ({_numbers(list(names.values()))})", column)
            return {key: found[name] for key, name in names.items() if name in found}
        return {}

    def search(self, vector: Vectors, filter: Filter, limit: int) -> dict[int, float]:
        """Cosines by key."""
        return self._best(vector, filter, limit)

    def of_notes(self) -> dict[int, Vectors]:
        return {} if self._table is None else self._vectors_where(f"kind != {code_of(Message.kind)}", "key")

    def _ask_index(self, query: Vectors, where: str, limit: int) -> dict[int, float]:
        """Between unit vectors, the squared distance is 2 - 2 cos."""

        def search_in(table: Any) -> Any:
            return table.search(query).minimum_nprobes(_PARTITIONS_PROBED).maximum_nprobes(0)

        distances = self._measures(search_in, "_distance", where, limit)
        return {key: 1 - distance / 2 for key, distance in distances.items()}

    def _vectors_where(self, condition: str, by: str) -> dict[int, Vectors]:
        found = self._table.search().where(condition).select([by, self.column]).limit(None).to_arrow()
        return dict(zip(found[by].to_pylist(), found[self.column].to_numpy(), strict=True))

    def _build_indexes(self, table: Any) -> None:
        """An index that is there already is built again even for few rows, or it would keep what was forgotten."""
        if (rows := table.count_rows()) >= (_FEWEST_TO_TRAIN if self._indexed else _FEWEST_VECTORS):
            config = IvfSq(num_partitions=max(rows // _ROWS_PER_PARTITION, 1), sample_rate=128, max_iterations=20)
            table.create_index(self.column, config=config)
            super()._build_indexes(table)
            (self.folder / "trained").write_text(str(rows))

    def _should_rebuild(self) -> bool:
        """Partitions that were drawn for half of the rows no longer divide them well."""
        marker = self.folder / "trained"
        trained = marker.read_text() if marker.exists() else ""
        return not trained.isdecimal() or len(self) > 2 * int(trained)


def texts_in_memory(rows: Sequence[Row], terms: Sequence[str]) -> Batch:
    return Texts(_arrow(rows, terms=pa.array(terms, pa.string())))


def _arrow(rows: Sequence[Row], **columns: Any) -> Any:
    return pa.table(
        {
            "key": pa.array([row.key for row in rows], pa.int64()),
            **{name: pa.array([code_of(getattr(row, name)) for row in rows]) for name in ("project", "host", "kind")},
            "time": pa.array([row.time for row in rows], pa.float64()),
            **columns,
        }
    )


def _numbers(values: Sequence[int]) -> str:
    return ", ".join(map(str, values))


def _where(filter: Filter) -> str:
    named = {"project": filter.projects, "host": filter.hosts, "kind": filter.kinds}
    parts = [f"{column} IN ({_numbers([code_of(name) for name in names])})" for column, names in named.items() if names]
    if filter.chunk_keys:
        parts.append(f"key IN ({_numbers(sorted(filter.chunk_keys))})")
    bounds = {">=": filter.since, "<": filter.until}
    return " AND ".join(parts + [f"time {sign} {float(bound)}" for sign, bound in bounds.items() if bound is not None])

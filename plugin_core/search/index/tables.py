"""The two LanceDB tables, as the catalog knows them: where each is, how far it goes, and which rows are still to come.

Both are derived from SQLite, so either can be deleted at any time.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from plugin_core.store import chunks
from plugin_core.store.catalog import Catalog
from plugin_core.store.queries import Filter
from plugin_core.store.vectors import VectorFile, hash_of

FOLDER = "tables"
WORTH_INDEXING = 1_000
"""Fewer new rows are left out of LanceDB, since reading them all is as quick. So a small store never loads it."""
MOST_READ = 5_000
"""Of the rows that LanceDB lacks, a search reads this many. The rest of a bulk import are found once it has them."""


class Row(NamedTuple):
    number: int
    """Rows are added in this order."""
    key: int
    project: str
    host: str
    kind: str
    time: float
    content: Any
    """The chunk's terms, or its packed vector."""


class Table(ABC):
    column: str

    def __init__(self, catalog: Catalog, name: str, url: str) -> None:
        self.catalog, self.name = catalog, name
        self.folder = catalog.db.path.parent / FOLDER / name
        """With an object store it stays empty, as a reminder that the table is there."""
        self.address = f"{url}/{name}" if url else str(self.folder)

    @property
    def through(self) -> int:
        """The number of the last row that LanceDB can find. 0 if there is no table, or it has to be made anew."""
        return int(self.catalog.mark(f"through {self.name}") or 0)

    @property
    def is_damaged(self) -> bool:
        return bool(self.catalog.mark("damaged") == self.name)

    def mark_damaged(self) -> None:
        self.catalog.set_mark("damaged", self.name)

    def publish(self, through: int) -> None:
        """Tell every process that searches to open the tables again."""
        with self.catalog.db.transaction():
            self.catalog.set_mark(f"through {self.name}", through)
            self.catalog.set_mark("tables", secrets.token_hex(4))
            if not through:
                self.catalog.clear_mark("damaged", self.name)

    def lacks_over(self, count: int) -> bool:
        return self.start_of_last(count) > self.through

    @abstractmethod
    def start_of_last(self, count: int) -> int:
        """The number of the row before the last `count`, or 0."""

    @abstractmethod
    def rows_after(self, number: int, limit: int) -> list[Row]: ...


class TextTable(Table):
    column = "terms"

    def start_of_last(self, count: int) -> int:
        return chunks.key_before_last(self.catalog, count)

    def rows_after(self, number: int, limit: int) -> list[Row]:
        return [Row(row[0], *row) for row in chunks.index_rows_after(self.catalog, number, limit)]


class VectorTable(Table):
    column = "vector"

    def __init__(self, catalog: Catalog, name: str, url: str, file: VectorFile) -> None:
        super().__init__(catalog, name, url)
        self._file = file

    def start_of_last(self, count: int) -> int:
        return self._file.number_before_last(count)

    def rows_after(self, number: int, limit: int) -> list[Row]:
        """A chunk that is gone keeps its place in the order, under no project."""
        vectors = self._file.after(number, limit)
        known = {key: rest for key, *rest in chunks.filter_rows(self.catalog, [key for _, key, _ in vectors])}
        return [Row._make((number, key, *known.get(key, ("", "", "", 0.0)), data)) for number, key, data in vectors]


def where(filter: Filter) -> str:
    """Names are stored and filtered as their hashes, so no quote in one can reach a query."""
    named = {"project": filter.projects, "host": filter.hosts, "kind": filter.kinds}
    parts = [f"{column} IN ({_listed([hash_of(name) for name in names])})" for column, names in named.items() if names]
    if filter.chunk_keys:
        parts.append(f"key IN ({_listed(sorted(filter.chunk_keys))})")
    bounds = {">=": filter.since, "<": filter.until}
    return " AND ".join(parts + [f"time {sign} {float(bound)}" for sign, bound in bounds.items() if bound is not None])


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))

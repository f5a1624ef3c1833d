"""A SQLite file whose content can be rebuilt or done without, so a damaged one is replaced, never repaired."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plugin_core.files import make_private_folder

_BUSY_SECONDS = 10


def is_damage(error: BaseException) -> bool:
    """Busy and broken are different errors: only this kind justifies throwing a database away."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Each thread gets a connection of its own."""

    def __init__(self, path: Path, schema: str, pragmas: str) -> None:
        self.path = path
        self._pragmas = f"PRAGMA secure_delete = ON; {pragmas}"
        self._local = threading.local()
        make_private_folder(path.parent)
        try:
            usable = self._prepare(schema)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            usable = False
        if not usable:
            self.discard()
            self._prepare(schema)
        self._inode = path.stat().st_ino

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self._connection.execute(sql, values)]

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def run(self, sql: str, *values: Any) -> None:
        self.rows(sql, *values)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def was_replaced(self) -> bool:
        """Somebody deleted the file since we opened it."""
        try:
            return self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def discard_if_damaged(self) -> None:
        try:
            sound = self.value("PRAGMA quick_check(1)") == "ok"
        except sqlite3.DatabaseError as error:
            sound = not is_damage(error)
        if not sound:
            self.discard()

    def discard(self) -> None:
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()
        for suffix in ("-wal", "-shm", "-journal", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None)
            connection.executescript(self._pragmas)
        return connection

    def _prepare(self, schema: str) -> bool:
        """Create the tables in a new file. False if the file has another release's."""
        if not self.path.exists():  # Closing any descriptor of a file drops the process's SQLite locks on it.
            os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
        version = zlib.crc32(schema.encode()) >> 1
        if not self.value("PRAGMA user_version"):
            with self.transaction():
                if not self.value("PRAGMA user_version"):
                    for statement in schema.split(";"):
                        self.run(statement)
                    self.run(f"PRAGMA user_version = {version}")
        return bool(self.value("PRAGMA user_version") == version)

"""A SQLite file whose content can be rebuilt or done without, so a damaged one is replaced, never repaired."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.util.files import make_private_folder

_BUSY_SECONDS = 10
_OLDEST_SQLITE = (3, 34)
"""That of RHEL 9 and Debian 11. It has no RETURNING, and an ON CONFLICT must name its columns."""


def is_damage(error: BaseException) -> bool:
    """Busy and broken are different errors: only this kind justifies throwing a database away."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Each thread gets a connection of its own.

    `migrations` are SQL scripts. The first makes the tables, and a file's version is how many of them it has had.
    """

    def __init__(self, path: Path, migrations: Sequence[str], pragmas: str) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise HoldoverError(
                f"holdover needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python has "
                f"{sqlite3.sqlite_version}. Install holdover with another Python, such as one from `uv python install`."
            )
        self.path = path
        self._pragmas = f"PRAGMA secure_delete = ON; {pragmas}"
        self._local = threading.local()
        make_private_folder(path.parent)
        try:
            usable = self._migrate(migrations)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            usable = False
        if not usable:
            self.discard()
            self._migrate(migrations)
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

    def insert(self, sql: str, *values: Any) -> int:
        """Gives the new row's key."""
        return self._connection.execute(sql, values).lastrowid or 0

    def change(self, sql: str, *values: Any) -> int:
        """Gives the number of rows that were updated or deleted."""
        return self._connection.execute(sql, values).rowcount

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

    def close(self) -> None:
        """This thread's connection."""
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    def discard(self) -> None:
        self.close()
        for suffix in ("-wal", "-shm", "-journal", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None)
            connection.executescript(self._pragmas)
        return connection

    def _migrate(self, migrations: Sequence[str]) -> bool:
        """Bring the tables up to date. False if they are a later release's."""
        if not self.path.exists():  # Closing any descriptor of a file drops the process's SQLite locks on it.
            os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))

        def version() -> int:
            stored = int(self.value("PRAGMA user_version"))
            # Release 0.1 wrote a checksum of its schema in place of the number 1.
            return 1 if stored == zlib.crc32(migrations[0].encode()) >> 1 else stored

        if version() < len(migrations):
            with self.transaction():
                for number in range(version(), len(migrations)):  # Asked again: another process may have been first.
                    for statement in migrations[number].split(";"):
                        self.run(statement)
                    self.run(f"PRAGMA user_version = {number + 1}")
        return version() == len(migrations)

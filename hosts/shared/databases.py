"""Reading the SQLite files that hosts keep their sessions in, while the host may be writing to them."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from plugin_core.errors import HoldoverError
from plugin_core.events import Transcript

BUSY_SECONDS = 1.0
BUSY_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


@contextmanager
def open_read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Rows are `sqlite3.Row`. Any SQLite error inside the block becomes a HoldoverError."""
    # Not `immutable=1`: that ignores the write-ahead log, which is where a running host's newest messages are.
    address = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda raw: raw.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise HoldoverError(_explain(path, error)) from error


def transcripts_in_each(
    paths: Iterable[Path], listed: Callable[[sqlite3.Connection, Path], list[Transcript]]
) -> Iterator[Transcript]:
    """A database that cannot be read must not hide the others, so its error comes last."""
    problems = []
    for path in filter(Path.is_file, paths):
        try:
            with open_read_only(path) as database:
                found = listed(database, path)
        except HoldoverError as error:
            problems.append(str(error))
        else:
            yield from found
    if problems:
        raise HoldoverError(" ".join(problems))


def table_names(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _explain(path: Path, error: sqlite3.Error) -> str:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if primary_code in BUSY_CODES:
        return f"{path} is locked by another program. Run `holdover sweep` once that has finished."
    return f"{path} cannot be read: {error}."

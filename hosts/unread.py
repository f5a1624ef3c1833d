"""Sessions that a host keeps in a layout that no adapter reads. They are named, so that none is lost in silence."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from hosts import antigravity, copilot, cursor, hermes
from hosts.antigravity.transcript import PRODUCTS, best_log
from hosts.cursor.places import project_folders
from hosts.hermes.profiles import all_homes
from hosts.hermes.transcript import DATABASE
from hosts.protocol import Environment
from hosts.shared.databases import open_read_only
from hosts.shared.reading import host_folder
from plugin_core.errors import HoldoverError
from plugin_core.settings import Settings
from plugin_core.util.text import counted


def unread_notice(host: str, environment: Environment) -> str:
    """A sentence for the user, or nothing. A session that is also in a layout that we read is left out."""
    paths: list[Path] = []
    with suppress(OSError):
        paths = sorted(_FINDERS[host](environment)) if host in _FINDERS else []
    if not paths:
        return ""
    return f"Not read: {counted(len(paths), 'session file')} in a layout that holdover cannot read, such as {paths[0]}."


def _antigravity(environment: Environment) -> Iterator[Path]:
    for home in (host_folder(environment, "", f".gemini/{product}") for product in PRODUCTS):
        for path in (*home.glob("conversations/*.pb"), *home.glob("conversations/*.db")):
            if not best_log(home / "brain" / path.stem / ".system_generated/logs").is_file():
                yield path


def _copilot(environment: Environment) -> Iterator[Path]:
    """The files are named `session_ID_TIME.json`."""
    read = {each.session for each in copilot.transcripts(environment, Settings())}
    paths = host_folder(environment, "COPILOT_HOME", ".copilot").glob("history-session-state/*.json")
    return (path for path in paths if read.isdisjoint(path.stem.split("_")))


def _cursor(environment: Environment) -> Iterator[Path]:
    paths = [path for folder in project_folders(environment) for path in folder.glob("*/agent-transcripts/*.txt")]
    read: set[str] = set()
    with suppress(HoldoverError):
        read.update(each.session for each in (cursor.transcripts(environment, Settings()) if paths else ()))
    return (path for path in paths if path.stem not in read)


def _hermes(environment: Environment) -> Iterator[Path]:
    for home in all_homes(environment):
        paths = [*home.glob("sessions/session_*.json"), *home.glob("sessions/*.jsonl")]
        read: set[str] = set()
        if paths:
            with suppress(HoldoverError), open_read_only(home / DATABASE) as database:
                read = {id for (id,) in database.execute("SELECT DISTINCT session_id FROM messages")}
        yield from (path for path in paths if path.stem.removeprefix("session_") not in read)


_FINDERS: dict[str, Callable[[Environment], Iterator[Path]]] = {
    antigravity.NAME: _antigravity,
    copilot.NAME: _copilot,
    cursor.NAME: _cursor,
    hermes.NAME: _hermes,
}

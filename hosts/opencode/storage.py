"""The JSON files that OpenCode kept before it had a database: one for each session, message and part."""

from collections.abc import Iterator
from pathlib import Path

from hosts.opencode.tables import Data, Message, Position, message_1x
from hosts.shared.reading import dict_at, text_at
from plugin_core.errors import HoldoverError
from plugin_core.util.jsonl import parse_row
from plugin_core.util.times import now

_SESSION_FILES = ("storage/session/*/*.json", "project/*/storage/session/info/*.json")  # The second is older still.
_SURELY_OVER_SECONDS = 86_400


def session_files(data_folder: Path) -> list[Path]:
    """People's sessions, each once. A file is named by its session."""
    paths = [path for pattern in _SESSION_FILES for path in sorted(data_folder.glob(pattern))]
    newest = {path.stem: path for path in reversed(paths)}
    return sorted(path for path in newest.values() if not _object_or_nothing(path).get("parentID"))


class StoredSession:
    def __init__(self, path: Path) -> None:
        self._id, self._is_oldest = path.stem, path.parent.name == "info"
        self._root = path.parents[1 if self._is_oldest else 2]
        self._about = _object_or_nothing(path)
        self.damaged = int(not self._about)
        """How many files could not be read."""
        messages = {each.stem: self._load(each) for each in (self._root / "message" / self._id).glob("*.json")}
        if any("parts" in data for data in messages.values()):
            raise HoldoverError(f"{path} is from OpenCode's first releases, whose messages are not read.")
        self._messages = sorted((_created(data), id, data) for id, data in messages.items() if data)

    @property
    def folder(self) -> str:
        named = (text_at(data, "path", "cwd") for _, _, data in self._messages)
        return text_at(self._about, "directory") or next(filter(None, named), "")

    @property
    def revert(self) -> Data:
        return dict_at(self._about, "revert")

    def ids(self) -> list[str]:
        return [id for _, id, _ in self._messages]

    def messages(self, after: Position | None, limit: int) -> Iterator[Message]:
        parts = self._root / "part" / (self._id if self._is_oldest else "")
        last_reply = max((created for created, _, data in self._messages if data.get("role") == "assistant"), default=0)
        later = [each for each in self._messages if not after or each[:2] > (int(after[0]), str(after[1]))]
        for created, id, data in later[:limit]:
            overtaken = created < max(last_reply, (now() - _SURELY_OVER_SECONDS) * 1000)
            own_parts = [self._load(path) for path in sorted((parts / id).glob("*.json"))]
            yield message_1x(id, created, data, own_parts, overtaken=overtaken)

    def _load(self, path: Path) -> Data:
        data = _object_or_nothing(path)
        self.damaged += not data
        return data


def _created(message: Data) -> int:
    created = dict_at(message, "time").get("created")
    return created if isinstance(created, int) else 0


def _object_or_nothing(path: Path) -> Data:
    try:
        return parse_row(path.read_bytes()) or {}
    except OSError:
        return {}

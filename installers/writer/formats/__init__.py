"""A host's configuration file as a document whose every edit is proved to change one value and nothing else."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from installers.writer.formats import jsonc, toml, yaml
from installers.writer.formats.syntax import Address, Malformed, Syntax
from plugin_core.errors import HoldoverError
from plugin_core.util.saved_text import decode

MISSING: Any = object()

_SYNTAXES: dict[str, Syntax] = {".json": jsonc, ".jsonc": jsonc, ".toml": toml, ".yaml": yaml, ".yml": yaml}
_BY_HAND = "`holdover install HOST --print` shows holdover's entries, for editing by hand."


class Document:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self._syntax = _SYNTAXES[path.suffix]
        try:
            self._saved = decode(content)
            if "\0" in (text := self._saved.raw):
                raise Malformed(text.count("\n", 0, text.index("\0")) + 1, self._saved.problem)
            self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") and "\r\r" not in text else "\n"
            self._text = text.replace(self._newline, "\n")
            self.data = self._syntax.parse(self._text)
            if not isinstance(self.data, dict):
                raise Malformed(1, "expected names and values at the top level")
        except (Malformed, RecursionError) as error:
            raise HoldoverError(f"Cannot parse {path}, {error}. Fix the file and try again.") from None

    def content(self) -> bytes:
        return self._saved.encode(self._text.replace("\n", self._newline))

    def get(self, address: Address) -> Any:
        value = self.data
        for key in address:
            if not _can_hold(value, key):
                return MISSING
            try:
                value = value[key]
            except LookupError:
                return MISSING
        return value

    def put(self, address: Address, value: Any) -> None:
        """Set a value, creating the containers above it where they are missing or null."""
        parent, key = self.get(address[:-1]), address[-1]
        if parent is MISSING or parent is None:
            self.put(address[:-1], [value] if isinstance(key, int) else {key: value})
        elif not _can_hold(parent, key):
            expected = "a list" if isinstance(key, int) else "names and values"
            raise HoldoverError(f"{dotted(address[:-1])} in {self.path} should hold {expected}. Fix it and try again.")
        elif not _same(self.get(address), value):
            self._change(address, value, lambda: self._syntax.put(self._text, address, value))

    def drop(self, address: Address) -> None:
        self._change(address, MISSING, lambda: self._syntax.drop(self._text, address))

    def _change(self, address: Address, value: Any, splice: Callable[[], str]) -> None:
        """Make one change twice, in the text and in the data, and accept the text only if the two agree."""
        if not (self._saved.is_unicode or repr((address, value)).isascii()):  # The host would read it as UTF-8.
            raise HoldoverError(f"Cannot edit {dotted(address)} in {self.path}. Save the file as UTF-8, and try again.")
        expected = _changed(self.data, address, value)
        try:
            text = splice()
            proved = _same(self._syntax.parse(text), expected)
        except (Malformed, LookupError, ValueError, RecursionError):
            proved = False
        if not proved:
            raise HoldoverError(f"Cannot edit {dotted(address)} in {self.path} without changing more. {_BY_HAND}")
        self._text, self.data = text, expected


def read_config(path: Path) -> dict[str, Any]:
    """A JSON, TOML or YAML file as plain data, `{}` if there is none. Raises HoldoverError if it cannot be parsed."""
    return dict(Document(path, read_if_present(path) or b"").data)


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise HoldoverError(f"Cannot read {path}: {error.strerror}.") from None


def dotted(address: Address) -> str:
    return ".".join(map(str, address))


def _can_hold(container: Any, key: str | int) -> bool:
    return isinstance(container, list if isinstance(key, int) else dict)


def _changed(data: Any, address: Address, value: Any) -> Any:
    """A copy with one change. Copying along the way matters: YAML aliases make two places share one object."""
    key, data = address[0], data.copy()
    if len(address) > 1:
        data[key] = _changed(data[key], address[1:], value)
    elif value is MISSING:
        del data[key]
    elif key == len(data):
        data.append(value)
    else:
        data[key] = value
    return data


def _same(one: Any, other: Any) -> bool:
    """Equality under which 1 is not true, and NaN is NaN."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return repr(one) == repr(other)

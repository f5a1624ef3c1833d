"""The ids of what was forgotten, so that no capture or sweep brings it back. Ids are hashes: no text is kept."""

from collections.abc import Iterable

from plugin_core.files import append_lines, decode_text
from plugin_core.vault.layout import Vault

_FOLDER = "tombstones"


class Tombstones:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._cached: tuple[dict[str, str], frozenset[str]] = ({}, frozenset())

    def ids(self) -> frozenset[str]:
        stamps = self._vault.stamps(_FOLDER, (".txt",))
        if stamps != self._cached[0]:
            texts = (decode_text((self._vault.root / name).read_bytes()) for name in stamps)
            self._cached = (stamps, frozenset(each for text in texts for each in text.split()))
        return self._cached[1]

    def add(self, ids: Iterable[str]) -> None:
        if new := sorted(set(ids) - self.ids()):
            append_lines(self._vault.root / _FOLDER / f"{self._vault.machine}.txt", new)

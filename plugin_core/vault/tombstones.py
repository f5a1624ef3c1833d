"""The ids of what was forgotten, so that no capture or sweep brings it back. Ids are hashes: no text is kept."""

import secrets
from collections.abc import Iterable

from plugin_core.files import append_lines, decode_text
from plugin_core.vault.layout import Vault

FOLDER = "tombstones"


class Tombstones:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._cached: tuple[dict[str, str], frozenset[str]] = ({}, frozenset())

    def ids(self) -> frozenset[str]:
        stamps = self._vault.stamps(FOLDER, (".txt",))
        if stamps != self._cached[0]:
            texts = (decode_text((self._vault.root / name).read_bytes()) for name in stamps)
            self._cached = (stamps, frozenset(each for text in texts for each in text.split()))
        return self._cached[1]

    def bans(self) -> set[str]:
        """Without the lines that are meant for sync alone."""
        return {line for line in self.ids() if "@" not in line}

    def add(self, ids: Iterable[str]) -> None:
        if new := sorted(set(ids) - self.ids()):
            append_lines(self._vault.root / FOLDER / f"{self._vault.machine}.txt", new)

    def add_for_sync(self, ids: Iterable[str]) -> None:
        """For ids that may be used again. Such a line bans nothing: it tells other machines of this one deletion."""
        self.add(f"{id}@{secrets.token_hex(4)}" for id in ids)


def ids_for_sync(lines: Iterable[str]) -> set[str]:
    return {line.partition("@")[0] for line in lines if "@" in line}

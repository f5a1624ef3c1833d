"""Where holdover keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, given: str | None = None) -> "Home":
        folder = given or os.environ.get("HOLDOVER_HOME") or "~/.holdover"
        return cls(Path(os.path.abspath(os.path.expanduser(folder))))

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def index(self) -> Path:
        return self.root / "index"

    @property
    def catalog(self) -> Path:
        return self.index / "catalog.db"

    @property
    def vectors(self) -> Path:
        return self.index / "vectors.db"

    @property
    def cues(self) -> Path:
        return self.index / "cues"

    @property
    def state(self) -> Path:
        return self.root / "state.db"

    @property
    def pauses(self) -> Path:
        return self.root / "pauses.jsonl"

    @property
    def checkouts(self) -> Path:
        return self.root / "checkouts.jsonl"

    @property
    def vaults(self) -> Path:
        """A record of each vault that this home has seen."""
        return self.root / "vaults"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def run(self) -> Path:
        """Locks, and the worker's socket and address."""
        return self.root / "run"


@dataclass(frozen=True)
class ServedHome(Home):
    """What `serve` keeps, within its owner's home. Their own memory is in other files, so no request can reach it."""

    @classmethod
    def within(cls, home: Home) -> "ServedHome":
        return cls(home.root / "server")

    @property
    def models(self) -> Path:
        return Home(self.root.parent).models

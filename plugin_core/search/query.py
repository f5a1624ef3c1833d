"""What a search asks for."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Filter:
    """Hard limits. An empty field sets none."""

    projects: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None

    def admits(self, project: str, host: str, kind: str, time: float) -> bool:
        return (
            (not self.projects or project in self.projects)
            and (not self.hosts or host in self.hosts)
            and (not self.kinds or kind in self.kinds)
            and (self.since is None or self.since <= time)
            and (self.until is None or time < self.until)
        )


@dataclass(frozen=True)
class Query:
    text: str
    filter: Filter = field(default_factory=Filter)
    favoured: tuple[str, ...] = ()
    """The scope of the project that the user is in. Other projects rank lower."""
    breadth: int = 50
    """How many chunks each index is asked for."""

    def is_foreign(self, project: str) -> bool:
        return bool(self.favoured) and project not in self.favoured

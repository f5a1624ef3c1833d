"""What a search asks for."""

from dataclasses import dataclass, field

from plugin_core.store.queries import Filter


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

"""What a host's adapter provides. A module satisfies the protocol by defining these names."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from plugin_core.events import Batch, BuiltinMemory, Cursor, Event, Transcript
from plugin_core.settings import Settings

Payload = dict[str, Any]
Environment = Mapping[str, str]


class Host(Protocol):
    NAME: str

    def parse(self, payload: Payload, settings: Settings) -> Event | None:
        """The event that a hook's payload stands for, or None if it is none of our business."""

    def render(self, payload: Payload, text: str, settings: Settings) -> str:
        """The hook's standard output, which gives `text` to the model. `text` is empty when we have nothing to say."""

    def transcripts(self, environment: Environment, settings: Settings) -> Iterator[Transcript]:
        """Every session that a person had in this host."""

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
        """What the transcript gained since `cursor`, read-only and in bounded memory. Nothing new, no batch."""

    def memories(self, environment: Environment) -> Iterator[BuiltinMemory]:
        """What the host's own memory feature holds."""

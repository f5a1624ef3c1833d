"""What a host's adapter provides. A module satisfies the protocol by defining these names."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from plugin_core.events import Answer, BuiltinMemory, Event, Reader, Transcript
from plugin_core.settings import Settings

Payload = dict[str, Any]
Environment = Mapping[str, str]


class Host(Reader, Protocol):
    NAME: str
    PROGRAM: tuple[str, ...]
    """The command that opens it in a terminal, if there is one."""

    def parse(self, payload: Payload, settings: Settings) -> list[Event]:
        """The events that a hook's payload stands for. There are none if it is none of our business."""

    def render(self, payload: Payload, answer: Answer, settings: Settings) -> str:
        """The hook's standard output, which gives the text to the model and the notice to the person alone."""

    def transcripts(self, environment: Environment, settings: Settings) -> Iterator[Transcript]:
        """Every session that a person had in this host."""

    def memories(self, environment: Environment) -> Iterator[BuiltinMemory]:
        """What the host's own memory feature holds."""

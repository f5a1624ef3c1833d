"""What a host's adapter provides. A module satisfies the protocol by defining these names.

To add a host:

1. Write its package, after `hosts/claude_code/`, and add it to `hosts/registry.py`. Report `Run` and `Edit` before a
   call only if a hook that fails cannot block that call.
2. Choose each `Entry.turn` so that a hook, the transcript, a resumed session and a fork all give a turn the same value.
   Nothing else keeps a message from being stored twice. A cursor is saved to disk, so keep unredacted text out of it.
   Count unreadable lines in `Batch.damaged`. Mark prompts that no person typed with `is_scripted` or `hook_entry`.
3. Write a module that satisfies `installers/protocol.py`, and add it to `INSTALLERS`. Slash commands come from
   `hosts/shared/skills.py`.
4. Add recorded fixtures under `tests/adapters/`. If the host can run offline, add a driver to `tests/hosts/rig/`, and
   the tests that all hosts share run against it.
5. Add it to the tables in docs/hosts.md.
"""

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

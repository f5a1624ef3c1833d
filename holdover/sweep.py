"""Reading what the hosts have stored: past sessions, and their own memory files."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from holdover.backend import open_capture
from hosts.registry import HOSTS
from hosts.unread import unread_notice
from plugin_core.errors import HoldoverError
from plugin_core.events import Transcript
from plugin_core.home import Home
from plugin_core.lifecycle.capture import capture_transcript
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.settings import Settings, load_settings
from plugin_core.store.faults import describe, report_fault
from plugin_core.store.state import State
from plugin_core.store.store import Store
from plugin_core.transfer.host_memories import ban_paused_lines, copy_builtin_memories
from plugin_core.transfer.memory_secrets import without_secrets

_WORTH_INDEXING = 500


@dataclass
class Swept:
    sessions: Counter[str] = field(default_factory=Counter)
    messages: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def sweep(
    store: Store,
    settings: Settings,
    environment: Mapping[str, str],
    hosts: Sequence[str],
    track: Callable[[list[Transcript]], Iterable[Transcript]] = iter,
    wake_index: Callable[[], None] = lambda: None,
) -> Swept:
    """One bad transcript never hides the others.

    `track` hands them back one by one, and so sees the progress. `wake_index` is called now and then in a long import.
    """
    record_pauses(store.home, store.state)
    if not settings.capture:
        raise HoldoverError("Capture is paused, so nothing was read. Run `holdover unpause` first.")
    store.vault.prepare_to_write()
    swept, capture = Swept(), open_capture(store, settings)
    transcripts: list[Transcript] = []

    def failed(place: str, error: Exception) -> None:
        report_fault(store, place, error)
        swept.problems.append(f"{place}: {describe(error)}")

    for name in filter(HOSTS.__contains__, hosts):  # A host that only has the tools has no adapter.
        try:
            transcripts += HOSTS[name].transcripts(environment, settings)
            memories = without_secrets(capture, name, HOSTS[name].memories(environment))
            swept.notes[name] = copy_builtin_memories(capture, name, memories)
        except Exception as error:
            failed(f"{name} sweep", error)
        if notice := unread_notice(name, environment):
            swept.problems.append(f"{name}: {notice}")
    announced = 0
    # Oldest first, so that a message which a fork copied is filed under the session where it was said.
    for transcript in track(sorted(transcripts, key=lambda each: _last_change(each.path))):
        try:
            swept.messages[transcript.host] += capture_transcript(capture, transcript)
            swept.sessions[transcript.host] += 1
        except Exception as error:
            failed(str(transcript.path), error)
        if swept.messages.total() - announced >= _WORTH_INDEXING:
            announced = swept.messages.total()
            wake_index()
    return swept


def keep_out_paused_memories(home: Home, environment: Mapping[str, str]) -> None:
    """Call it before a pause ends. Once a host has written to its memory file again, nothing dates the lines."""
    if State(home.state).open_pauses():
        store = Store(home, settings := load_settings(home, {}))
        for name, host in HOSTS.items():
            try:
                capture, memories = open_capture(store, settings), list(host.memories(environment))
                # A later sweep knows a line by its words, with its secrets or without.
                ban_paused_lines(capture, name, [*memories, *without_secrets(capture, name, memories)])
            except Exception as error:
                report_fault(store, f"{name} memories", error)


def _last_change(path: Path) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0.0

"""Sessions whose hooks could store nothing. Each is noted by an empty file, which even a full disk has room for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hosts.registry import HOSTS
from plugin_core.events import Idle, Session, Start
from plugin_core.home import Home
from plugin_core.lifecycle.capture import Capture, capture_transcript
from plugin_core.lifecycle.observing import Hook, first
from plugin_core.records import derived_id
from plugin_core.settings import Settings


@contextmanager
def noting_a_miss(home: Home, session: Session, settings: Settings) -> Iterator[None]:
    try:
        yield
    except Exception:
        if settings.capture and session.transcript:
            with suppress(OSError):
                _note_for(home, session.host, session.transcript.session).touch(0o600)
        raise


def is_time_to_make_up(home: Home, hook: Hook) -> bool:
    is_between_turns = first(Start, hook.events) or first(Idle, hook.events)
    return bool(is_between_turns and hook.captures and _notes(home, hook.events[0].session.host))


def make_up(capture: Capture, host: str, environment: Mapping[str, str]) -> None:
    """While the fault lasts, this fails and the notes stay."""
    home = capture.store.home
    notes = _notes(home, host)
    for transcript in HOSTS[host].transcripts(environment, capture.settings):
        if _note_for(home, host, transcript.session) in notes:
            capture_transcript(capture, transcript)
    for note in notes:
        note.unlink(missing_ok=True)


def _notes(home: Home, host: str) -> set[Path]:
    return set(home.run.glob(f"missed.{host}.*"))


def _note_for(home: Home, host: str, session: str) -> Path:
    return home.run / f"missed.{host}.{derived_id('', session)}"

"""From a hook's bytes to the host's answer: the adapter parses, the core handles, the adapter renders."""

import json
from collections.abc import Callable, Iterator

from hosts import HOSTS, adapter_for
from hosts.protocol import Host, Payload
from plugin_core.errors import HoldoverError
from plugin_core.files import encoding_of
from plugin_core.lifecycle.events import Batch, Cursor, Event, Transcript
from plugin_core.settings import Settings

Report = Callable[[str, BaseException], None]


def answer_hook(
    name: str, raw: bytes, load: Callable[[], Settings], handle: Callable[[Event, Settings], str], report: Report
) -> bytes:
    """Whatever goes wrong is reported, and the host gets its own form of silence."""
    place, text, settings = f"{name} hook", "", Settings()
    host: Host | None = HOSTS.get(name)
    payload: Payload = {}
    try:
        payload = _decode(raw, lambda error: report(place, error))
        host = adapter_for(name, payload)
        # With a broken config.toml we cannot know where the vault is or what is switched off, so we do nothing.
        settings = load()
        if event := host.parse(payload, settings):
            text = handle(event, settings)
    except Exception as error:
        report(place, error)
    return host.render(payload, text, settings).encode() if host else b""


def read_transcript(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    return HOSTS[transcript.host].read(transcript, cursor)


def _decode(raw: bytes, warn: Callable[[Exception], None]) -> Payload:
    if not raw.strip():
        raise HoldoverError("The hook's input was empty.")
    try:
        text = raw.decode(encoding_of(raw))
    except UnicodeDecodeError:
        warn(HoldoverError("The hook's input was not UTF-8."))
        text = raw.decode("utf-8-sig", "replace")
    try:
        payload = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise HoldoverError("The hook's input was not valid JSON. It may have been truncated.") from error
    if not isinstance(payload, dict):
        raise HoldoverError("The hook's input was not a JSON object.")
    return payload

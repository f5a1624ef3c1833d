"""When capture was off. No hook may have seen what was said then, and a later sweep must still leave it out."""

import json
import time
from collections.abc import Sequence

from plugin_core.files import append_lines
from plugin_core.home import Home
from plugin_core.jsonl import read_stretches
from plugin_core.records import Message
from plugin_core.settings import load_settings


def record_pauses(home: Home) -> None:
    """Call this before changing config.toml: what it turns off has been off since its last change.

    Only periods that are over are recorded, so turning capture on again in an editor can never leave one open.
    """
    settings = load_settings(home, {})
    tables = [name for name, table in settings.projects.items() if not table.capture]
    if scopes := tables if settings.capture else [""]:
        status = home.config.stat()
        period = {"since": max(status.st_mtime, status.st_ctime), "until": time.time()}  # A copy may keep an old mtime.
        append_lines(home.pauses, [json.dumps({"scope": scope, **period}) for scope in scopes])


def said_during_pauses(home: Home, scopes: Sequence[str], messages: Sequence[Message]) -> list[Message]:
    rows = (row for stretch in read_stretches(home.pauses) for row in stretch.rows)
    periods = [(row["since"], row["until"]) for row in rows if row.get("scope") in ("", *scopes)]
    return [message for message in messages if any(since <= message.time <= until for since, until in periods)]

"""An operation, on its way to the server. All that needs this machine's files is done here."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from holdover.remote.client.connection import send
from holdover.remote.client.outbox import Outbox
from holdover.remote.protocol import Asked, encoded, members_of
from plugin_core.calls.call import Call, Data
from plugin_core.calls.selection import as_stored
from plugin_core.errors import HoldoverError
from plugin_core.forgetting.unsent import forget_here_too
from plugin_core.operations.registry import OPERATIONS
from plugin_core.projects import names_a_folder, normalise_remote
from plugin_core.redaction import redact
from plugin_core.rules.deciding import Rules, add_what_files_say
from plugin_core.util.times import zone_name

_OPERATION_SECONDS = 180.0
_NOT_PROSE = ("id", "ids", "session", "project", "base64", "readable", "versions")


def ask_server(
    outbox: Outbox, answered_in: Callable[[float], None], call: Call, operation: str, arguments: Data
) -> Data:
    """`answered_in` is told how many seconds the server took."""
    if OPERATIONS[operation].runs_here:
        return OPERATIONS[operation].run(
            replace(call, server=partial(ask_server, outbox, answered_in, call)), **arguments
        )
    project, given = call.project(), arguments.get("project") or ""
    if names_a_folder(given) or (operation == "forget" and given and call.project(given).tenures):
        project = call.project(given)
        arguments = arguments | {"project": project.name}
    elif "://" in given:  # A remote's address may hold a password.
        arguments = arguments | {"project": normalise_remote(given) or redact(given)}
    if operation in ("recall", "blame") and arguments.get("file"):
        arguments = arguments | {"file": as_stored(arguments["file"], call.working_folder())}
    if operation == "remember" and arguments.get("files"):
        arguments = arguments | {"files": [as_stored(path, call.working_folder()) for path in arguments["files"]]}
    if operation in ("settle", "review_queue"):
        outbox.drain(call.settings)
    elif operation == "forget":  # Or what still waits here would arrive after its session was forgotten.
        with suppress(HoldoverError):
            outbox.drain(call.settings)
    clean = {name: value if name in _NOT_PROSE else _redacted(value) for name, value in arguments.items()}
    asked = Asked(
        tuple(filter(None, project.names)), call.host, clean, zone_name(), project.tenures, members_of(project)
    )
    asked_at = time.monotonic()
    answer = send(call.settings, f"/operations/{operation}", encoded(asked), _OPERATION_SECONDS)
    answered_in(time.monotonic() - asked_at)
    if link := answer.get("link"):  # Behind a proxy, the server may not know the address that it is reached by.
        answer["link"] = call.settings.server.rstrip("/") + link[link.rfind("/attachments/") :]
    if operation == "rules":
        add_what_files_say(cast(Rules, answer), call.working_folder(), call.project().names)
    elif operation == "forget" or arguments.get("check"):
        outbox.store.home.cues.unlink(missing_ok=True)  # The next call then asks, and gets the new ones.
    return forget_here_too(outbox.take_out, call, arguments, answer) if operation == "forget" else answer


def _redacted(value: Any) -> Any:
    if isinstance(value, list):
        return [_redacted(element) for element in value]
    return redact(value) if isinstance(value, str) else value

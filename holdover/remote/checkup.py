"""What `doctor` says of the server that this machine uses."""

import time
from collections.abc import Iterator

from holdover.checkup import Finding
from holdover.remote.connection import is_on_loopback, send
from holdover.remote.outbox import Outbox
from plugin_core.errors import HoldoverError
from plugin_core.settings import Settings
from plugin_core.text import counted


def server_findings(outbox: Outbox, settings: Settings) -> Iterator[Finding]:
    try:
        started = time.perf_counter()
        health = send(settings, "/health", None, 5.0)
        took = f"{(time.perf_counter() - started) * 1000:.0f} ms"
        yield Finding("ok", "server", f"{settings.server} knows you as {health['person']}, and answered in {took}.")
        if not health["by_meaning"]:
            yield Finding("note", "server", "It searches by keyword only.")
        if health["index_held_up"]:
            yield Finding("problem", "server", "Its indexing is held up. Its owner can see why with `holdover doctor`.")
        if settings.server.startswith("http:") and not is_on_loopback(settings.server):
            yield Finding("note", "server", "Its address is not https, so your token and text travel unencrypted.")
        outbox.drain(settings)
    except HoldoverError as error:
        yield Finding("problem", "server", f"{settings.server}: {error}")
    if waiting := outbox.waiting():
        yield Finding("note", "queue", f"{counted(len(waiting), 'capture')} in {outbox.folder} will be sent later.")
    else:
        yield Finding("ok", "queue", "Nothing is waiting to be sent.")
    if refused := outbox.refused():
        advice = f"To try again, rename .refused to .json in {outbox.folder}."
        yield Finding("problem", "queue", f"The server refused {counted(len(refused), 'capture')}. {advice}")

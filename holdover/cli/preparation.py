"""Getting the memory ready once the hosts are wired: the model, and the import of past sessions."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from holdover.cli.output import progress_bars
from holdover.sweep import sweep
from holdover.worker import client
from plugin_core.errors import HoldoverError
from plugin_core.events import Transcript
from plugin_core.home import Home
from plugin_core.settings import Settings, load_settings
from plugin_core.store.store import Store
from plugin_core.util.text import counted

_WITHOUT_MODEL = "Search works by keyword until the model is here. `holdover sweep` tries again."
_PATIENCE_SECONDS = 60


def prepare_memory(home: Home, hosts: list[str], *, import_past: bool) -> list[str]:
    """Nothing here can fail the install, since the hooks already work. The lines say how each step went."""
    settings = load_settings(home, os.environ)
    if settings.server:
        lines = [f"Your memory is kept at {settings.server}."]
    else:
        lines = [f"Your memory is kept in {settings.vault_path(home)}.", *_download_model(home, settings)]
    try:
        client.stop(home)  # It may be an older release's, or have started without the model.
        if import_past and settings.capture:
            lines += _import_past(home, settings, hosts)
        elif settings.reviews:
            client.start(home)  # It reviews what is stored already.
    except (HoldoverError, OSError) as error:
        lines.append(str(error))
    return lines


def _import_past(home: Home, settings: Settings, hosts: list[str]) -> list[str]:
    """Only storing is waited for. The worker embeds afterwards, and takes over an import that is long."""
    from hosts.readers import note_surroundings

    store, track = Store(home, settings), partial(_tracked, time.monotonic() + _PATIENCE_SECONDS)
    note_surroundings(store.state, hosts, os.environ)
    try:
        swept = sweep(store, settings, os.environ, hosts, track)
    except (_TakingLong, KeyboardInterrupt):
        client.ask(home, "sweep", environment=dict(os.environ), hosts=hosts)
        return ["Past sessions are still being imported, in the background. `holdover sweep` waits for that."]
    unread = ["Some of the hosts' files could not be read. `holdover sweep` says why."] if swept.problems else []
    if settings.server:
        client.start(home)  # It sends what was queued, so the server's counts would be too low.
        return [*unread, _found(swept.sessions)]
    return [*unread, _found({host: each["sessions"] for host, each in client.ask(home, "stats")["hosts"].items()})]


class _TakingLong(Exception):
    """There is more history than a person should wait for."""


def _tracked(give_up_at: float, transcripts: list[Transcript]) -> Iterator[Transcript]:
    with progress_bars() as bars:
        for transcript in bars.track(transcripts, description="Reading past sessions (Ctrl-C: in the background)"):
            if time.monotonic() > give_up_at:
                raise _TakingLong
            yield transcript


def _found(sessions: Mapping[str, int]) -> str:
    from installers import INSTALLERS

    titles = {name: installer.TITLE for name, installer in INSTALLERS.items()}
    origins = [f"{count:,} from {titles.get(host, host)}" for host, count in Counter(sessions).most_common() if count]
    if not origins:
        return "Found no past sessions. Memory starts with your next one."
    return f"Found {counted(sum(sessions.values()), 'past session')}: {', '.join(origins)}."


def _download_model(home: Home, settings: Settings) -> list[str]:
    from plugin_core.search.models import local

    if not local.runs_here(settings.model):
        return []
    previous_umask = os.umask(0o077)
    try:
        repository = local.embedder_repository(settings.model)
        if repository.downloaded(home.models):
            return []
        print(f"Downloading the search model, {settings.model}", file=sys.stderr)
        repository.download(home.models, show_progress=sys.stderr.isatty())
        return []
    except HoldoverError as error:
        return [str(error), _WITHOUT_MODEL]
    finally:
        os.umask(previous_umask)

"""Getting the memory ready once the hosts are wired: the model, and the import of past sessions."""

import os
import sys

from holdover.worker import client
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import Settings, load_settings

WITHOUT_MODEL = "Search works by keyword until the model is here. `holdover sweep` tries again."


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
            client.ask(home, "sweep", environment=dict(os.environ), hosts=hosts)
            lines.append("Past sessions are being imported in the background. `holdover sweep` waits for that.")
        elif settings.reviews:
            client.start(home)  # It reviews what is stored already.
    except HoldoverError as error:
        lines.append(str(error))
    return lines


def _download_model(home: Home, settings: Settings) -> list[str]:
    from plugin_core.search.models import local

    if not local.runs_here(settings.model):
        return []
    previous_umask = os.umask(0o077)
    try:
        repository = local.embedder_repository(settings.model)
        if repository.downloaded(home.models):
            return []
        print(f"Downloading {settings.model}", file=sys.stderr)
        repository.download(home.models, show_progress=sys.stderr.isatty())
        return [f"Downloaded the embedding model, {settings.model}."]
    except HoldoverError as error:
        return [str(error), WITHOUT_MODEL]
    finally:
        os.umask(previous_umask)

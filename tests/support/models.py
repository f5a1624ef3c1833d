"""The real embedding model, downloaded once and shared by every test's home. `python -m` downloads it."""

import os
import subprocess
import sys
import tempfile

from tests.support.environment import CACHE, CHECKOUT, clean_environment

MODELS = CACHE / "models"


def ensure_model():
    from plugin_core.search.models.local import embedder_repository
    from plugin_core.settings import Settings

    if not embedder_repository(Settings.model).downloaded(MODELS):
        download = (
            "import sys, pathlib; from plugin_core.search.models.local import embedder_repository;"
            "embedder_repository(sys.argv[1]).download(pathlib.Path(sys.argv[2]))"
        )
        with tempfile.TemporaryDirectory() as home:
            command = [sys.executable, "-c", download, Settings.model, os.fspath(MODELS)]
            subprocess.run(command, env=clean_environment(home), cwd=CHECKOUT, check=True)
    return MODELS


if __name__ == "__main__":
    ensure_model()

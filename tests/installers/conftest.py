import os
import sys
from pathlib import Path

import pytest

from installers.protocol import Context


@pytest.fixture
def context(home, tmp_path):
    """holdover's own folder is outside the user's home here, so that a snapshot of the home shows only the hosts."""
    return Context(os.environ, Path(sys.executable), tmp_path / "holdover home")

"""One server for most tests. People are apart, so each test brings its own."""

import pytest

from tests.support.product import Holdover
from tests.support.serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    owner = Holdover(tmp_path_factory.mktemp("owner"))
    (owner.vault / "notes").mkdir(parents=True)
    (owner.vault / "notes" / "Safe.md").write_text("---\npinned: true\n---\nThe owner's safe opens with marzipan.")
    running = Server(owner)
    yield running
    running.kill()


@pytest.fixture
def alice(server):
    return server.admit()


@pytest.fixture
def bob(server):
    return server.admit()

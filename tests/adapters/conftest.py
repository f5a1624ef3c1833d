import pytest

from tests.support.hermes_store import HermesStore


@pytest.fixture
def store(home):
    """Hermes' database, with a session open."""
    opened = HermesStore(home / ".hermes")
    opened.open("first", cwd=str(home / "project"))
    yield opened
    opened.db.close()

import pytest

from tests.support.agent import over_stdio
from tests.support.web import serving


@pytest.fixture
def agent(request, holdover):
    """In the current protocol, unless the test passes options for the client."""
    with over_stdio(holdover, **getattr(request, "param", {})) as connected:
        yield connected


@pytest.fixture
def site():
    with serving() as served:
        yield served

import pytest

from tests.support.agent import over_stdio
from tests.support.web import serving


@pytest.fixture(params=[{}, {"mode": "legacy"}], ids=["current", "legacy"])
def agent(request, holdover):
    with over_stdio(holdover, **request.param) as connected:
        yield connected


@pytest.fixture
def site():
    with serving() as served:
        yield served

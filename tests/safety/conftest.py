import pytest

from tests.support.in_process import InProcess


@pytest.fixture
def core(home):
    """Hooks run in this process. A worker starts only if a test asks for an operation."""
    product = InProcess(home)
    yield product
    product.stop()

import pytest

from tests.support.conversation import Conversation
from tests.support.in_process import InProcess


@pytest.fixture
def core(home):
    product = InProcess(home)
    yield product
    product.stop()


@pytest.fixture
def chat(core):
    return Conversation(core)

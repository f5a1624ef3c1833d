"""Every test runs in a throwaway home with a cleared environment."""

import gc
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from installers.protocol import Context
from tests.support import forking
from tests.support.conversation import Conversation
from tests.support.environment import clean_environment
from tests.support.in_process import InProcess
from tests.support.product import Holdover


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk every library and test, and `files_holding` asks for one.


def move_into(folder, monkeypatch):
    wanted = clean_environment(folder)
    for name in set(os.environ) - set(wanted) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(autouse=True, scope="session")
def home_between_tests(tmp_path_factory):
    """For the fixtures that several tests share, which are made before any test has a home."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        move_into(tmp_path_factory.mktemp("shared home"), monkeypatch)
        yield


@pytest.fixture(autouse=True, scope="session")
def fork_server(home_between_tests):
    with forking.serving() if sys.platform == "linux" else nullcontext():
        yield


@pytest.fixture(autouse=True)
def fresh_processes_where_marked(request, monkeypatch):
    if request.node.get_closest_marker("fresh_processes"):
        monkeypatch.setattr(forking, "address", None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The user's home folder. Its name has a space in it, as many real ones do."""
    folder = tmp_path / "home dir"
    folder.mkdir()
    move_into(folder, monkeypatch)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def holdover(home):
    """The product in that home, with the real model. Its worker is stopped afterwards."""
    product = Holdover(home)
    yield product
    product.stop()


@pytest.fixture
def core(home):
    """The same, with hooks that run in this process. A worker starts only if a test asks for an operation."""
    product = InProcess(home)
    yield product
    product.stop()


@pytest.fixture
def chat(core):
    return Conversation(core)


@pytest.fixture
def context(home, tmp_path):
    """For an installer. holdover's own folder is outside the home, so that a snapshot of that shows only the hosts."""
    return Context(os.environ, Path(sys.executable), tmp_path / "holdover home")

"""Every test runs in a throwaway home with a cleared environment."""

import os

import pytest

from tests.support.environment import clean_environment
from tests.support.product import Holdover


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The user's home folder. Its name has a space in it, as many real ones do."""
    folder = tmp_path / "home dir"
    folder.mkdir()
    wanted = clean_environment(folder)
    for name in set(os.environ) - set(wanted) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def holdover(home):
    """The product in that home, with the real model. Its worker is stopped afterwards."""
    product = Holdover(home)
    yield product
    product.stop()

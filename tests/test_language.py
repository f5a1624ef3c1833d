"""Every word list and phrase pattern matches its examples and none of its near misses."""

import pkgutil
from importlib import import_module

import pytest

from plugin_core import language
from plugin_core.language.wording import Wording


def wordings():
    modules = [f"{language.__name__}.{each.name}" for each in pkgutil.iter_modules(language.__path__)]
    for module in (*modules, "plugin_core.rules.phrases"):
        for name, value in vars(import_module(module)).items():
            for wording in value if isinstance(value, list) else [value]:
                if isinstance(wording, Wording):
                    yield pytest.param(wording, id=f"{module}.{name}")


@pytest.mark.parametrize("wording", list(wordings()))
def test_examples_match_and_near_misses_do_not(wording):
    assert wording.examples and wording.near_misses
    assert [text for text in wording.examples if not wording.matches(text)] == []
    assert [text for text in wording.near_misses if wording.matches(text)] == []

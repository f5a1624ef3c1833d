"""scripts/install.py: the decisions that need no download."""

import importlib
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.environment import CHECKOUT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="checks the POSIX launcher")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    return importlib.import_module("install")


def test_the_launcher_passes_arguments_on_and_is_replaced_by_an_upgrade(script, home):
    program = home / "it's new"
    program.write_text('#!/bin/sh\nprintf "%s|" "$@"\n')
    program.chmod(0o755)
    script.add_launcher(home / "old")
    launcher = script.add_launcher(program)
    assert launcher == home / ".local/bin/holdover"
    assert subprocess.check_output([launcher, "recall", "two words"], text=True) == "recall|two words|"


def test_a_foreign_file_with_the_launchers_name_is_kept(script, home):
    foreign = home / ".local/bin/holdover"
    foreign.parent.mkdir(parents=True)
    foreign.write_text("someone else's")
    assert not script.is_safe_for_uv(str(Path(sys.executable).with_name("uv")))
    assert script.add_launcher(home / "program") == home / "program"
    assert foreign.read_text() == "someone else's"


def test_an_intel_mac_is_told_why_before_anything_is_written(script, home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(script.SetupError, match="LanceDB, has no build"):
        script.main(["claude-code"])
    assert not list(home.iterdir())

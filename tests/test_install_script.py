"""scripts/install.py: the decisions that need no download."""

import importlib
import platform
import subprocess
import sys
import sysconfig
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


@pytest.fixture
def pretend(script, monkeypatch):
    def pretend(system, processor, libc=""):
        monkeypatch.setattr(sys, "platform", system)
        monkeypatch.setattr(platform, "machine", lambda: processor)
        monkeypatch.setattr(sysconfig, "get_platform", lambda: processor)
        monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))
        monkeypatch.setattr("environments.WINDOWS", system == "win32")
        monkeypatch.setattr(script, "install", lambda: pytest.fail("It went on to install."))

    return pretend


@pytest.mark.parametrize(
    ("machine", "named"),
    [
        (("darwin", "x86_64"), "x86_64"),
        (("linux", "x86_64", "musl"), "x86_64 without glibc"),
        (("linux", "armv7l", "glibc"), "armv7l"),
        (("win32", "win-arm64"), "win-arm64"),
        (("freebsd14", "amd64"), "amd64"),
    ],
)
def test_an_unsupported_machine_is_told_why_before_anything_is_written(machine, named, script, pretend, home):
    pretend(*machine)
    with pytest.raises(script.SetupError, match=rf"LanceDB, has no build for .* on {named}\.\nIt runs on Linux"):
        script.main(["claude-code"])
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    "machine",
    [("linux", "x86_64", "glibc"), ("linux", "aarch64", "glibc"), ("darwin", "arm64"), ("win32", "win-amd64")],
)
def test_a_supported_machine_is_refused_only_for_an_old_python(machine, script, pretend, monkeypatch):
    pretend(*machine)
    script.require_supported_machine()
    monkeypatch.setattr("environments.OLDEST_PYTHON", (99, 0))
    with pytest.raises(script.SetupError, match="needs Python"):
        script.require_supported_machine()

"""scripts/install.py: the decisions that need no download."""

import importlib
import platform
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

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
    monkeypatch.setenv("PATH", "")

    def pretend(system, processor, libc=""):
        monkeypatch.setattr(sys, "platform", system)
        monkeypatch.setattr(platform, "machine", lambda: processor)
        monkeypatch.setattr(sysconfig, "get_platform", lambda: processor)
        monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))
        monkeypatch.setattr("environments.WINDOWS", system == "win32")
        monkeypatch.setattr(shutil, "which", lambda name: None)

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
def test_a_supported_machine_uses_this_python(machine, script, pretend):
    pretend(*machine)
    assert script.supported_python(None) == sys.executable


@pytest.mark.parametrize("version", ["3.9.6", "3.15.0"])
def test_a_python_that_the_libraries_lack_gives_way_to_another(version, script, monkeypatch, home):
    monkeypatch.setattr(platform, "python_version", lambda: version)
    monkeypatch.setenv("PATH", str(home))
    (home / "python3.14").write_text("#!/bin/sh\necho 'pyenv: python3.14: command not found'; exit 127\n")
    (home / "python3.14").chmod(0o755)
    with pytest.raises(script.SetupError, match=rf"CPython 3.11 to 3.14. This is CPython {version}"):
        script.main(["claude-code"])
    assert list(home.iterdir()) == [home / "python3.14"]
    assert script.supported_python("uv") == "cpython>=3.11,<=3.14.99"
    (home / "python3.12").symlink_to(Path(sys.executable).resolve())
    assert script.supported_python(None) == script.supported_python("uv") == str(home / "python3.12")


def test_the_package_asks_for_the_same_pythons(script):
    oldest, *_, newest = importlib.import_module("environments").PYTHONS
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={oldest},<3.{int(newest[2:]) + 1}"


def test_the_tested_versions_install_on_each_of_those_pythons(script):
    """From its first release: Debian 12, for one, stays with 3.11.2."""
    pythons = [f"{version}.0" for version in importlib.import_module("environments").PYTHONS]
    needs = {each.name: SpecifierSet(each.metadata.get("Requires-Python", "")) for each in distributions()}
    choosy = {name for name, versions in needs.items() if not all(map(versions.contains, pythons))}
    assert choosy <= {"backports.zstd"}, "which Python 3.14 does without"


@pytest.mark.parametrize("folder", [".local/bin", "it's $mine"])
def test_the_last_line_puts_the_command_on_the_path(folder, script, home, monkeypatch):
    (command := home / folder / "holdover").parent.mkdir(parents=True)
    command.touch(0o755)
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("PATH", "/nowhere")
    advice, _, line = script.how_to_call(command).partition("new terminal: ")
    assert str(command) in advice
    path = subprocess.check_output(f'{line}; . ~/.profile; printf %s "$PATH"', shell=True, text=True)
    monkeypatch.setenv("PATH", path)
    assert path.endswith(":/nowhere") and script.how_to_call(command) == ""

    (home / "holdover").touch(0o755)
    monkeypatch.setenv("PATH", f"{home}:{path}")
    assert script.how_to_call(command).startswith("Another program is called holdover")

"""Fixtures for tests that run the real hosts. Start them with `python3 scripts/test.py --hosts`."""

import shutil
import subprocess

import pytest

from tests.hosts.rig.claude_code import ClaudeCode
from tests.hosts.rig.codex import Codex
from tests.hosts.rig.copilot import Copilot
from tests.hosts.rig.gemini import Gemini
from tests.hosts.rig.hermes import Hermes
from tests.hosts.rig.isolation import end_processes_of, require_only_loopback
from tests.hosts.rig.model import ScriptedModel
from tests.hosts.rig.opencode import OpenCode1, OpenCode2
from tests.support.environment import CHECKOUT
from tests.support.repositories import git, make_repository

DRIVERS = {driver.program.label: driver for driver in (ClaudeCode, Codex, OpenCode1, OpenCode2, Hermes)}
FEWER_MOMENTS = {driver.program.label: driver for driver in (Gemini, Copilot)}


@pytest.fixture(scope="session")
def fork_server():
    """None here: beside a real host, every process starts as it does for users."""


@pytest.fixture
def model():
    require_only_loopback()
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def open_host(home, model):
    """Opens a driver by its label. All of a test's drivers share one home and one model."""
    opened = []

    def open_one(label):
        opened.append((DRIVERS | FEWER_MOMENTS)[label](home, model))
        return opened[-1]

    yield open_one
    try:
        for driver in opened:
            driver.close()
    finally:
        end_processes_of(home)


@pytest.fixture(params=DRIVERS)
def host(request, open_host):
    """Each real host in turn. Narrow it with `@pytest.mark.parametrize("host", ["codex"], indirect=True)`."""
    return open_host(request.param)


@pytest.fixture
def project(home):
    """An empty git repository, since Codex refuses to work outside one."""
    folder = home / "project"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    return folder


@pytest.fixture
def clone(tmp_path):
    """Of the working tree, so that what is not committed yet is tested too."""
    folder = make_repository(tmp_path / "a clone")
    for name in git(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").decode().split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Release")
    return folder


@pytest.fixture
def wire_up(holdover, project):
    """Install holdover into a host, and start a session in the project."""

    def wire_one(host):
        holdover.env |= host.env
        holdover.run("install", host.name, "--no-import")
        host.finish_install()
        holdover.settle()
        host.start_session(project)
        return host

    return wire_one

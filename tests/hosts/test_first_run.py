"""A new user's way, by each route: from past sessions in Claude Code to a learned rule that Codex is given."""

import json
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.hosts.rig import processes, wheels
from tests.hosts.rig.terminal import terminal
from tests.hosts.test_as_language_model import provider, signed_in
from tests.hosts.test_marketplace import first_session, wait_for_set_up
from tests.hosts.test_review import RULE, as_a_model_would
from tests.support.processes import eventually
from tests.support.reviewing import rules_in

model = pytest.fixture(provider, name="model")


@pytest.fixture
def hosts(open_host, holdover, model, project, tmp_path):
    """On a machine with Python and uv, where the person has twice asked Claude Code for the same thing."""
    claude, codex = open_host("claude-code"), open_host("codex")
    signed_in(claude, model, "ann")  # Only then does a transcript from before the install show its account.
    model.without_tools = as_a_model_would
    (programs := tmp_path / "programs").mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    for program in (Path(find_uv_bin()), claude.program.path(), codex.program.path()):
        (programs / program.name).symlink_to(program)
    offline = {"UV_OFFLINE": "1", "UV_FIND_LINKS": wheels.folder().as_uri()}
    claude.env = codex.env = claude.env | codex.env | offline | {"PATH": f"{programs}:{claude.env['PATH']}"}
    for prompt in ("Round the total once, and add a changelog entry.", "Speed up the search. No changelog entry?"):
        claude.start_typing(project)
        claude.ask(prompt)
        claude.close()
    return claude, codex


def by_script(clone, env):
    return ["python3", clone / "scripts/install.py"]


def by_wheel(clone, env):
    processes.run(["uv", "build", "--wheel"], clone, env)
    return with_uv(*clone.glob("dist/*.whl"), env)


def by_git_url(clone, env):
    return with_uv(f"git+{clone.as_uri()}", env)


def with_uv(package, env):
    processes.run(["uv", "tool", "install", package], env["HOME"], env)
    return [Path(env["HOME"], ".local/bin/holdover"), "install"]


@pytest.mark.parametrize("route", [by_script, by_wheel, by_git_url])
def test_in_a_terminal(route, hosts, clone, project, home):
    _, codex = hosts
    with terminal([*route(clone, codex.env), "claude-code", "codex"], home, codex.env) as screen:
        for question in ("Switch the review on?", "Enter to keep all"):
            screen.wait_for(question)
            screen.press("\r")
        shown = screen.wait_for_end()
    assert "Found 2 past sessions: 2 from Claude Code." in shown and f"1. {RULE}" in shown
    assert route is not by_script or f"{home}/.local/bin/holdover" in shown.splitlines()[-1]

    codex.finish_install()
    codex.start_session(project)
    assert rules_in(codex.ask("Rename the cart module.").text) == [RULE]


def test_by_plugin(hosts, clone, holdover, project, home):
    claude, codex = hosts
    state = home / ".local/share/holdover/plugin"
    for host in hosts:
        host.install_plugin(clone)
        host.finish_install()
        host.start_session(project)
        assert "setting itself up" in first_session(host)
        wait_for_set_up(state, host)
        assert "holdover is set up." in first_session(host)

    command = home / ".local/bin/holdover"
    holdover.run("config", "set", "distil_after_seconds", "0.2")  # A real person's past sessions have long been quiet.
    processes.run([command, "config", "set", "learn", "true"], project, claude.env)
    assert eventually(
        lambda: json.loads(processes.run([command, "rules", "--json"], project, claude.env).stdout)["rules"]
    )
    codex.start_session(project)
    assert rules_in(codex.ask("Rename the cart module.").text) == [RULE]

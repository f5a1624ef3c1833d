"""Claude Code and Codex install holdover with their own plugin commands, from a clone and a folder of wheels.

Installing the libraries takes most of a minute, so each host does it once, and one test follows it to its removal.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from installers.protocol import PRE_APPROVED_TOOLS
from tests.hosts import test_moments as moments
from tests.hosts.rig import processes, wheels
from tests.hosts.rig.codex_server import app_server
from tests.support.environment import CHECKOUT
from tests.support.processes import eventually
from tests.support.talk import wait_for_capture

PINNED = "Invoices are numbered by quarter."
EARLIER = "This was said before holdover was installed."


def equip(host, programs):
    """A machine with Python and the host. Codex's has uv as well, and Claude Code's makes do with pip."""
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    (programs / host.program.path().name).symlink_to(host.program.path())
    if host.name == "codex":
        (programs / "uv").symlink_to(find_uv_bin())
    host.env |= {"PATH": f"{programs}:{host.env['PATH']}", "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels.folder().as_uri()}
    host.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels.folder().as_uri()}


def approve_tools(home):
    """As the person does at Claude Code's prompts, since a plugin can bring no allow rules."""
    path = home / ".claude" / "settings.json"
    rules = [f"mcp__plugin_holdover_memory__{tool}" for tool in PRE_APPROVED_TOOLS]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"permissions": {"allow": rules}}))


def first_session(host):
    """Everything that the host showed the person."""
    if host.name == "claude-code":
        return host.run("-p", "Hello.", "--output-format", "stream-json", "--verbose").stdout
    with app_server(host.program.path(), host.project, host.env) as server:
        thread = server.call("thread/start", cwd=str(host.project))["thread"]["id"]
        server.call("turn/start", threadId=thread, input=[{"type": "text", "text": "Hello."}])
        server.wait_for(method="turn/completed")
        return json.dumps(server.received)


def wait_for_set_up(state, host):
    assert eventually(lambda: (state / host.name).exists() or (state / "failure").exists(), seconds=600)
    assert eventually((state / "python").exists, seconds=5), (state / "log").read_text()


def start_afresh(host, holdover, project):
    """Each shared check expects an empty memory, and a host with no past sessions."""
    host.start_session(project)
    holdover.stop()
    past = [host.home / ".claude" / "projects", host.home / ".codex" / "sessions"]
    for path in [*past, *(each for each in holdover.root.iterdir() if each.name != "models")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    holdover.settle()


@pytest.mark.parametrize("host", ["claude-code", "codex"], indirect=True)
def test_from_the_plugin_commands_to_removal(host, holdover, project, clone, home, tmp_path):
    state = home / ".local/share/holdover/plugin"
    equip(host, tmp_path / "programs")
    host.start_session(project)
    host.ask(EARLIER)
    host.install_plugin(clone)
    host.finish_install()
    if host.name == "claude-code":
        approve_tools(home)

    assert "setting itself up in the background" in first_session(host)
    assert not any("setting itself up" in request.text for request in host.model.requests)
    wait_for_set_up(state, host)
    holdover.python, holdover.env = (state / "python").read_text().strip(), holdover.env | host.env
    assert Path(holdover.python).is_relative_to(home)
    wait_for_capture(holdover, EARLIER)
    report = processes.run([home / ".local/bin/holdover", "doctor"], project, host.env).stdout
    assert re.search(rf"^ok +{host.name} +Installed", report, re.MULTILINE)

    for check in (moments.test_brief_recall_silence_and_no_repeat, moments.test_a_sweep_agrees_with_live_capture):
        start_afresh(host, holdover, project)
        check(host, holdover, project)
    for check in (moments.test_checkpoint_after_compaction, moments.test_tools_and_slash_commands):
        start_afresh(host, holdover, project)
        check(host, holdover)
    assert str(project) in next(holdover.vault.glob("notes/*.md")).read_text(), "the tools know the project"

    holdover.run("install", host.name, "--no-import")
    host.finish_install()
    holdover.run("remember", PINNED, "--pin")
    holdover.settle()
    host.start_session(project)
    assert host.ask("Which route is this?").count(PINNED) == 1
    assert json.dumps(holdover.json("why")).count("Which route is this?") == 1

    said = holdover.run("uninstall", "--all", "--program").stdout
    assert f"Your memory is kept in {holdover.vault}" in said and len(list(holdover.vault.glob("notes/*.md"))) == 2
    host.start_session(project)
    assert "holdover" not in host.ask("Hello again.").text.replace(str(CHECKOUT), "")
    assert not any(path.exists() for path in (Path(holdover.python), state.parent, home / ".local/bin/holdover"))

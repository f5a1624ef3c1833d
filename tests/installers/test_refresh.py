"""Wiring that an earlier release wrote: how `doctor` judges it, and what `install --refresh` makes of it."""

import json
import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from holdover.cli import build_app
from hosts.shared.skills import SKILLS
from installers import INSTALLERS, claude_code, codex, hermes
from installers.edits import File
from installers.protocol import Context
from installers.status import host_status
from installers.writer.changes import to_install
from tests.installers.helpers import install, snapshot, uninstall


@pytest.fixture
def refresh(context, monkeypatch):
    """Runs the command here, without the model and the worker, and returns its report."""
    monkeypatch.setenv("HOLDOVER_HOME", str(context.holdover_home))
    monkeypatch.setattr("holdover.cli.install.prepare_memory", lambda home, hosts, import_past: [])

    def refresh(*arguments):
        return json.loads(CliRunner().invoke(build_app(), ["install", "--refresh", "--json", *arguments]).stdout)

    return refresh


def earlier(host):
    """The host's installer as a release had it that lacked one of today's edits and made one that has gone."""

    def plan(context):
        return [*host.plan(context)[:-1], File(host.folder(context) / "retired.md", "<!-- holdover:retired -->\n")]

    return SimpleNamespace(NAME=host.NAME, folder=host.folder, plan=plan)


def test_older_wiring_is_advice_until_it_is_refreshed(context, refresh, home):
    hosts = [host for host in INSTALLERS.values() if host.NAME != "claude-desktop"]
    for host in hosts:
        install(earlier(host), context)
        status = host_status(host, context)
        assert status.problems == host.problems(context) and "--refresh" in status.advice[0], host.NAME

    before = snapshot(home)
    assert refresh("--dry-run")["hosts"] and snapshot(home) == before
    assert [each["host"] for each in refresh()["hosts"]] == [host.NAME for host in hosts]
    assert not list(home.rglob("retired.md"))
    assert [host.NAME for host in hosts if to_install(host, context).changes or host_status(host, context).advice] == []


@pytest.mark.parametrize("name", ["claude-code", "cursor", "gemini", "antigravity", "vscode", "opencode", "hermes"])
@pytest.mark.parametrize("windows", [False, True])
def test_hooks_that_are_started_as_a_module_are_replaced_and_removed(name, windows, context, home, monkeypatch):
    host, context = INSTALLERS[name], replace(context, windows=windows)
    with monkeypatch.context() as patch:
        patch.setattr(Context, "hook_argv", Context.plain_hook_argv)
        install(host, context)

    def hooks():
        files = [path for path in home.rglob("*") if path.is_file() and context.holdover_home not in path.parents]
        return sum(path.read_bytes().count(b"holdover.hook") for path in files)

    before = hooks()
    assert before and host_status(host, context).problems == host.problems(context)
    install(host, context)
    assert hooks() == before and to_install(host, context).changes == []
    uninstall(host, context)
    assert hooks() == 0


def test_damage_to_older_wiring_is_still_a_problem(context, home):
    install(earlier(claude_code), context)
    (server := home / ".claude/skills/holdover/.mcp.json").unlink()
    [problem] = host_status(claude_code, context).problems
    assert str(server) in problem and "settings.json" not in problem


@pytest.mark.parametrize("host", INSTALLERS.values(), ids=list(INSTALLERS))
def test_a_host_keeps_the_memory_that_it_was_wired_to(host, context, refresh, tmp_path):
    elsewhere = replace(context, holdover_home=tmp_path / 'Zoë\'s "other" home')
    install(host, replace(elsewhere, python=tmp_path / "old" / "python"))
    [outcome] = refresh()["hosts"]
    assert outcome["changes"] and to_install(host, elsewhere).changes == []


def test_each_folder_that_was_wired_is_refreshed_and_no_other(context, refresh, home):
    work = replace(context, environment={**os.environ, "CLAUDE_CONFIG_DIR": str(home / "work")})
    emptied = replace(context, environment={**os.environ, "CODEX_HOME": str(home / "emptied")})
    for host, place in ((claude_code, work), (hermes, context), (codex, emptied)):
        install(earlier(host), place)
    shutil.rmtree(home / "emptied")
    (home / "emptied").mkdir()
    (home / ".hermes/profiles/later").mkdir(parents=True)
    (home / ".hermes/active_profile").write_text("later")
    (home / ".cursor").mkdir()
    (home / ".cursor/hooks.json").write_text("{ not ours, and broken")

    assert [each["host"] for each in refresh()["hosts"]] == ["claude-code", "hermes"]
    assert to_install(claude_code, work).changes == [] and not (home / ".hermes/retired.md").exists()
    assert not any([(home / ".claude").exists(), *home.glob("emptied/*"), *home.glob(".hermes/profiles/later/*")])


def test_a_wired_host_whose_file_is_broken_is_reported(context, refresh, home):
    install(claude_code, context)
    (home / ".claude/settings.json").write_text('{ "holdover')
    [outcome] = refresh()["hosts"]
    assert "Cannot parse" in outcome["error"]


def test_codex_gets_prefixed_skills_beside_the_users_own(context, home):
    (mine := home / ".codex/skills/onboard/SKILL.md").parent.mkdir(parents=True)
    mine.write_text("Start a project, and tell holdover.")
    assert install(codex, context).skipped == []
    assert set(os.listdir(home / ".codex/skills")) == {"onboard", *(f"holdover-{skill.name}" for skill in SKILLS)}
    assert "$holdover-recall " in codex.next_steps(context)[-1]

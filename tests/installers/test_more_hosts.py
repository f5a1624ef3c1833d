"""The installers for Gemini CLI, Antigravity, VS Code, Claude Desktop and Windsurf."""

import os
import shutil
import tomllib
from dataclasses import replace

import pytest

from holdover.sweep import sweep
from installers import INSTALLERS, antigravity, claude_desktop, gemini, vscode, windsurf
from installers.common import application_data
from installers.edits import File
from installers.status import host_status
from installers.writer.formats import read_config
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from tests.installers.helpers import install, snapshot, uninstall
from tests.installers.test_real_files import AWKWARD, TIDY

each_host = pytest.mark.parametrize(
    "host", [gemini, antigravity, vscode, claude_desktop, windsurf], ids=lambda host: host.NAME
)
ORIGINALS = [content for name, content in (TIDY | AWKWARD).items() if name.endswith(".json")]
THEIRS = b'{\n  // mine\n  "mcpServers": {\n    "other": {"command": "x"}\n  }\n}\n'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def shared_files(host, context):
    return {edit.path for edit in host.plan(context) if not isinstance(edit, File)}


@each_host
def test_an_empty_home_is_empty_again(host, context, home):
    install(host, context)
    status = host_status(host, context)
    assert (status.installed, status.problems) == (True, [])
    uninstall(host, context)
    assert snapshot(home) == {}


@each_host
def test_install_then_uninstall_restores_the_bytes(host, context, home):
    for original in ORIGINALS:
        paths = [write(path, original) for path in shared_files(host, context)]
        before = snapshot(home)
        install(host, context)
        assert all("holdover" in str(read_config(path)) for path in paths)
        assert install(host, context).changes == []
        uninstall(host, context)
        assert snapshot(home) == before


@each_host
def test_other_servers_are_kept_even_without_the_backup(host, context):
    paths = [write(path, THEIRS) for path in shared_files(host, context)]
    install(host, context)
    assert all(read_config(path)["mcpServers"]["other"] == {"command": "x"} for path in paths)
    shutil.rmtree(context.holdover_home)
    uninstall(host, context)
    assert {path.read_bytes() for path in paths} == {THEIRS}


def test_gemini_and_antigravity_share_a_folder_and_nothing_else(context, home):
    context = replace(context, environment={**os.environ, "PATH": ""})
    (home / ".gemini" / "antigravity-cli").mkdir(parents=True)
    assert (gemini.detect(context), antigravity.detect(context)) == (False, True)
    install(antigravity, context)
    before = snapshot(home)
    install(gemini, context)
    uninstall(gemini, context)
    assert snapshot(home) == before


def test_geminis_files_follow_its_variable_and_are_toml(context, home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "work"))
    write(home / "work" / ".gemini" / "settings.json", b'{"hooksConfig": {"enabled": false}}')
    install(gemini, context)
    commands = [tomllib.loads(path.read_text("utf-8")) for path in home.glob("work/.gemini/commands/holdover/*")]
    assert commands and all("{{args}}" in command["prompt"] for command in commands)
    assert "hooksConfig" in host_status(gemini, context).problems[0]


def test_vs_codes_own_file_is_edited_only_where_it_exists(context):
    path = application_data(context) / "Code" / "User" / "mcp.json"
    install(vscode, context)
    assert not path.exists()
    write(path, b'{"servers": {},}')
    install(vscode, context)
    assert read_config(path)["servers"]["holdover"]["type"] == "stdio"


def test_windsurfs_older_folder_is_used_and_the_users_rules_are_kept(context, home):
    rules = write(home / ".codeium" / "windsurf" / "memories" / "global_rules.md", b"Be brief.")
    install(windsurf, context)
    assert set(read_config(rules.parents[1] / "mcp_config.json")["mcpServers"]["holdover"]) == {"command", "args"}
    assert rules.read_bytes() == b"Be brief." and not windsurf.folder(context).exists()


@pytest.mark.parametrize("steps", [[install], [uninstall], [install, uninstall]])
def test_rules_that_the_user_added_to_the_file_we_began_in_windsurf_are_kept(steps, context):
    install(windsurf, context)
    rules = windsurf.folder(context) / "AGENTS.md"
    theirs = write(rules, rules.read_bytes() + b"Be brief.\n").read_bytes()
    assert host_status(windsurf, context).problems == []
    for step in steps:
        step(windsurf, context)
    assert rules.read_bytes() == theirs


def test_windsurfs_unreadable_rules_are_a_refusal_and_no_crash(context):
    (windsurf.folder(context) / "AGENTS.md").mkdir(parents=True)
    with pytest.raises(HoldoverError, match=r"Cannot read .*AGENTS\.md"):
        install(windsurf, context)


def test_claude_desktops_packaged_folder_is_preferred_unless_there_are_two(context, home):
    context = replace(context, windows=True)
    first, second = (home / f"AppData/Local/Packages/Claude_{each}/LocalCache/Roaming/Claude" for each in "ab")
    first.mkdir(parents=True)
    assert claude_desktop.plan(context)[0].path.parent == first
    second.mkdir(parents=True)
    with pytest.raises(HoldoverError, match="several folders"):
        install(claude_desktop, context)


def test_the_sweep_after_an_install_passes_over_hosts_with_no_adapter(context):
    store = Store(Home(context.holdover_home), Settings())
    assert sweep(store, Settings(), os.environ, list(INSTALLERS), iter).problems == []

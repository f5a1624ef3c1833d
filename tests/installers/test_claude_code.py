import shlex
from dataclasses import replace

import pytest
import yaml

from hosts.shared.skills import SKILLS, Skill, render
from installers import claude_code
from installers.status import host_status
from installers.writer.formats import read_config
from tests.installers.helpers import install, snapshot, uninstall


@pytest.fixture
def plugin(home):
    return home / ".claude" / "skills" / "holdover"


def test_the_plugin_has_every_hook_the_server_and_the_skills(context, plugin):
    install(claude_code, replace(context, windows=False))

    hooks = read_config(plugin / "hooks" / "hooks.json")["hooks"]
    handler = {"type": "command", "command": shlex.join(context.hook_argv("claude-code")), "timeout": 10}
    events = ("SessionStart", "UserPromptSubmit", "SubagentStart", "PreCompact", "PostCompact", "Stop", "SessionEnd")
    before = handler | {"command": shlex.join(context.before_tool_argv("claude-code"))}
    assert hooks == {event: [{"hooks": [handler]}] for event in events} | {
        "PreToolUse": [{"matcher": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit", "hooks": [before]}],
        "PostToolUse": [{"matcher": "Read|Grep|Glob", "hooks": [handler]}],
        "PostToolUseFailure": [{"matcher": "Bash|PowerShell", "hooks": [handler]}],
    }
    server = read_config(plugin / ".mcp.json")["mcpServers"]["memory"]
    assert [server["command"], *server["args"]] == context.mcp_argv("claude-code")
    assert server["alwaysLoad"] is True
    assert read_config(plugin / ".claude-plugin" / "plugin.json")["name"] == "holdover"
    assert {path.parent.name for path in plugin.glob("skills/*/SKILL.md")} == {skill.name for skill in SKILLS}


def test_windows_hooks_use_no_shell(context, plugin):
    install(claude_code, replace(context, windows=True))
    [handler] = read_config(plugin / "hooks" / "hooks.json")["hooks"]["Stop"][0]["hooks"]
    assert [handler["command"], *handler["args"]] == context.hook_argv("claude-code")


def test_what_deletes_overwrites_or_fetches_is_not_pre_approved(context, home):
    install(claude_code, context)
    allowed = read_config(home / ".claude" / "settings.json")["permissions"]["allow"]
    assert "mcp__plugin_holdover_memory__recall" in allowed
    assert not any(rule.endswith(("forget", "revise", "document", "memory", "*")) for rule in allowed)


def test_each_config_folder_is_its_own_install(context, home, monkeypatch):
    install(claude_code, context)
    personal = snapshot(home)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    install(claude_code, context)
    assert (home / "work" / "skills" / "holdover" / ".mcp.json").exists()
    uninstall(claude_code, context)
    assert snapshot(home) == personal


def test_status_follows_install_and_uninstall(context, monkeypatch):
    monkeypatch.setenv("PATH", "")

    def status():
        found = host_status(claude_code, context)
        return found.detected, found.installed, found.problems

    assert status() == (False, False, [])
    install(claude_code, context)
    assert status() == (True, True, [])
    uninstall(claude_code, context)
    assert status() == (False, False, [])


def test_status_notices_a_vanished_interpreter_and_a_reinstall_mends_it(context, home):
    install(claude_code, replace(context, python=home / "gone" / "python"))
    [problem] = host_status(claude_code, context).problems
    assert "which is gone" in problem
    install(claude_code, context)
    assert host_status(claude_code, context).problems == []


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("{", '{"disableAllHooks": true,', "disableAllHooks"),
        ("{", '{"enabledPlugins": {"holdover@skills-dir": false},', "switched off"),
        ("{", "{ // mine", "plain JSON"),
        ("{", "{ oops", "line 1"),
        ("__recall", "__other", "out of date"),
    ],
)
def test_status_names_what_is_wrong_in_the_settings(old, new, complaint, context, home):
    install(claude_code, context)
    path = home / ".claude" / "settings.json"
    path.write_text(path.read_text().replace(old, new, 1))
    status = host_status(claude_code, context)
    assert status.installed
    assert [complaint in problem for problem in status.problems] == [True]


@pytest.mark.parametrize("substitutes", [True, False])
@pytest.mark.parametrize(
    "skill", [*SKILLS, Skill("odd", 'Says: "no" # really', "[a] | b", "Body.\n")], ids=lambda s: s.name
)
def test_a_rendered_skill(skill, substitutes):
    _, front_matter, body = render(skill, substitutes=substitutes).split("---\n", 2)
    expected = {"name": skill.name, "description": skill.description, "argument-hint": skill.argument_hint}
    assert yaml.safe_load(front_matter) == expected
    assert body.startswith(f"<!-- holdover:{skill.name} -->\n")
    assert ("$ARGUMENTS" in body) == substitutes

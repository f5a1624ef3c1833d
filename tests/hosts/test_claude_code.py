"""What only Claude Code does."""

import json

import pytest

pytestmark = pytest.mark.parametrize("host", ["claude-code"], indirect=True)


def test_a_fork_copies_no_message(host, holdover, project):
    holdover.env |= host.env
    holdover.run("install", host.name, "--no-import")
    host.start_session(project)
    host.script_shell("exit 3")
    host.ask("Try the build.")
    host.close()
    forked = host.run("-p", "Now the fork.", "--resume", host.session_id, "--fork-session", "--output-format", "json")
    assert json.loads(forked.stdout)["session_id"] != host.session_id
    holdover.run("sweep")

    messages = holdover.messages()
    assert sorted(each["text"] for each in messages if each["role"] == "user") == ["Now the fork.", "Try the build."]
    assert [each["role"] for each in messages].count("assistant") == 2
    assert [(each["text"], each["exit_code"]) for each in messages if each["role"] == "command"] == [("exit 3", 3)]


def test_install_imports_past_sessions(host, holdover, project):
    host.start_session(project)
    host.ask("The kiosk build is signed with the orange key.")
    host.close()
    holdover.env |= host.env
    assert "in the background" in holdover.run("install", host.name).stdout
    holdover.settle()
    assert "The kiosk build is signed with the orange key." in holdover.found("kiosk signing")

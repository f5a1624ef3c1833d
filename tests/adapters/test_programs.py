"""Finding and running a host's program. Shell scripts stand in for it."""

import os

import pytest

from hosts.codex import headless
from hosts.shared.accounts import Account
from hosts.shared.programs import find, prepare
from plugin_core.errors import HoldoverError

NAME = "made-up-agent"


def script(folder, body):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NAME).write_text(f"#!/bin/sh\n{body}\n")
    (folder / NAME).chmod(0o755)
    return folder


def program_in(folder, seconds=60):
    return prepare(str(folder / NAME), {}, folder, seconds)


def test_it_is_found_on_a_sessions_path_then_where_it_is_usual_then_on_the_workers(home, monkeypatch):
    assert find(NAME, "", period=0) == ""
    monkeypatch.setenv("PATH", str(workers := script(home / "project" / "bin", "")))
    assert find(NAME, "", period=1) == str(workers / NAME)
    usual = script(home / ".nvm/versions/node/v22.1.0/bin", "")
    assert find(NAME, "", period=2) == str(usual / NAME)
    sessions = script(home / "odd place", "")
    assert find(NAME, str(sessions), period=2) == str(sessions / NAME)


def test_it_inherits_only_the_machines_variables(home, monkeypatch):
    monkeypatch.setenv("OF_A_PROJECT", "1")
    path = script(home / "bin", 'cat; echo "$OF_A_PROJECT$GIVEN $HOME"') / NAME
    assert prepare(str(path), {"GIVEN": "!"}, home, 60).run([], "naïve").stdout == f"naïve! {home}\n"


def test_one_that_hangs_is_ended_with_its_children(home):
    os.mkfifo(home / "held")
    reader = os.open(home / "held", os.O_RDONLY | os.O_NONBLOCK)
    folder = script(home / "bin", "sleep 600 > ../held & wait")
    with pytest.raises(HoldoverError, match="in time") as raised:
        program_in(folder, 0.5).run([])
    assert isinstance(raised.value.__cause__, TimeoutError)
    assert os.read(reader, 1) == b""  # With a writer left, this would raise.
    os.close(reader)


def test_a_setting_that_codex_lacks_is_left_out_and_its_reason_for_failing_is_passed_on(home):
    body = """case "$*" in
    *features.goals*) echo 'Error: unknown configuration field `features.goals`' >&2; exit 1;;
    *features.hooks=false*mcp\\ list*) echo '[]';;
    *features.hooks=false*exec*) echo '{"type": "turn.failed", "error": {"message": "401 Unauthorized"}}'; exit 1;;
    esac"""
    program = program_in(script(home / "bin", body))
    with pytest.raises(HoldoverError, match=r"401 Unauthorized\. Check that it is signed in"):
        headless.ask(program, Account("codex", "", {}, {"provider": "openai"}), [""], "Answer.", "Why?")

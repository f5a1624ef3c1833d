"""Finding and running a host's program. Shell scripts stand in for it."""

import os

import pytest

from hosts.codex import headless
from hosts.shared.programs import locate, note_location
from plugin_core.errors import HoldoverError

NAME = "made-up-agent"


def script(folder, body):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NAME).write_text(f"#!/bin/sh\n{body}\n")
    (folder / NAME).chmod(0o755)
    return folder


def test_it_is_found_with_no_path_where_it_was_seen_or_is_usual(home):
    record = home / "record"
    with pytest.raises(HoldoverError, match="was not found"):
        locate(NAME, {}, record, home, 60)
    script(home / ".nvm/versions/node/v22.1.0/bin", "echo usual")
    assert locate(NAME, {}, record, home, 60).run([]).stdout == "usual\n"
    note_location(NAME, {"PATH": str(script(home / "odd place", 'cat; echo "$CLAUDECODE$KEPT"'))}, record)
    assert locate(NAME, {"CLAUDECODE": "1", "KEPT": "!"}, record, home, 60).run([], "naïve").stdout == "naïve!\n"


def test_one_that_hangs_is_ended_with_its_children(home):
    os.mkfifo(home / "held")
    reader = os.open(home / "held", os.O_RDONLY | os.O_NONBLOCK)
    folder = script(home / "bin", "sleep 600 > held & wait")
    with pytest.raises(HoldoverError, match="in time") as raised:
        locate(NAME, {"PATH": str(folder)}, home / "record", home, 0.5).run([])
    assert isinstance(raised.value.__cause__, TimeoutError)
    assert os.read(reader, 1) == b""  # With a writer left, this would raise.
    os.close(reader)


def test_a_setting_that_codex_lacks_is_left_out_and_its_reason_for_failing_is_passed_on(home):
    body = """case "$*" in
    *features.goals*) echo 'Error: unknown configuration field `features.goals`' >&2; exit 1;;
    *features.hooks=false*mcp\\ list*) echo '[]';;
    *features.hooks=false*exec*) echo '{"type": "turn.failed", "error": {"message": "401 Unauthorized"}}'; exit 1;;
    esac"""
    program = locate(NAME, {"PATH": str(script(home / "bin", body))}, home / "record", home, 60)
    with pytest.raises(HoldoverError, match=r"401 Unauthorized\. Check that it is signed in"):
        headless.ask(program, "Answer.", "Why?", "")

"""One session is kept out of a Codex whose hooks all run in its shared daemon."""

import time

import pytest

from tests.support.processes import eventually

OFF = {"HOLDOVER_CAPTURE": "false"}


@pytest.fixture
def terminal(open_host, holdover, project):
    """Opens one more Codex in the project, with these variables."""
    installed = open_host("codex")
    holdover.env |= installed.env
    holdover.run("install", "codex", "--no-import")
    installed.start_session(project)
    installed.finish_install()

    def open_one(variables):
        codex = open_host("codex")
        codex.env |= variables
        codex.start_typing(project)
        return codex

    return open_one


def prompts(holdover):
    holdover.run("sweep")
    return sorted(each["text"] for each in holdover.messages() if each["role"] == "user")


def test_the_variable_holds_though_another_terminal_started_the_daemon(terminal, holdover):
    plain = terminal({})
    plain.ask("Public one.")
    private = terminal(OFF)
    private.script_tool("remember", {"text": "The Quillon merger is on Friday."})
    assert "paused holdover" in private.ask("The Quillon merger is on Friday.").text
    private.close()
    plain.ask("Public two.")
    eventually(lambda: prompts(holdover) == ["Public one.", "Public two."])
    assert holdover.files_holding("Quillon") == []


def test_it_holds_for_no_other_session_of_the_daemon_that_it_started(terminal, holdover):
    private = terminal(OFF)
    private.ask("The Quillon merger is on Friday.")
    time.sleep(10)  # Two terminals that open together in one folder cannot be told apart.
    terminal({}).ask("Public.")
    private.ask("The Quillon merger is off.")
    eventually(lambda: prompts(holdover) == ["Public."])
    assert holdover.files_holding("Quillon") == []

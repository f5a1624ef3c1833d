"""What only Claude Code does."""

import json
import re

import pytest

from tests.hosts.rig.claude_code import BACK_TAB, CLEAR_LINE, DOWN, ENTER, TAB, UP
from tests.support.in_process import InProcess
from tests.support.talk import wait_for_capture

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
    assert "Found 1 past session" in holdover.run("install", host.name).stdout
    holdover.settle()
    assert "The kiosk build is signed with the orange key." in holdover.found("kiosk signing")


def said(host, holdover, role):
    host.close()
    holdover.run("sweep")
    return [message["text"] for message in holdover.messages() if message["role"] == role]


def open_terminal(host, holdover, project, mode):
    holdover.env |= host.env
    holdover.run("install", host.name, "--no-import")
    host.start_session(project)
    host.open_terminal("--permission-mode", mode)


def test_words_typed_in_dialogs_and_during_a_turn_are_stored_once(host, holdover, project, model):
    open_terminal(host, holdover, project, "default")
    options = [{"label": "Redis", "description": "Fast"}, {"label": "SQS", "description": "Managed"}]
    question = {"question": "Which queue?", "header": "Queue", "multiSelect": False, "options": options}
    host.script_shell("touch one")
    host.script_shell("touch two; until [ -e go ]; do sleep 0.1; done")
    model.call("AskUserQuestion", {"questions": [question]})
    model.reply("Finished.")
    host.type("Reset staging", ENTER, until="amend")
    host.type(UP, TAB, "Leave the demo accounts", ENTER, until="amend")
    host.type(TAB, "Take a snapshot first", ENTER, "The files are Latin-1", ENTER, until="queued")
    (project / "go").touch()
    host.type(until="Managed")
    host.type(DOWN, DOWN, "NATS", ENTER, until="Finished.")
    assert sorted(said(host, holdover, "user")) == [
        "> Which queue?\n\nNATS",
        "Leave the demo accounts",
        "Reset staging",
        "Take a snapshot first",
        "The files are Latin-1",
    ]


def test_a_plan_is_the_agents_when_refused_and_when_handed_to_a_fresh_session(host, holdover, project, model, home):
    (home / ".claude" / "settings.json").write_text('{"showClearContextOnPlanAccept": true}')
    open_terminal(host, holdover, project, "plan")
    model.reply("Ready.")
    host.type("Hello", ENTER, until="Ready.")
    name = re.search(r"plans/[\w-]+\.md", "".join(request.text for request in model.requests))[0]
    plan = "# Export\n\nDon't forget to write Parquet."
    model.call("Write", {"file_path": str(home / ".claude" / name), "content": plan})
    model.call("ExitPlanMode", {})
    model.call("ExitPlanMode", {})
    model.reply("Starting.")
    host.type("Plan the export", ENTER, until="proceed")
    host.type(DOWN, DOWN, DOWN, "Make it smaller", ENTER, until="proceed")
    host.type(DOWN, DOWN, DOWN, "Keep CSV too", BACK_TAB, until="Starting.")
    assert sorted(said(host, holdover, "user")) == ["Hello", "Keep CSV too", "Make it smaller", "Plan the export"]
    assert len({message["session"] for message in holdover.messages() if message["text"] == plan}) == 2
    assert InProcess(home).notes() == []


def test_a_rewound_turn_and_its_note_stop_being_current(host, holdover, project, model):
    open_terminal(host, holdover, project, "default")
    for reply in ("Anywhere.", "Cookied.", "Tabled."):
        model.reply(reply)
    host.type("Where can the cart go?", ENTER, until="Anywhere.")
    host.type("Remember that the cart goes in a cookie", ENTER, until="Cookied.")
    host.type("/rewind", ENTER, until="Restore")
    host.type(UP, ENTER, ENTER, until="cookie")
    host.type(CLEAR_LINE, "Remember that the cart goes in the database", ENTER, until="Tabled.")
    assert len(said(host, holdover, "undone")) == 1
    holdover.settle()
    hits = holdover.ask("recall", query="where does the cart go")["hits"]
    current = " ".join(hit["text"] for hit in hits if hit["status"] == "current")
    assert "database" in current and "cookie" not in current


def test_a_second_terminal_undoes_nothing_and_a_goal_is_the_persons(host, holdover, project, model):
    open_terminal(host, holdover, project, "default")
    for reply in ("Anywhere.", "Cookied.", "Tabled.", "Aiming."):
        model.reply(reply)
    host.type("Where can the cart go?", ENTER, until="Anywhere.")
    wait_for_capture(holdover, "Anywhere.")
    first = host._screen
    host.open_terminal("--continue")
    second, host._screen = host._screen, first
    host.type("Try a cookie", ENTER, until="Cookied.")
    wait_for_capture(holdover, "Cookied.")
    host._screen = second
    host.type("Try a table", ENTER, until="Tabled.")
    host.type("/goal the cart survives a restart", ENTER, until="Aiming.")
    wait_for_capture(holdover, "the cart survives a restart")
    assert said(host, holdover, "undone") == []


def test_a_read_an_error_and_a_subagents_report_are_stored_with_their_branch(host, holdover, project, model):
    holdover.env |= host.env
    (project / "cart.py").write_text("total = 0\n")
    host.start_session(project)
    model.call("Read", {"file_path": str(project / "cart.py")})
    host.script_shell("ls missing")
    task = {"description": "look", "prompt": "Find it", "subagent_type": "general-purpose", "run_in_background": False}
    model.call("Agent", task)
    model.reply("The total is in cart.py.")
    host.ask("Look around.")
    assert said(host, holdover, "report") == ["The total is in cart.py."]
    stored = {message["role"]: message for message in holdover.messages()}
    assert stored["read"]["text"] == "cart.py"
    assert "No such file" in stored["error"]["text"]
    assert stored["user"]["branch"] == "main"

"""Real Copilot CLI. It gets no checkpoint and no commands, so the tests that all hosts share do not fit it."""

import subprocess

import pytest

from hosts import copilot as adapter
from plugin_core.events import undone_entry
from plugin_core.settings import Settings
from tests.hosts.rig.copilot import Copilot
from tests.hosts.rig.copilot_server import copilot_server
from tests.hosts.rig.isolation import end_processes_of
from tests.hosts.test_moments import REWORDED, settle_the_export, wait_for_capture
from tests.support.talk import was_weighed_as_a_first_prompt


@pytest.fixture
def copilot(home, model, project):
    host = Copilot(home, model)
    host.start_session(project)
    yield host
    end_processes_of(home)


@pytest.fixture
def wired(copilot, holdover):
    holdover.run("install", "vscode", "--no-import")
    holdover.settle()
    return copilot


def read(copilot, cursor):
    [transcript] = adapter.transcripts(copilot.env, Settings())
    batches = list(adapter.read(transcript, cursor))
    return [entry for batch in batches for entry in batch.entries], batches[-1].cursor


def test_brief_recall_and_the_brief_again_on_a_resume(wired, holdover, project):
    holdover.ask("remember", text="Release branches are named after rivers.", pin=True)
    settle_the_export(wired, holdover, project)

    opening = wired.ask("Write a haiku about autumn.")
    assert (opening.count("named after rivers"), opening.count("750 rows")) == (1, 0)
    assert was_weighed_as_a_first_prompt(holdover)
    for request in (wired.ask(REWORDED), wired.ask("Explain what a mutex is.")):
        assert request.count("batches of 750 rows") == request.count("named after rivers") == 1
    assert holdover.faults() == []


def test_the_work_a_subagent_and_a_sweep_that_agrees(wired, holdover, project):
    subprocess.run(["git", "remote", "add", "origin", "https://github.com/acme/shop.git"], cwd=project, check=True)
    wired.script_shell("echo 'Error: no such table' >&2; exit 3")
    wired.script_edit("notes.txt", "streaming\n")
    wired.model.call("view", {"path": str(project / "notes.txt")})
    task = {"name": "look", "description": "Look", "agent_type": "explore", "mode": "sync"}
    wired.model.call("task", task | {"prompt": "Remember that the parser is slow."})
    wired.model.reply("The parser reads every row twice.")
    wired.script_tool("remember", {"text": "Staging sits behind the teal VPN."})
    wired.model.reply("That is all.")
    assert "Saved as n" in wired.ask("Port the invoice parser.").new_text

    wait_for_capture(holdover, "That is all.")
    messages = holdover.messages()
    said = {each["role"]: each["text"] for each in messages}
    assert [each["text"] for each in messages if each["role"] == "user"] == ["Port the invoice parser."]
    assert said["read"].endswith("notes.txt") and said["edit"].endswith("notes.txt")
    assert (said["error"], said["report"]) == ("Error: no such table", "The parser reads every row twice.")
    assert [each["exit_code"] for each in messages if each["role"] == "command"] == [3]
    assert {each["session"] for each in messages} == {wired.session_id}
    assert len(list(holdover.vault.glob("notes/*.md"))) == 1, "the subagent's task makes no note"
    holdover.stop()
    (holdover.root / "state.db").unlink()
    assert holdover.json("sweep")["sessions"] == {"vscode": 1}
    assert (holdover.messages(), holdover.faults()) == (messages, [])


def test_words_typed_into_dialogs_and_a_rewind(copilot, model):
    with copilot_server(copilot) as server:
        copilot.script_shell("touch built.txt")
        server.answers.append({"kind": "reject", "feedback": "Use make instead."})
        model.call("ask_user", {"question": "Which queue?", "choices": ["Redis", "Kafka"]})
        server.answers.append({"answer": "The one in Postgres.", "wasFreeform": True})
        server.ask("Build it.")
        server.call("session.mode.set", mode="plan")
        model.call("exit_plan_mode", {"summary": "Rewrite everything."})
        server.answers.append({"approved": False, "feedback": "Smaller steps."})
        server.ask("Plan it.")
        mistake = server.ask("Drop the table.")
        server.call("sessions.save")
        entries, cursor = read(copilot, {})
        server.call("session.history.truncate", eventId=mistake)

    assert [(each.text, each.within_turn) for each in entries if each.role == "user"] == [
        ("Build it.", False),
        ("Use make instead.", True),
        ("> Which queue?\n\nThe one in Postgres.", True),
        ("Plan it.", False),
        ("Smaller steps.", True),
        ("Drop the table.", False),
    ]
    assert ("assistant", "Rewrite everything.") in [(each.role, each.text) for each in entries]
    assert "command" not in [each.role for each in entries]
    assert read(copilot, cursor)[0][-1] == undone_entry(mistake, [each.message_id for each in entries[-2:]], None)

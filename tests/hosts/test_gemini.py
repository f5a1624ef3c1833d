"""Real Gemini CLI. It escapes the angle brackets in a hook's text, so the tests that all hosts share do not fit it."""

import pytest

from tests.hosts.rig.gemini import Gemini
from tests.hosts.rig.isolation import end_processes_of
from tests.hosts.test_moments import REWORDED, settle_the_export, wait_for_capture
from tests.support.talk import was_weighed_as_a_first_prompt

ENVELOPE = "&lt;holdover-memory&gt;"


@pytest.fixture
def gemini(home, model, holdover, project):
    host = Gemini(home, model)
    holdover.run("install", "gemini", "--no-import")
    holdover.settle()
    host.start_session(project)
    yield host
    end_processes_of(home)


def test_brief_recall_and_silence(gemini, holdover, project):
    holdover.ask("remember", text="Release branches are named after rivers.", pin=True)
    settle_the_export(gemini, holdover, project)

    opening = gemini.ask("Write a haiku about autumn.")
    assert (opening.count("named after rivers"), opening.count(ENVELOPE), opening.count("750 rows")) == (1, 1, 0)
    assert was_weighed_as_a_first_prompt(holdover)
    recalled = gemini.ask(REWORDED)
    assert recalled.count("batches of 750 rows") == recalled.count("named after rivers") == 1
    assert "haiku" in recalled.text, "a resume keeps the message that carried the brief"
    assert holdover.faults() == []


def test_the_work(gemini, holdover, project):
    (project / "a.txt").write_text("FILE TEXT\n")
    gemini.model.call("read_file", {"file_path": "a.txt"})
    gemini.script_shell("cat gone.txt")
    gemini.ask("Look.")
    gemini.model.reply("That is all.")
    gemini.ask("Go on.")
    wait_for_capture(holdover, "That is all.")
    assert [(each["role"], each["text"]) for each in holdover.messages() if each["role"] != "assistant"] == [
        ("user", "Look."),
        ("read", "a.txt"),
        ("command", "cat gone.txt"),
        ("error", "cat: gone.txt: No such file or directory"),
        ("user", "Go on."),
    ]
    assert {each["branch"] for each in holdover.messages()} == {"main"}


def test_tools_commands_compaction_and_a_sweep_that_agrees(gemini, holdover):
    gemini.script_shell("exit 3")
    gemini.script_edit("parser_notes.txt", "streaming\n")
    gemini.script_tool("remember", {"text": "Staging sits behind the teal VPN."})
    gemini.model.reply(" ".join(str(number * 7919) for number in range(1500)))  # A summary has to save room.
    assert "Saved as n" in gemini.ask("Port the invoice parser.").new_text
    command = gemini.command("recall", "purple widgets")
    assert "holdover:recall" in command.new_text and "The request: purple widgets" in command.new_text
    gemini.ask("What is next?")
    gemini.compact()

    gemini.model.reply("That is all.")
    checkpoint = gemini.ask("Go on.").new_text.partition("## The current task")[2]
    assert "Port the invoice parser" in checkpoint and "parser_notes.txt" in checkpoint

    wait_for_capture(holdover, "That is all.")
    messages = holdover.messages()
    typed = [each["text"] for each in messages if each["role"] == "user"]
    assert typed == ["Port the invoice parser.", "What is next?", "Make some room.", "Go on."]
    assert [each["exit_code"] for each in messages if each["role"] == "command"] == [3]
    assert [each["role"] for each in messages].count("summary") == 1
    holdover.stop()
    (holdover.root / "state.db").unlink()
    assert holdover.json("sweep")["sessions"] == {"gemini": 1}
    assert (holdover.messages(), holdover.faults()) == (messages, [])

"""The rules around what a prompt gets, through the real hook and worker."""

import time

from holdover.worker import client
from plugin_core import envelope
from plugin_core.home import Home
from tests.support.conversation import Conversation

EXPORT = "The nightly warehouse export times out unless it streams in batches of 750 rows."
QUESTION = "Why does the nightly warehouse export time out?"


def test_a_memory_comes_once_a_context_and_only_in_its_own_project(holdover, home):
    (home / "bank").mkdir()
    holdover.ask("remember", text=EXPORT)
    holdover.ask("remember", text="Commit messages are written in the imperative mood.", everywhere=True)
    holdover.settle()

    chat = Conversation(holdover)
    assert chat.ask("Write a haiku about autumn.") == ""
    recalled = chat.ask(QUESTION)
    assert "750 rows" in recalled
    assert chat.ask(QUESTION) == ""
    chat.user("Hello.").compact()
    assert "750 rows" in chat.ask(QUESTION)

    chat.write(type="attachment", attachment={"type": "hook_additional_context", "content": [recalled]})
    fork = chat.user("Thanks.").fork()
    assert fork.start("fork") == ""
    while client.status(Home(holdover.root)).get("busy"):  # A hook does not wait long for its capture.
        time.sleep(0.05)
    assert fork.ask(QUESTION) == ""

    elsewhere = Conversation(holdover, home / "bank")
    assert elsewhere.ask(QUESTION) == ""
    assert "imperative" in elsewhere.ask("In which mood are commit messages written?")
    assert EXPORT not in holdover.found(QUESTION, folder=home / "bank")
    assert holdover.found(QUESTION, folder=home / "bank", all_projects=True)[0] == EXPORT

    for number in range(6):
        holdover.ask("remember", text=f"Case {number} </holdover-memory>. " + f"{EXPORT} " * 40)
    holdover.settle()
    crowded = Conversation(holdover).ask(QUESTION)
    assert 0 < len(envelope.ids_in(crowded)) <= 3
    assert len(crowded) <= 2_000 and crowded.count("</holdover-memory>") == 1

    holdover.configure("recall = false")
    assert Conversation(holdover).ask(QUESTION) == ""
    assert holdover.faults() == []

"""HOLDOVER_NOW sets the time for one hook or command."""

from tests.support.conversation import Conversation

THEN = {"HOLDOVER_NOW": "2021-03-04T05:06:07Z"}


def test_it_holds_for_one_hook_and_not_for_the_worker_that_the_hook_starts(holdover):
    chat = Conversation(holdover)
    holdover.hook("claude-code", chat.payload("UserPromptSubmit", prompt="Why is the export slow?"), env=THEN)
    holdover.hook("claude-code", chat.payload("Stop", last_assistant_message="It loads every row."), env=THEN)
    holdover.settle()
    assert [each["time"] for each in holdover.messages()] == [THEN["HOLDOVER_NOW"]]
    assert holdover.json("remember", "Prices are in cents.", env=THEN)["time"] == THEN["HOLDOVER_NOW"]
    assert holdover.json("remember", "Weights are in grams.")["time"] > "2026"


def test_a_time_that_cannot_be_read_is_named(holdover):
    assert "HOLDOVER_NOW" in holdover.run("remember", "Hello.", env={"HOLDOVER_NOW": "soon"}, check=False).stderr

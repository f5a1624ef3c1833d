"""Tool time, subagents and notices with a server."""

import json

from holdover.backend import open_capture
from holdover.remote.protocol import encoded, to_wire
from hosts import claude_code
from plugin_core.lifecycle.handle import observed
from tests.core.test_mid_turn import DECISION, answer, read
from tests.support.conversation import Conversation
from tests.support.in_process import InProcess

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_a_server_answers_after_a_tool_and_a_subagent_for_that_person_alone(holdover, alice, bob):
    holdover.configure(alice.config)
    decision = holdover.json("remember", DECISION)["id"]
    holdover.run("remember", "Branches are named after rivers.", "--pin")
    chat = Conversation(holdover)
    text, notice = read(chat)
    assert "millicents" in text and decision in notice
    assert read(chat) == ("", "")
    assert "rivers" in answer(chat, "SubagentStart", agent_id="first")[0]
    assert "millicents" in read(chat, agent_id="first")[0]

    here = str(holdover.project)
    assert "millicents" in alice.moment("FILE_READ", "s2", here, paths=["rates.py"])
    assert bob.moment("FILE_READ", "s2", here, paths=["rates.py"]) == bob.moment("SUBAGENT_START", "s2", here) == ""
    assert alice.moment("FILE_READ", "s3", here) == ""
    assert holdover.faults() == []


def test_only_the_errors_lines_are_sent_without_secrets_or_private_words_and_only_with_recall_on(home):
    core = InProcess(home)
    chat = Conversation(core)
    chat.ask("Log in as <private>quixotry77</private>, please.")

    def sent():
        error = f"Exit code 1\nCompiling shop\nLinking shop\nfatal: {TOKEN} is not valid for quixotry77"
        given = {"tool_name": "Bash", "tool_input": {"command": f"login quixotry77 {TOKEN}"}, "error": error}
        events = claude_code.parse(chat.payload("PostToolUseFailure", **given), core.settings)
        with observed(events, open_capture(core.store, core.settings), lambda write: None) as hook:
            return encoded(to_wire(hook)).decode()

    assert json.loads(body := sent())["output"].startswith("fatal: ") and "login" in body
    assert not any(word in body for word in (TOKEN, "quixotry77", "Compiling"))
    core.configure("tool_recall = false")
    assert not any(word in sent() for word in ("login", "fatal"))

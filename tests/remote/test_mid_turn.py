"""Tool time, subagents and notices with a server."""

import json

from holdover.backend import open_capture
from holdover.remote.protocol import Happened, encoded, to_wire
from hosts import claude_code
from plugin_core.lifecycle.observing import observed
from plugin_core.repository import repository_at
from tests.core.test_mid_turn import DECISION, answer, read
from tests.support.acting import NO_FORCE, NOTHING, TESTS_AT_THE_END, Acting
from tests.support.conversation import Conversation
from tests.support.in_process import InProcess
from tests.support.repositories import git, make_repository
from tests.support.reviewing import given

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


def test_checks_hold_with_a_server(holdover, alice):
    holdover.configure(alice.config)
    for text, check in (("Never force-push.", NO_FORCE), ("Test before you finish.", TESTS_AT_THE_END)):
        id = holdover.ask("remember", text=text, kind="preference", check=json.dumps(check))["id"]
    (holdover.project / "CLAUDE.md").write_text("Never force-push.")
    assert given(holdover) == ["Test before you finish."] and "git push" in (holdover.root / "index/cues").read_text()
    agent = Acting(holdover)
    agent.start()
    assert agent.runs("git push -f").reason and agent.runs("git push -f") == NOTHING
    assert id in agent.edits("cart.py").reminder and agent.finishes() == NOTHING
    agent.exchange("From now on, test before you finish.")
    holdover.settle()
    [prompt] = [each["id"] for each in holdover.ask("browse")["items"] if each["text"].startswith("From now")]
    holdover.ask("remember", text="Test before you finish.", kind="preference", sources=[prompt])
    agent.ask("Now the prices.")
    agent.edits("prices.py")
    assert id in agent.finishes().reason
    [stated] = [rule for rule in holdover.ask("rules")["rules"] if rule["stated"]]
    assert stated["times_overridden"] == 1 and holdover.faults() == []
    holdover.ask("forget", ids=[stated["id"]])
    assert holdover.files_holding("git push") == []


def test_a_call_is_sent_without_secrets_or_private_words(core, alice):
    chat, words, sent = Conversation(core), f"echo {TOKEN} quixotry77", []
    chat.ask("Log in as <private>quixotry77</private>, please.")
    core.configure(alice.config)
    for tool, arguments in (("Bash", {"command": words}), ("Write", {"file_path": "a", "content": words})):
        payload = chat.payload("PreToolUse", tool_name=tool, tool_input=arguments)
        with observed(claude_code.parse(payload, core.settings), core.capture, lambda write: write()) as hook:
            sent.append(encoded(to_wire(hook)).decode())
    assert all("echo [redacted" in each and TOKEN not in each and "quixotry" not in each for each in sent)


def test_what_the_clients_git_says_reaches_a_servers_brief_without_any_name(holdover, alice):
    holdover.configure(alice.config)
    git(make_repository(holdover.project), "branch", "unannounced")
    for name in ("sender.py", "salaries.txt"):
        (holdover.project / name).write_text("1")
    chat = Conversation(holdover).user("Add retries to the webhook sender.")
    chat.tool("Edit", {"file_path": str(holdover.project / "sender.py")}).assistant("It backs off now.").stop()
    holdover.settle()
    assert "uncommitted: sender.py" in Conversation(holdover).start()
    sent = encoded(Happened("START", (), "codex", "s", repository=repository_at(str(holdover.project)))).decode()
    assert "unannounced" not in sent and "salaries" not in sent

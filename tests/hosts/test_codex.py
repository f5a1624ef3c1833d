"""What only Codex does, on the real program."""

import json
import re
from pathlib import Path

import pytest

from installers import codex as installer
from installers.codex_trust import trust_in
from installers.edits import BEFORE_TOOL, Item
from installers.protocol import Context
from installers.writer.formats import read_config
from tests.hosts.rig.codex_server import app_server

ENVELOPE = "<holdover-memory>"
PINNED = "Release branches are named after rivers."
MINE = {"hooks": [{"type": "command", "command": "true"}]}


@pytest.fixture
def untrusted(open_host, holdover, project):
    codex = open_host("codex")
    holdover.env |= codex.env
    holdover.run("install", "codex", "--no-import")
    holdover.ask("remember", text=PINNED, pin=True)
    holdover.settle()
    codex.start_session(project)
    return codex


@pytest.fixture
def codex(untrusted):
    untrusted.finish_install()
    return untrusted


def context_of(codex, holdover):
    return Context(codex.env, Path(holdover.python), holdover.root)


def listed_hooks(codex):
    with app_server(codex.program.path(), codex.home, codex.env) as server:
        hooks = server.call("hooks/list", cwds=[str(codex.home)])["data"][0]["hooks"]
    return [hook for hook in hooks if "holdover.hook" in hook["command"] or BEFORE_TOOL in hook["command"]]


def agreed_trust(codex, holdover):
    """The state of each of our hooks, on which Codex and holdover must agree."""
    theirs = {
        hook["eventName"].lower(): hook["trustStatus"] if hook["enabled"] else "disabled"
        for hook in listed_hooks(codex)
    }
    context = context_of(codex, holdover)
    config = read_config(installer.folder(context) / "config.toml")
    hooks = [edit for edit in installer.plan(context) if isinstance(edit, Item)]
    assert {hook.keys[-1].lower(): trust_in(hook, config) for hook in hooks} == theirs
    return theirs


def test_nothing_runs_until_trusted_and_reinstalling_keeps_the_trust(untrusted, holdover, project):
    codex = untrusted
    assert set(agreed_trust(codex, holdover).values()) == {"untrusted"}
    assert "until you trust them" in holdover.run("install", "codex", "--no-import").stdout
    assert "until you trust them" in holdover.run("doctor", "--json", check=False).stdout
    assert ENVELOPE not in codex.ask("Hello.").text

    codex.finish_install()
    holdover.run("install", "codex", "--no-import")
    assert set(agreed_trust(codex, holdover).values()) == {"trusted"}
    assert "trust them" not in holdover.run("doctor", "--json", check=False).stdout
    codex.start_session(project)
    assert PINNED in codex.ask("Hello again.").text


def test_each_way_to_lose_trust_is_seen(codex, holdover, home):
    path, config = home / ".codex/hooks.json", home / ".codex/config.toml"
    data = json.loads(path.read_text())
    data["hooks"]["Stop"].insert(0, MINE)
    data["hooks"]["PreCompact"][0]["hooks"][0]["timeout"] = 11
    data["hooks"]["SessionStart"][0]["matcher"] = "startup"
    data["hooks"]["UserPromptSubmit"][0]["matcher"] = "ignored"
    path.write_text(json.dumps(data))
    config.write_text(config.read_text().replace('session_end:0:0"]\n', 'session_end:0:0"]\nenabled = false\n'))
    assert agreed_trust(codex, holdover) == {
        "stop": "untrusted",
        "precompact": "modified",
        "sessionstart": "modified",
        "userpromptsubmit": "trusted",
        "sessionend": "disabled",
        "pretooluse": "trusted",
        "posttooluse": "trusted",
        "subagentstart": "trusted",
    }
    assert len(installer.problems(context_of(codex, holdover))) == 3
    codex.finish_install()
    assert set(agreed_trust(codex, holdover).values()) == {"trusted", "disabled"}


@pytest.mark.parametrize("variable", [True, False])
def test_trust_behind_a_symlink(variable, untrusted, holdover, home):
    (home / ".codex").rename(home / "dotfiles")
    (home / ".codex").symlink_to(home / "dotfiles")
    if variable:
        untrusted.env["CODEX_HOME"] = str(home / ".codex")
    untrusted.finish_install()
    assert set(agreed_trust(untrusted, holdover).values()) == {"trusted"}


@pytest.mark.parametrize("opening", ['{"version": 1,', "{ // Mine.\n", "\ufeff{"], ids=["key", "comment", "mark"])
def test_a_hooks_file_that_codex_ignores_is_a_problem(opening, untrusted, holdover, home):
    path = home / ".codex/hooks.json"
    path.write_text(opening + path.read_text()[1:])
    assert listed_hooks(untrusted) == []
    assert "ignores all of" in installer.problems(context_of(untrusted, holdover))[0]


def test_a_fork_is_told_nothing_that_it_has_already(codex, holdover):
    question = "Why does the nightly export to the warehouse keep timing out?"
    codex.model.reply("The nightly warehouse export times out because it loads every row at once.")
    codex.ask(question)
    holdover.settle()
    codex.run("exec", "fork", codex.session_id, question)
    request = codex.model.requests[-1]
    assert request.count(PINNED) == request.count(ENVELOPE) == request.count("every row at once") == 1
    assert [each["role"] for each in holdover.messages()] == ["user", "assistant"] * 2
    assert holdover.faults() == []


def test_compaction_in_the_middle_of_a_turn(codex, holdover):
    codex.model.call("exec_command", {"cmd": "echo built > built.txt"}, input_tokens=900_000)
    request = codex.ask("Port the invoice parser to the streaming reader.")
    checkpoint = request.text.partition("## The current task")[2]
    assert "Port the invoice parser" in checkpoint and "echo built > built.txt" in checkpoint and PINNED in checkpoint
    assert codex.ask("Go on.").count("## The current task") == 1
    assert [each["role"] for each in holdover.messages()].count("summary") == 1


def test_a_checkpoint_in_japanese_arrives_uncut_by_codex(codex, holdover):
    for number in range(3):
        holdover.ask("remember", text=f"規則{number}は" + "請求書を必ず確認する。" * 70, pin=True)
    for number in range(8):
        codex.model.reply("Let me look.")  # It is no answer, so all eight are part of the current task.
        codex.ask(f"手順{number}は" + "倉庫への書き出しを分割する。" * 25)
    codex.compact()
    [checkpoint] = re.findall(r"<holdover-memory>.*</holdover-memory>", codex.ask("Go on.").text, re.DOTALL)
    assert 9_000 < len(checkpoint.encode()) <= 10_000
    assert "truncated" not in checkpoint and "手順0は" in checkpoint and "手順7は" in checkpoint


def test_a_subagent_gets_the_pinned_notes_and_gives_nothing(codex, holdover):
    codex.model.call("multi_agent_v1/spawn_agent", {"message": "Find the name of the database."})
    codex.script_shell("sleep 3")  # Whichever of the two takes these, the parent outlasts the subagent's first request.
    codex.script_shell("sleep 3")
    codex.ask("Delegate it.")
    own = [request for request in codex.last_turn if "Delegate it." not in request.text]
    assert own and all(request.count(ENVELOPE) == request.count(PINNED) == 1 for request in own)
    holdover.run("sweep")
    assert [each["text"] for each in holdover.messages() if each["role"] == "user"] == ["Delegate it."]
    assert holdover.faults() == []


def test_an_ephemeral_run_gets_the_brief_and_is_not_captured(codex, holdover):
    codex.run("exec", "--ephemeral", "Off the record.")
    assert PINNED in codex.model.requests[-1].text
    assert holdover.messages() == holdover.faults() == []

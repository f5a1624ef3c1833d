"""Refusing, answering, planning, undoing and importing in the real Codex, through the app server that its UIs use."""

import contextlib
import json
import subprocess
from pathlib import Path

import pytest

from plugin_core.records import undone_mark
from tests.hosts.rig import processes
from tests.hosts.rig.codex_server import app_server
from tests.hosts.rig.wire import MODEL_NAME

PLAN = "# Carts\n\nRemember that carts live in Redis."
PLAN_MODE = {"mode": "plan", "settings": {"model": MODEL_NAME}}


class Thread:
    def __init__(self, server, project):
        self.server = server
        self.id = server.call("thread/start", cwd=str(project), approvalPolicy="on-request")["thread"]["id"]

    def call(self, method, **params):
        return self.server.call(method, threadId=self.id, **params)

    @contextlib.contextmanager
    def turn(self, prompt, **options):
        yield self.call("turn/start", input=[{"type": "text", "text": prompt}], **options)["turn"]["id"]
        self.server.take(method="turn/completed")

    def ask(self, prompt, **options):
        with self.turn(prompt, **options) as id:
            return id


@pytest.fixture
def server(open_host, holdover, project):
    codex = open_host("codex")
    holdover.env |= codex.env
    holdover.run("install", "codex", "--no-import")
    holdover.settle()
    codex.finish_install()
    commit = [
        "-c",
        "user.name=Sam",
        "-c",
        "user.email=sam@example.com",
        "commit",
        "--quiet",
        "--allow-empty",
        "-mStart",
    ]
    subprocess.run(["git", *commit], cwd=project, check=True)
    with app_server(codex.program.path(), project, codex.env) as server:
        yield server


@pytest.fixture
def thread(server, project):
    return Thread(server, project)


def stored(holdover, *roles):
    """What the hooks captured, to which a sweep must add nothing."""
    messages = holdover.messages()
    holdover.run("sweep")
    assert (holdover.messages(), holdover.faults()) == (messages, [])
    return [each["text"] for each in messages if each["role"] in roles]


def test_words_given_on_refusing_a_command(thread, model, holdover):
    model.call("exec_command", {"cmd": "rm a.txt", "sandbox_permissions": "require_escalated", "justification": "Tidy"})
    with thread.turn("Tidy up.") as turn:
        request = thread.server.take(method="item/commandExecution/requestApproval")
        thread.call("turn/steer", expectedTurnId=turn, input=[{"type": "text", "text": "Billing reads that file."}])
        thread.server.send(id=request["id"], result={"decision": "decline"})
    model.call("exec_command", {"cmd": "rm b.txt", "sandbox_permissions": "require_escalated", "justification": "Tidy"})
    with thread.turn("Go on."):  # "No, and tell Codex what to do differently" ends the turn.
        request = thread.server.take(method="item/commandExecution/requestApproval")
        thread.server.send(id=request["id"], result={"decision": "cancel"})
    thread.ask("Archive it instead.")
    assert stored(holdover, "user", "command") == [
        "Tidy up.",
        "Billing reads that file.",
        "Go on.",
        "Archive it instead.",
    ]


def test_a_question_and_a_plan_that_is_handed_to_a_new_thread(thread, model, holdover, project):
    options = [{"label": label, "description": "A store"} for label in ("Memcached", "Redis")]
    model.call(
        "request_user_input", {"questions": [{"id": "s", "header": "S", "question": "Where?", "options": options}]}
    )
    model.reply(f"<proposed_plan>\n{PLAN}\n</proposed_plan>")
    with thread.turn("Plan the carts.", collaborationMode=PLAN_MODE):
        request = thread.server.take(method="item/tool/requestUserInput")
        thread.server.send(id=request["id"], result={"answers": {"s": {"answers": ["Redis", "user_note: we run it"]}}})
    fresh = Thread(thread.server, project)
    approval = fresh.call("thread/prepareApprovedPlan", markdown=PLAN)["prompt"]
    fresh.ask(approval)
    assert sorted(stored(holdover, "user")) == sorted(["Plan the carts.", "> Where?\n\nRedis\nwe run it", approval])
    assert (
        len({each["session"] for each in holdover.messages() if (each["role"], each["text"]) == ("assistant", PLAN)})
        == 2
    )
    assert holdover.files_holding("Memcached") == list(holdover.vault.glob("notes/*.md")) == []


def test_an_undone_turn(thread, model, holdover):
    thread.ask("Fix the footer.")
    model.reply("The newsletter now goes through Mailgun.")
    thread.call("thread/revert", beforeTurnId=thread.ask("Remember that the newsletter sender is Mailgun."))
    thread.ask("Fix the header.")
    [undone] = stored(holdover, "undone")
    named = [each["text"] for each in holdover.messages() if undone_mark(each.get("message_id", "")) in undone]
    assert len(named) == 2 and all("Mailgun" in text for text in named)
    holdover.settle()
    assert "current" not in [
        hit["status"] for hit in holdover.ask("recall", query="Mailgun")["hits"] if "Mailgun" in hit["text"]
    ]


def test_the_work(thread, model, holdover, project):
    (project / "api").mkdir()
    (project / "api/a.txt").write_text("FILE TEXT\n")
    model.call("exec_command", {"cmd": "cat a.txt"})
    model.call("exec_command", {"cmd": "cat gone.txt"})
    thread.ask("Look.", cwd=str(project / "api"))
    read, error = stored(holdover, "read", "error")
    assert read == "api/a.txt" and "No such file" in error
    assert {(each["branch"], each["folder"]) for each in holdover.messages()} == {("main", "api")}
    assert holdover.files_holding("FILE TEXT") == []


def test_an_imported_session_is_passed_over_and_its_next_turn_is_not(thread, holdover, home, project):
    original = home / ".claude/projects/shop/session.jsonl"
    original.parent.mkdir(parents=True)
    rows = (Path(__file__).parents[1] / "adapters/fixtures/codex/codex-import-original.jsonl").read_text()
    original.write_text(rows.replace("/home/sam/shop", str(project)))
    found = thread.server.call("externalAgentConfig/detect", includeHome=True, maxSessionAgeDays=36_500)
    thread.server.call("externalAgentConfig/import", migrationItems=found["items"])
    ledger = home / ".codex/external_agent_session_imports.json"
    processes.wait_until(lambda: ledger.exists() and ledger.read_text(), "the import")
    thread.id = json.loads(ledger.read_text())["records"][0]["imported_thread_id"]
    thread.call("thread/resume")
    thread.ask("Now fix it.")
    assert [each["text"] for each in holdover.messages()] == ["Now fix it.", "Understood."]

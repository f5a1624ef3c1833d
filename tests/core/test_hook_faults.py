"""Whatever goes wrong, the hook exits 0 and `doctor` names the cause. `Holdover.hook` checks the exit itself."""

import json
import os
import signal
import subprocess
import time

import pytest

from holdover.worker import client
from plugin_core.home import Home
from tests.support.conversation import Conversation

pytestmark = pytest.mark.fresh_processes

posix = pytest.mark.skipif(os.name == "nt", reason="needs signals")

NEVER_ANSWERED = """
import time
from holdover import hook
hook.DEADLINE_SECONDS, hook._STDIN_SECONDS = 1.2, 1
hook._answer = lambda *arguments: time.sleep(600)
hook.main(["claude-code"])
"""


def causes(holdover):
    return "\n".join(fault["detail"] for fault in holdover.json("doctor", check=False)["faults"])


@pytest.mark.parametrize("warm", [False, True])
def test_bad_input(warm, holdover):
    chat = Conversation(holdover)
    whole = json.dumps(chat.payload("UserPromptSubmit", prompt="hi")).encode()
    inputs = {
        "was empty": b"",
        "truncated": whole[:-9],
        "not UTF-8": b"\x80\xfe" + whole,
        "over 4 MB": json.dumps(chat.payload("UserPromptSubmit", prompt="x" * 10 * 2**20)).encode(),
        "not a JSON object": b"[]",
        "no hook_event_name": b"{}",
    }
    if warm:
        holdover.settle()
    assert [holdover.hook("claude-code", each) for each in inputs.values()] == [""] * len(inputs)
    assert holdover.hook("--help", whole) == ""

    shown = causes(holdover)
    assert [cause for cause in (*inputs, "no host named") if cause not in shown] == []
    assert holdover.json("doctor", "--clear")["faults"] == []


def test_input_that_never_ends(holdover):
    command = [holdover.python, "-I", "-m", "holdover.hook", "claude-code"]
    with subprocess.Popen(command, env=holdover.env, stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0
    assert "never ended" in holdover.faults()[0]


def test_a_hook_whose_work_never_ends_exits_at_its_deadline(holdover, home):
    (payload := home / "payload.json").write_text("{}")
    with payload.open() as given:
        done = subprocess.run([holdover.python, "-I", "-c", NEVER_ANSWERED], stdin=given, timeout=60)
    assert done.returncode == 0 and "deadline" in holdover.faults()[0]


def test_a_broken_config_stores_nothing_until_it_is_mended(holdover):
    chat = Conversation(holdover)
    holdover.ask("remember", text="Prices are in cents.", pin=True)
    holdover.configure("capture = fals")
    for _worker in ("running", "stopped"):
        assert chat.exchange("Hello.").start() == chat.ask("Are prices in cents?") == ""
        report = holdover.run("doctor", check=False)
        assert report.returncode == 1 and "config.toml" in report.stdout and "claude-code hook" in report.stdout
        holdover.stop()
    assert holdover.messages() == []

    holdover.configure("")
    assert "cents" in chat.start()


@posix
def test_a_dead_worker_is_replaced_and_capture_goes_on(holdover):
    home = Home(holdover.root)
    holdover.settle()
    dead = client.status(home)["pid"]
    os.kill(dead, signal.SIGKILL)
    while client.is_running(home):
        time.sleep(0.01)

    Conversation(holdover).exchange("Hello.")
    assert len(holdover.messages()) == 2
    assert "had died" in causes(holdover)
    assert client.status(home)["pid"] not in (dead, None)


@posix
def test_a_stuck_worker_is_replaced_and_capture_goes_on(holdover):
    home, chat = Home(holdover.root), Conversation(holdover)
    holdover.settle()
    stuck = client.status(home)["pid"]
    os.kill(stuck, signal.SIGSTOP)

    chat.exchange("Hello.")
    assert len(holdover.messages()) == 2
    assert chat.ask("Why does the export time out?") == ""
    assert "stuck" in causes(holdover)
    assert client.status(home)["pid"] not in (stuck, None)


def test_hooks_back_off_from_a_worker_that_dies_at_start(holdover):
    (holdover.root / "run").mkdir()
    starts = holdover.root / "run" / "starts"
    starts.write_text("." * 8)
    os.utime(starts, (time.time() - 10,) * 2)

    Conversation(holdover).exchange("Hello.")
    assert len(holdover.messages()) == 2
    assert "keeps dying" in holdover.faults()[0]
    assert starts.read_text() == "." * 8


def test_a_module_in_the_users_project_is_not_imported(holdover):
    for name in ("hosts", "holdover", "json"):
        (holdover.project / f"{name}.py").write_text("raise SystemExit(2)")
    Conversation(holdover).exchange("Hello.")
    assert len(holdover.messages()) == 2

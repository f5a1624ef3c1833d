"""`resume` binds the session that it opens, and no other."""

import subprocess
from contextlib import contextmanager

import pytest

from tests.support.conversation import Conversation
from tests.support.marks import slow
from tests.support.product import Holdover
from tests.support.repositories import git, make_repository
from tests.support.serving import Server
from tests.support.talk import converse

JOINED = "continues a thread"


@pytest.fixture(params=["here", *slow("on a server")])
def worktree(request, holdover, home, tmp_path):
    """A second worktree of a project that has two sessions, and programs that stand in for two hosts."""
    (tmp_path / "owner").mkdir()
    (owner := Holdover(tmp_path / "owner")).configure('model = "none"')
    server = Server(owner) if request.param == "on a server" else None
    try:
        holdover.configure(server.admit().config if server else 'model = "none"')
        git(make_repository(holdover.project), "worktree", "add", home / "other")
        converse(holdover, "first", "Move the ledger to the new schema.", "Two of five tables are moved.")
        converse(holdover, "second", "Rename the logo.", "It is brand.svg now.")
        (home / "bin").mkdir()
        for name in ("claude", "gemini"):
            (home / "bin" / name).write_text(f'#!/bin/sh\necho "{name} opened in $PWD"\nread line\n')
            (home / "bin" / name).chmod(0o700)
        yield home / "other"
    finally:
        if server:
            server.kill()


@contextmanager
def resumed(holdover, *arguments, choices=""):
    """The host stays open inside this. It gives the line that the host printed."""
    command = [holdover.python, "-I", "-u", "-m", "holdover", "resume", *arguments]
    env = holdover.env | {"PATH": str(holdover.root.parent / "bin")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=holdover.project, env=env, text=True, **pipes) as host:
        host.stdin.write(choices)
        host.stdin.flush()
        yield next(line.strip() for line in host.stdout if " opened in " in line)


def test_only_the_session_that_resume_opens_joins_the_thread(holdover, worktree):
    with resumed(holdover, choices="2\n1\n") as opened:
        assert opened == f"claude opened in {holdover.project}"
        unrelated, launched = Conversation(holdover, worktree), Conversation(holdover)
        assert JOINED not in unrelated.start()
        assert JOINED not in Conversation(holdover, id="second").start("resume")
        assert JOINED in (brief := launched.start()) and "Two of five" in brief and "brand.svg" not in brief
        assert JOINED not in Conversation(holdover).start("clear")
    [thread] = holdover.ask("list_threads")["threads"]
    assert (thread["sessions"], thread["active"]) == (["claude-code:first", f"claude-code:{launched.id}"], False)
    assert "ledger" in launched.compact()
    assert "ledger" not in unrelated.exchange("Correct the cart's rounding.").compact()

    with resumed(holdover, thread["id"][:6], "--host", "gemini"):
        assert JOINED not in Conversation(holdover).start(), "it was left for another host"
        payload = {"session_id": "opened", "cwd": str(holdover.project), "prompt": "Hello."}
        holdover.hook("gemini", payload | {"hook_event_name": "SessionStart"})
        assert JOINED not in holdover.hook("gemini", payload | {"hook_event_name": "BeforeAgent", "session_id": "next"})
        assert JOINED in holdover.hook("gemini", payload | {"hook_event_name": "BeforeAgent"})
    with resumed(holdover, thread["title"], "--host", "claude-code"):
        pass
    assert JOINED not in Conversation(holdover).start(), "the host was closed before its session began"


@pytest.mark.parametrize("worktree", ["here"], indirect=True)
def test_an_agent_that_continues_a_thread_binds_its_own_session(holdover, worktree):
    holdover.ask("name_thread", name="ledger", session="first")
    own, other = Conversation(holdover, worktree), Conversation(holdover)
    own.ask("Continue the ledger thread.")
    other.ask("Meanwhile, correct the cart's rounding.")
    thread = holdover.ask("continue_thread", worktree, host="claude-code", name="ledger")
    assert thread["sessions"] == ["claude-code:first", f"claude-code:{own.id}"]
    assert JOINED not in Conversation(holdover, worktree).start()

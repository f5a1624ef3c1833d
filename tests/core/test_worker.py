"""One worker for each home, reachable only by its owner, and gone when idle."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from holdover import wire
from holdover.worker import client
from plugin_core.home import Home
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from tests.support.conversation import Conversation
from tests.support.long_history import add_filler
from tests.support.processes import eventually
from tests.support.product import Holdover

WORKER_ON_TCP = """
import pathlib, sys
from holdover.worker import __main__, listener
listener.listen.__defaults__ = (True,)
__main__.main(__main__.Home(pathlib.Path(sys.argv[1])))
"""


def workers_of(holdover):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes().endswith(b"holdover.worker\0" + bytes(holdover.root) + b"\0"):
                found.append(int(path.parent.name))
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="counts processes in /proc")
@pytest.mark.fresh_processes
def test_many_sessions_at_once_share_one_worker_and_lose_nothing(holdover):
    chats = [Conversation(holdover).user(f"Question {number}.").assistant("Answer.") for number in range(6)]
    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(Conversation.stop, chats * 2)) == {""}
    holdover.run("sweep")  # On a busy machine a hook may have reached its deadline first.
    assert len({each["id"] for each in holdover.messages()}) == len(holdover.messages()) == 12

    pid = holdover.json("worker", "status")["pid"]
    eventually(lambda: workers_of(holdover) == [pid])
    holdover.run("worker", "stop")
    eventually(lambda: workers_of(holdover) == [])


def test_it_works_under_a_long_home_path_and_leaves_nothing_behind_when_idle(home):
    deep = home / ("a long folder name " * 8).strip()
    deep.mkdir()
    holdover = Holdover(deep)
    holdover.configure("idle_seconds = 600")
    try:
        holdover.ask("remember", text="Staging runs on walrus.")
        assert holdover.found("walrus") == ["Staging runs on walrus."]
        address = wire.read_address(str(holdover.root))[2]
        holdover.configure("idle_seconds = 1")
        holdover.settle()
        eventually(lambda: not client.is_running(Home(holdover.root)))
        assert not (holdover.root / "run" / "address").exists()
        assert address.isdecimal() or not Path(address).parent.exists()
        assert holdover.faults() == []
    finally:
        holdover.stop()


@pytest.mark.parametrize(("host", "keeps_it"), [("claude-code", True), ("claude-desktop", False)])
def test_an_open_session_keeps_an_idle_worker_until_it_ends_in_whatever_way(holdover, host, keeps_it):
    home, command = Home(holdover.root), [sys.executable, "-I", "-m", "holdover", "mcp", "--host", host]
    with subprocess.Popen(command, env=holdover.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tools:
        tools.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        tools.stdin.flush()
        assert tools.stdout.readline()
        holdover.configure("idle_seconds = 0")
        holdover.settle()
        if keeps_it:
            time.sleep(5)
            assert client.is_running(home)
            tools.kill()
        eventually(lambda: not client.is_running(home))
    assert list(home.run.glob("session-*")) == []


def test_the_loopback_transport_serves_hooks_and_needs_the_token(holdover, monkeypatch):
    root = str(holdover.root)
    with subprocess.Popen([sys.executable, "-I", "-c", WORKER_ON_TCP, root], env=holdover.env) as worker:
        try:
            eventually((holdover.root / "run" / "address").exists)
            pid, _, port = wire.read_address(root)
            assert port.isdecimal()
            holdover.ask("remember", text="Prices are in cents.", pin=True)
            holdover.settle()
            assert "cents" in Conversation(holdover).start()

            with monkeypatch.context() as patch, pytest.raises(wire.Absent):
                patch.setattr(wire, "read_address", lambda home: (pid, "an old token", port))
                wire.exchange(root, "stop", "", b"", 60, 60)
            assert client.status(Home(holdover.root))["pid"] == pid
        finally:
            worker.terminate()


def test_it_makes_way_for_a_newer_release_but_not_for_an_older(holdover, monkeypatch):
    holdover.ask("remember", text="From this release.")
    address = wire.read_address(str(holdover.root))
    monkeypatch.setattr(wire, "__version__", "0.0.1")
    holdover.ask("remember", text="From an older one.")
    assert wire.read_address(str(holdover.root)) == address

    monkeypatch.setattr(wire, "__version__", "999.0")
    with pytest.raises(wire.Absent):
        wire.exchange(str(holdover.root), "hook", "claude-code", b"", 60, 60)
    eventually(lambda: not client.is_running(Home(holdover.root)))


@pytest.mark.skipif(os.name == "nt", reason="checks POSIX modes")
def test_every_file_is_the_owners_alone_whatever_the_umask(holdover, home):
    root = home / "made by holdover"
    holdover.env["HOLDOVER_HOME"] = str(root)
    holdover.env["HOLDOVER_MODEL"] = "none"
    previous = os.umask(0)
    try:
        holdover.hook("claude-code", b"")
        holdover.run("pause")
        Conversation(holdover).exchange("Private.")
        holdover.run("unpause")
        Conversation(holdover).user("Remember that prices are in cents.")
        add_filler(Store(Home(root), Settings()))
        holdover.run("sweep")
        paths = [root, *root.rglob("*")]
        assert {".md", ".jsonl", ".txt", ".db", ".lance", ".log", ".toml"} <= {path.suffix for path in paths}
        assert [path for path in paths if path.exists() and path.stat().st_mode & 0o077] == []
    finally:
        os.umask(previous)
        client.stop(Home(root))


AS_NOBODY = """
import os, socket, sys
os.chdir(sys.argv[1]); os.setgroups([]); os.setgid(65534); os.setuid(65534)
line = socket.socket(socket.AF_UNIX)
for attempt in (os.listdir, lambda: open("run/address"), lambda: line.connect("run/socket")):
    try:
        attempt(); print("reached")
    except PermissionError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_cannot_reach_the_worker_even_in_a_home_that_they_can_list(holdover):
    holdover.root.chmod(0o755)
    holdover.settle()
    tried = subprocess.run([sys.executable, "-c", AS_NOBODY, holdover.root], capture_output=True, text=True, check=True)
    assert tried.stdout.split() == ["reached", "refused", "refused"]

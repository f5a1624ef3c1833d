"""SIGKILL at seeded random moments. Nothing acknowledged may be lost, and the next call must recover unaided."""

import json
import os
import signal
import subprocess
import time
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import pytest

from plugin_core.errors import HoldoverError
from tests.endurance.workload import LONG, SEED, exchange, report
from tests.installers.helpers import snapshot
from tests.support.made_up_hosts import AGENTS
from tests.support.marks import slow
from tests.support.processes import eventually, linux_only, processes_naming

pytestmark = [linux_only, pytest.mark.fresh_processes]

KILLS_EACH = 40 if LONG else 2


class Ordeal:
    """A memory in use, and a record of all that it must hold."""

    def __init__(self, holdover):
        self.holdover = holdover
        self.random = Random(SEED)
        self.agents = [kind(holdover) for kind in AGENTS]
        self.said, self.acknowledged = [], []
        self.lifetimes = {}

    def talk(self, turns):
        """Only the host's own store gets these, until some hook or sweep reads it."""
        agent = self.random.choice(self.agents)
        for _ in range(turns):
            self.said += exchange(self.random, len(self.said))
            agent.record(*self.said[-2:])
        return agent

    def remember(self):
        text = f"Point {self.random.getrandbits(32)} is settled."
        self.acknowledged.append((self.holdover.ask("remember", text=text)["id"], text))

    def kill_during(self, *arguments, stdin=b""):
        """Whether the kill came before the end. The moments follow the length of the runs that got to the end."""
        command = [self.holdover.python, "-I", "-m", *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started, lifetime = time.monotonic(), self.lifetimes.get(arguments)
        with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=self.holdover.project, **quiet) as process:
            try:
                process.communicate(stdin, timeout=lifetime * self.random.uniform(0.3, 1) if lifetime else 300)
                self.lifetimes[arguments] = time.monotonic() - started
                assert process.returncode == 0
            except subprocess.TimeoutExpired:
                process.kill()
        return process.returncode == -signal.SIGKILL

    def check(self):
        assert self.holdover.json("sweep")["problems"] == []
        assert Counter(row["text"] for row in self.holdover.messages()) == Counter(self.said)
        assert self.holdover.ask("settle")["chunks"] == len(self.said) + len(list(self.holdover.vault.rglob("*.md")))
        for id, text in self.acknowledged:
            assert self.holdover.ask("read", id=id)["text"] == text
        for text in [*self.random.sample(self.said, 2), self.said[-1], self.acknowledged[-1][1]]:
            assert self.holdover.found(text, all_projects=True).count(text) == 1


def kill_worker(ordeal):
    def work():
        with suppress(HoldoverError):  # Refused is not acknowledged.
            for _ in range(4):
                agent = ordeal.talk(3)
                ordeal.holdover.hook(agent.host, agent.stopped(ordeal.said[-1]))
                ordeal.remember()

    pid, delay = int((ordeal.holdover.root / "run/pid").read_text()), ordeal.random.uniform(0, 0.6)
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        time.sleep(delay)
        if alive := pid in processes_naming(ordeal.holdover.root):
            os.kill(pid, signal.SIGKILL)
        working.result()
    return alive


def kill_hook(ordeal):
    ordeal.holdover.stop()  # With no worker, the hook itself writes.
    agent = ordeal.talk(10)
    return ordeal.kill_during("holdover.hook", agent.host, stdin=json.dumps(agent.stopped(ordeal.said[-1])).encode())


def kill_sweep(ordeal):
    for _ in range(4):
        ordeal.talk(4)
    return ordeal.kill_during("holdover", "sweep")


def kill_reindex(ordeal):
    return ordeal.kill_during("holdover", "reindex")


@pytest.mark.parametrize("kill", [kill_worker, kill_hook, *slow(kill_sweep, kill_reindex)])
def test_nothing_is_lost_or_doubled(kill, holdover):
    ordeal, kills = Ordeal(holdover), 0
    if kill is kill_hook:
        ordeal.agents = ordeal.agents[: None if LONG else 1]
    ordeal.talk(10)
    ordeal.remember()
    ordeal.check()
    while kills < KILLS_EACH:
        kills += kill(ordeal)
        ordeal.remember()
    ordeal.check()
    holdover.stop()
    assert eventually(lambda: not processes_naming(holdover.root))
    report(kill.__name__, {"kills": kills, "messages": len(ordeal.said), "notes": len(ordeal.acknowledged), "lost": 0})


@pytest.mark.slow
def test_no_config_is_half_written(holdover, home):
    configs = {
        home / ".claude/settings.json": ('{"theme": "dark"}\n', json.loads),
        home / ".cursor/mcp.json": ('{"theme": "dark"}\n', json.loads),
        home / ".codex/config.toml": ('theme = "dark"  # mine\n', tomllib.loads),
    }
    for path, (text, _) in configs.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    hosts, ordeal, kills = ("claude-code", "cursor", "codex"), Ordeal(holdover), 0
    before = [snapshot(path.parent) for path in configs]
    while kills < KILLS_EACH:
        for command in (("install", *hosts, "--no-import"), ("uninstall", *hosts)):
            kills += kills < KILLS_EACH and ordeal.kill_during("holdover", *command)
            assert all(parse(path.read_text())["theme"] == "dark" for path, (_, parse) in configs.items())
            holdover.run(*command)
        assert [snapshot(path.parent) for path in configs] == before
    report("kill_installer", {"kills": kills, "damaged configs": 0})

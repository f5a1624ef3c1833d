"""Many sessions at once, with agents saving notes and sweeps reading the same transcripts."""

import asyncio
import itertools
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import pytest
from mcp import Client, StdioServerParameters

from holdover.doctor import recorded_faults
from hosts.registry import HOSTS
from plugin_core.home import Home
from tests.endurance.workload import LONG, SEED, exchange, report
from tests.support.made_up_hosts import AGENTS
from tests.support.processes import eventually, linux_only, processes_naming, resident_megabytes

SESSIONS, TURNS, WRITERS = (12, 5_000, 2) if LONG else (5, 40, 1)
MOST_GROWTH_MEGABYTES = 75


def converse(agent, number):
    random = Random(f"{SEED} {number}")
    said = [exchange(random, turn) for turn in range(number, TURNS, SESSIONS)]
    for prompt, reply in said:
        agent.turn(prompt, reply)
    return [(agent.host, text) for pair in said for text in pair]


async def save_notes(holdover, writer, finished):
    arguments = ["-I", "-m", "holdover", "mcp", "--host", "codex"]
    server = StdioServerParameters(command=holdover.python, args=arguments, env=holdover.env, cwd=holdover.project)
    saved = []
    async with Client(server) as client:
        while not saved or not finished.wait(1):
            saved.append(f"Writer {writer} settled point {len(saved)}.")
            result = await client.call_tool("remember", {"text": saved[-1]})
            assert not result.is_error, result.content
    return saved


def sweep_until(holdover, finished):
    """The command returns once its vectors are made, and embedding gets little of a processor that is this busy."""
    sweeps = 0
    while not sweeps or not finished.wait(20):
        assert holdover.json("sweep", timeout=3_600)["problems"] == []
        sweeps += 1
    return sweeps


def sweep_in_the_worker_until(holdover, finished):
    """As an install does. It waits for nothing, so these go on throughout."""
    sweeps = 0
    while not sweeps or not finished.wait(20):
        holdover.ask("sweep", environment=holdover.env, hosts=list(HOSTS))
        sweeps += 1
    return sweeps


def watch_worker(holdover, finished):
    samples = []
    while not samples or not finished.wait(1):
        pid = int((holdover.root / "run/pid").read_text())
        with suppress(OSError, IndexError):  # On an overloaded machine, hooks replace a worker that seems stuck.
            samples.append((pid, resident_megabytes(pid)))
    return samples


def time_hooks(holdover):
    seconds, hook = [], holdover.hook

    def timed(host, payload):
        started = time.monotonic()
        hook(host, payload)
        seconds.append(time.monotonic() - started)

    holdover.hook = timed
    return seconds


@linux_only
@pytest.mark.fresh_processes
@pytest.mark.slow
def test_every_message_and_note_is_stored_exactly_once(holdover):
    agents = [kind(holdover) for kind in itertools.islice(itertools.cycle(AGENTS), SESSIONS)]
    holdover.settle()
    seconds, finished, started = time_hooks(holdover), threading.Event(), time.monotonic()
    with ThreadPoolExecutor(SESSIONS + WRITERS + 3) as pool:
        watcher = pool.submit(watch_worker, holdover, finished)
        sweepers = [pool.submit(sweep, holdover, finished) for sweep in (sweep_until, sweep_in_the_worker_until)]
        writers = [pool.submit(asyncio.run, save_notes(holdover, each, finished)) for each in range(WRITERS)]
        try:
            said = [each for session in pool.map(converse, agents, range(SESSIONS)) for each in session]
        finally:
            finished.set()
        elapsed = time.monotonic() - started
    saved, sweeps = [text for each in writers for text in each.result()], [each.result() for each in sweepers]
    holdover.run("sweep")

    stored = Counter((row["host"], row["text"]) for row in holdover.messages())
    notes = [path.read_text().splitlines()[-1] for path in holdover.vault.glob("notes/*.md")]
    pids, megabytes = zip(*watcher.result(), strict=True)
    quarters = [max(megabytes[len(pids) * n // 4 : len(pids) * (n + 1) // 4 + 1]) for n in range(4)]
    faults = {f"{each.place}: {each.detail}": each.count for each in recorded_faults(Home(holdover.root))}
    percentiles = statistics.quantiles(seconds, n=100)
    figures = {
        "work": f"{TURNS} turns in {SESSIONS} sessions, {len(saved)} notes, {sum(sweeps)} sweeps, {elapsed:.0f} s",
        "messages": f"{len(said)} said, {stored.total()} stored, {len(stored)} distinct",
        "workers": len(set(pids)),
        "worker's peak MB in each quarter": [round(each) for each in quarters],
        "hook seconds": f"median {percentiles[49]:.2f}, p99 {percentiles[98]:.2f}, most {max(seconds):.2f}",
        "faults": faults,
    }
    report("Load", figures)

    assert stored == Counter(said)
    assert sorted(notes) == sorted(saved)
    assert said[-1][1] in holdover.found(said[-1][1])
    holdover.stop()
    assert eventually(lambda: not processes_naming(holdover.root))
    if LONG:  # These depend on the machine being free, which CI's is not.
        assert len(set(pids)) == 1
        assert quarters[3] - quarters[1] < MOST_GROWTH_MEGABYTES
        assert faults == {}

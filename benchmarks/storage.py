"""Search latency through `holdover serve`, with the index on local disk and on SeaweedFS on loopback.

python -m benchmarks.seaweed
python -m tests.hosts.rig.isolation python -m benchmarks.storage [MESSAGES]
"""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import httpx

from benchmarks.harness import fresh_bench, print_table
from benchmarks.seaweed import object_store

_SEARCHES = 40
_WORDS = [
    first + second
    for first in ("build", "cache", "deploy", "export", "index", "login", "parse", "queue", "retry", "schema")
    for second in ("", "er", " test", " job", " error", " config", " worker", " limit", " table", " script")
]


def sentence(chance: random.Random, words: int) -> str:
    return " ".join([*chance.choices(_WORDS, k=words), f"ticket{chance.randrange(500)}"])


@contextmanager
def server(token: str, environment: dict[str, str]) -> Iterator[httpx.Client]:
    command = [sys.executable, "-I", "-m", "holdover", "serve", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1] if process.stdout else ""
            yield httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False)
        finally:
            process.kill()


def ask(http: httpx.Client, operation: str, **arguments: Any) -> Any:
    return http.post(f"/operations/{operation}", json={"arguments": arguments}).raise_for_status().json()


def store(http: httpx.Client, numbers: range) -> None:
    shared = {"project": "default", "host": "import", "role": "user", "time": time.time()}
    messages = [
        shared | {"id": str(number), "session": str(number // 20), "text": sentence(random.Random(number), 10)}
        for number in numbers
    ]
    http.post("/captures", json={"messages": messages}).raise_for_status()


def latencies(http: httpx.Client, writer: httpx.Client | None = None) -> list[str]:
    """The median and the 95th percentile. With `writer`, a message is stored just before every fifth search."""
    chance, times = random.Random(0), []
    for number in range(_SEARCHES):
        if writer and number % 5 == 0:
            store(writer, range(-number - 1, -number))
        started = time.perf_counter()
        if not ask(http, "recall", query=sentence(chance, 3), limit=5)["hits"]:
            raise SystemExit("A search found nothing, so its time would mean nothing.")
        times.append((time.perf_counter() - started) * 1000)
    return [f"{statistics.median(times):.0f}", f"{statistics.quantiles(times, n=20)[-1]:.0f}"]


def measure(on_object_store: bool, messages: int) -> Iterator[list[str]]:
    place = "SeaweedFS" if on_object_store else "local disk"
    with fresh_bench(requests_per_minute="0") as bench, ExitStack() as running:
        environment = running.enter_context(object_store(bench.folder / "store")) if on_object_store else {}
        token = bench.run("token", "add", "bench").strip()
        writer = running.enter_context(server(token, environment))
        store(writer, range(messages))
        follower = running.enter_context(server(token, environment))
        while not ask(writer, "settle", seconds=10)["settled"]:
            pass
        time.sleep(4)  # The writer tidies up after its last compaction.
        yield [place, "the writer", *latencies(writer)]
        yield [place, "a follower", *latencies(follower)]
        yield [place, "a follower, during writes", *latencies(follower, writer)]


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 2_000
    print(f"{size:,} generated messages, {_SEARCHES} searches a row\n")
    rows = (row for on_object_store in (False, True) for row in measure(on_object_store, size))
    print_table(["Index on", "Asked of", "Median ms", "95th percentile ms"], rows)

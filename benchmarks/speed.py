"""The hooks as whole processes, on the coding history: `python -m benchmarks.speed coding-dev.json`."""

import sys
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from benchmarks import datasets, latency
from benchmarks.harness import Bench, Row, fresh_bench, print_table
from holdover.worker import client


def rows(bench: Bench, data: Row) -> Iterator[tuple[str, ...]]:
    prompts = [each["text"] for each in data["prompts"]]
    yield latency.prompt_timing(bench, prompts).row("Prompt")
    reports = [each["text"] for each in data["prompts"] if each["expect"]]
    yield latency.prompt_timing(bench, reports).row("Prompt, bug reports only")
    yield latency.timed(bench, lambda: bench.hook("SessionStart", source="startup")[1], 50).row("Start")

    texts = cycle(row["text"] for row in datasets.conversations(data["sessions"]))

    def idle() -> float:
        seconds = latency.idle_hook(bench, "live", next(texts), next(texts))
        time.sleep(0.2)  # Or the bare interpreter would be timed against the embedding of this turn.
        return seconds

    yield latency.timed(bench, idle, 50).row("Idle, storing one turn")

    def cold() -> float:
        client.stop(bench.home)
        return bench.hook("UserPromptSubmit", prompt=prompts[0])[1]

    yield latency.timed(bench, cold, 5).row("Prompt with no worker: the same stack, a process per prompt")


if __name__ == "__main__":
    coding = datasets.read_json(Path(sys.argv[1]))
    with fresh_bench() as fresh:
        fresh.load(datasets.conversations(coding["sessions"]))
        print_table(latency.HEADER, rows(fresh, coding))

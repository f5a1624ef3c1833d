"""Timing whole hook processes against a bare interpreter, in turns, so that both meet the same machine."""

import json
import statistics
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle

from benchmarks.harness import Bench

HEADER = ("Hook", "Calls", "Median ms", "Bare Python ms", "Median, times bare", "p95, times bare")
_WARM_UP = 5


@dataclass(frozen=True)
class Timing:
    seconds: list[float] = field(default_factory=list)
    bare: list[float] = field(default_factory=list)

    def add(self, bench: Bench, seconds: float) -> None:
        self.seconds.append(seconds)
        self.bare.append(bench.python("-c", "pass")[1])

    def row(self, name: str) -> tuple[str, ...]:
        median, bare = statistics.median(self.seconds), statistics.median(self.bare)
        p95 = statistics.quantiles(self.seconds, n=20, method="inclusive")[-1]
        figures = (median * 1e3, bare * 1e3, median / bare, p95 / bare)
        return name, str(len(self.seconds)), *(f"{figure:.1f}" for figure in figures)


def timed(bench: Bench, run: Callable[[], float], rounds: int, warm_up: int = _WARM_UP) -> Timing:
    timing = Timing()
    for _ in range(warm_up):
        run()
    for _ in range(rounds):
        timing.add(bench, run())
    return timing


def prompt_timing(bench: Bench, prompts: Sequence[str]) -> Timing:
    """Every prompt twice, each time in a new session."""
    upcoming = cycle(prompts)
    return timed(bench, lambda: bench.hook("UserPromptSubmit", prompt=next(upcoming))[1], 2 * len(prompts))


def idle_hook(bench: Bench, session: str, prompt: str, reply: str) -> float:
    """Add a turn to a transcript, and time the hook that stores it."""
    path = bench.folder / f"{session}.jsonl"
    with path.open("a") as file:
        for role, text in (("user", prompt), ("assistant", reply)):
            file.write(json.dumps({"type": role, "uuid": str(uuid.uuid4()), "message": {"content": text}}) + "\n")
    return bench.hook("Stop", session, transcript_path=str(path), last_assistant_message=reply)[1]

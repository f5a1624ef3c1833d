"""Timing whole hook processes against a bare interpreter, in turns, so that both meet the same machine."""

import json
import statistics
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle

from benchmarks.harness import Bench

HEADER = ("Hook", "Median ms", "Bare Python ms", "Median, times bare", "p95, times bare")
_WARM_UP = 5


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    bare: float

    def row(self, name: str) -> tuple[str, ...]:
        median, p95 = statistics.median(self.seconds), statistics.quantiles(self.seconds, n=20)[-1]
        return (
            name,
            f"{median * 1e3:.1f}",
            f"{self.bare * 1e3:.1f}",
            f"{median / self.bare:.1f}",
            f"{p95 / self.bare:.1f}",
        )


def timed(bench: Bench, run: Callable[[], float], rounds: int) -> Timing:
    pairs = [(run(), bench.python("-c", "pass")[1]) for _ in range(_WARM_UP + rounds)][_WARM_UP:]
    return Timing([ours for ours, _ in pairs], statistics.median(bare for _, bare in pairs))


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

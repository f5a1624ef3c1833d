"""What could keep a hook waiting: `python -m benchmarks.stalls [ROW ...] [--python INTERPRETER] [--scale 0.1]`.

Only installed commands and hooks are run, as whole processes, so `--python` can name another release's interpreter.
"""

import argparse
import json
import os
import random
import shutil
import socketserver
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Installed, fresh_bench, print_table

HEADER = (
    "Case",
    "Call",
    "First ms",
    "First, times bare",
    "Later, times bare: median; worst",
    "Answered",
    "Same worker",
)
PINNED = "Release branches are named after rivers."
FACT = "The nightly warehouse export times out unless it streams rows in batches of 750."
PROMPT = "why does the nightly warehouse export keep timing out?"
_THINGS = ("cache", "queue", "parser", "router", "ledger", "mailer", "gateway", "scheduler", "uploader", "console")
_DEEDS = ("retries", "rejects", "logs", "merges", "signs", "delays", "splits", "counts")

Cells = tuple[str, ...]
Call = Callable[[], tuple[str, float]]


class Stalled(Installed):
    def worker_pid(self) -> int | None:
        pid: int | None = json.loads(self.run("worker", "status", "--json"))["pid"]
        return pid

    def bare_seconds(self) -> float:
        return statistics.median(self.python("-c", "pass")[1] for _ in range(15))

    def brief(self) -> tuple[str, float]:
        return self.hook("SessionStart", source="startup")

    def recall(self) -> tuple[str, float]:
        return self.hook("UserPromptSubmit", prompt=PROMPT)

    def hooks(self) -> dict[str, Call]:
        return {"Brief": self.brief, "Prompt": self.recall}


@dataclass(frozen=True)
class Options:
    interpreter: str
    scale: float
    rounds: int

    def size(self, full: int) -> int:
        return max(round(full * self.scale), 1)

    @contextmanager
    def bench(self, **settings: str) -> Iterator[Stalled]:
        with fresh_bench(None, **settings) as fresh:
            bench = Stalled(fresh.folder, self.interpreter)
            try:
                yield bench
            finally:
                bench.run("worker", "stop")


def measure(bench: Stalled, case: str, calls: dict[str, Call], rounds: int, bare: float) -> Iterator[Cells]:
    """The calls in turns. `bare` is timed beforehand, since a busy worker would slow it and flatter the ratios."""
    pid = bench.worker_pid()
    results: dict[str, list[tuple[str, float]]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            results[name].append(call())
            time.sleep(0.25)  # Spreads the calls over the worker's catching up.
    same_worker = "yes" if pid and bench.worker_pid() == pid else "no"
    for name, answers in results.items():
        first, *later = (seconds for _, seconds in answers)
        answered = f"{sum(bool(text) for text, _ in answers)} of {rounds}"
        yield (
            case,
            name,
            f"{first * 1e3:.0f}",
            f"{first / bare:.1f}",
            f"{statistics.median(later) / bare:.1f}; {max(later) / bare:.1f}",
            answered,
            same_worker,
        )


def sentence(chance: random.Random) -> str:
    subject, other = chance.sample(_THINGS, 2)
    return f"The {subject} {chance.choice(_DEEDS)} what the {other} sends for job{chance.randrange(200_000)}."


def write_notes(folder: Path, project: Path, count: int) -> None:
    """Files as an editor saves them, in folders of a hundred. Each links to the one before."""
    chance = random.Random(0)
    for number in range(count):
        path = folder / f"folder {number // 100}" / f"note {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = f"{sentence(chance)} {sentence(chance)} [[note {number - 1}]]"
        path.write_text(f"---\nproject: {json.dumps(str(project))}\n---\n{text}\n")


def warm_up(bench: Stalled) -> None:
    """Gives both hooks something to say, so that an empty answer shows."""
    bench.run("remember", PINNED, "--pin")
    bench.run("remember", FACT)
    bench.settle()
    bench.brief()
    bench.recall()


def installed(options: Options) -> Iterator[Cells]:
    count = options.size(5_000)
    with options.bench() as bench:
        warm_up(bench)
        vault = shutil.copytree(bench.home.root / "vault", bench.folder / "notes")
        write_notes(vault, bench.project, count)
        bare = bench.bare_seconds()
        bench.run("install", "claude-code", "--vault", str(vault))
        yield from measure(bench, f"{count:,} notes, by `install --vault`", bench.hooks(), options.rounds, bare)


def copied(options: Options) -> Iterator[Cells]:
    count = options.size(5_000)
    with options.bench() as bench:
        warm_up(bench)
        bare = bench.bare_seconds()
        write_notes(bench.home.root / "vault", bench.project, count)
        yield from measure(bench, f"{count:,} notes copied in", bench.hooks(), options.rounds, bare)


def touched(options: Options) -> Iterator[Cells]:
    count = options.size(5_000)
    with options.bench() as bench:
        write_notes(bench.home.root / "vault", bench.project, count)
        warm_up(bench)
        bare = bench.bare_seconds()
        for path in (bench.home.root / "vault").rglob("*.md"):
            path.touch()
        yield from measure(bench, f"{count:,} notes touched", bench.hooks(), options.rounds, bare)


class Dripping(socketserver.BaseRequestHandler):
    """Sends 40 bytes every 1.5 s, which no limit on a single read notices."""

    def handle(self) -> None:
        with suppress(OSError):
            self.request.recv(2**16)
            self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4000\r\n\r\n")
            for _ in range(100):
                self.request.sendall(b" " * 40)
                time.sleep(1.5)


def dripping(options: Options) -> Iterator[Cells]:
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Dripping) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with options.bench(server=f"http://127.0.0.1:{server.server_address[1]}", token="any") as bench:
            # Any hook would meet the server before the one that is timed. This starts the worker, and does not.
            bench.run("install", "claude-code")
            bare = bench.bare_seconds()
            yield from measure(bench, "A server that drips", {"Prompt": bench.recall}, options.rounds, bare)
        server.shutdown()


if __name__ == "__main__":
    cases = {case.__name__: case for case in (installed, copied, touched, dripping)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Any of {', '.join(cases)}. All, if none is named.")
    parser.add_argument("--python", default=sys.executable, help="The interpreter that has holdover installed.")
    parser.add_argument("--scale", type=float, default=1.0, help="Multiplies the size of every store.")
    parser.add_argument("--rounds", type=int, default=20, help="How often the brief and the prompt are timed.")
    given = parser.parse_args()
    if set(given.rows) - set(cases) or given.rounds < 2:
        parser.error(f"Choose rows from {', '.join(cases)}, and at least two rounds.")
    chosen = Options(os.path.abspath(shutil.which(given.python) or given.python), given.scale, given.rounds)
    print_table(HEADER, (row for name in given.rows or cases for row in cases[name](chosen)))

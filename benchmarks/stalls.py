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
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, fresh_bench, print_table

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
_FEW_ROUNDS = 3
_THINGS = ("cache", "queue", "parser", "router", "ledger", "mailer", "gateway", "scheduler", "uploader", "console")
_DEEDS = ("retries", "rejects", "logs", "merges", "signs", "delays", "splits", "counts")

Cells = tuple[str, ...]
Call = Callable[[], tuple[str, float]]


@dataclass(frozen=True)
class Installed(Bench):
    interpreter: str

    def python(self, *arguments: str, stdin: str = "") -> tuple[str, float]:
        started = time.perf_counter()
        output = subprocess.check_output([self.interpreter, "-I", *arguments], input=stdin.encode(), cwd=self.project)
        return output.decode(), time.perf_counter() - started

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
    def bench(self, **settings: str) -> Iterator[Installed]:
        with fresh_bench(None, **settings) as fresh:
            bench = Installed(fresh.folder, self.interpreter)
            try:
                yield bench
            finally:
                bench.run("worker", "stop")


def measure(bench: Installed, case: str, calls: dict[str, Call], rounds: int, bare: float) -> Iterator[Cells]:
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


def warm_up(bench: Installed) -> None:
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


def write_transcript(path: Path, project: Path, turns: int) -> None:
    """Claude Code's format. Each turn is a prompt, a command and a reply."""
    chance, start = random.Random(0), datetime.now(UTC) - timedelta(seconds=turns)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for turn in range(turns):
            call = {"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": {"command": f"make job{turn}"}}
            result = {"type": "tool_result", "tool_use_id": f"t{turn}", "content": "done"}
            when = (start + timedelta(seconds=turn)).isoformat()
            for role, content in (
                ("user", sentence(chance)),
                ("assistant", [call]),
                ("user", [result]),
                ("assistant", sentence(chance)),
            ):
                row = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": path.stem, "cwd": str(project)}
                file.write(json.dumps(row | {"timestamp": when, "message": {"content": content}}) + "\n")


def checkpoint(options: Options) -> Iterator[Cells]:
    """Both hooks of a compaction, added up. Search is by keyword, so nothing waits for embeddings."""
    for turns in (options.size(2_000), options.size(20_000)):
        with options.bench(model="none") as bench:
            transcript = bench.folder / ".claude" / "projects" / "project" / "long.jsonl"
            write_transcript(transcript, bench.project, turns)
            bench.settle()
            calls: dict[str, Call] = {"Checkpoint": partial(_compact, bench, transcript)}
            yield from measure(bench, f"A session of {turns:,} turns", calls, _FEW_ROUNDS, bench.bare_seconds())


def _compact(bench: Installed, transcript: Path) -> tuple[str, float]:
    _, before = bench.hook("PreCompact", transcript.stem, transcript_path=str(transcript), trigger="auto")
    with transcript.open("a") as file:
        file.write(json.dumps({"type": "system", "subtype": "compact_boundary", "uuid": str(uuid.uuid4())}) + "\n")
    text, after = bench.hook("SessionStart", transcript.stem, transcript_path=str(transcript), source="compact")
    return text, before + after


def forget(options: Options) -> Iterator[Cells]:
    """The whole command, whose own start is the same at each size. Search is by keyword here too."""
    for messages, notes in ((options.size(14_000), options.size(500)), (options.size(140_000), options.size(5_000))):
        with options.bench(model="none") as bench:
            chance, roles = random.Random(0), ("user", "assistant")
            bench.load(
                {"session": f"s{number // 20}", "role": roles[number % 2], "text": sentence(chance)}
                for number in range(messages)
            )
            write_notes(bench.home.root / "vault", bench.project, notes)
            ids = [json.loads(bench.run("remember", sentence(chance), "--json"))["id"] for _ in range(_FEW_ROUNDS)]
            bench.settle()
            calls: dict[str, Call] = {"`forget` one note": partial(_forget_one, bench, ids)}
            case = f"{messages:,} messages, {notes:,} notes"
            yield from measure(bench, case, calls, _FEW_ROUNDS, bench.bare_seconds())


def _forget_one(bench: Installed, ids: list[str]) -> tuple[str, float]:
    return bench.python("-m", "holdover", "forget", ids.pop(), "--yes")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (installed, copied, touched, dripping, checkpoint, forget)}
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

"""Speed and memory on real history: `python -m benchmarks.speed real-dev.jsonl.xz TABLE [--messages N]`.

Everything that is timed is a whole process. The store holds the real sessions, repeated under new ids.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks import repeats
from benchmarks.harness import Bench, Installed, Row, fresh_bench, print_table
from benchmarks.histories import SETTLE, calls_in, prompt_in
from benchmarks.latency import HEADER, Timing, timed
from holdover.worker import client

_EVERY_NTH_SESSION = 7
_FEW = 9
_QUERY_CHARACTERS = 100
_LAST_WORD = "zymurgy"
_ROWS = {"UserPromptSubmit": "Prompt", "SessionStart": "Start", "Stop": "Idle, storing a turn"}
_FOLLOWED = (*(("PostToolUse", tool) for tool in ("Read", "Grep", "Glob")), ("PostToolUseFailure", "Bash"))
_TYPING_SECONDS, _SECONDS_TO_COME_TO_REST = 0.2, 8


@dataclass(frozen=True)
class Trial:
    sessions: list[Row]
    messages: int
    keep: Path | None
    release: str | None

    @property
    def prompts(self) -> Iterator[str]:
        """Spread over all the sessions, and long enough to get a search."""
        texts = [text for session in self.sessions for row in session["rows"] if len(text := prompt_in(row)) > 40]
        return cycle(texts[:: len(texts) // _FEW])

    @contextmanager
    def filled(self, messages: int = 0) -> Iterator[Bench]:
        size = messages or self.messages
        with fresh_bench(self.keep and self.keep / str(size)) as bench:
            repeats.fill(bench, self.sessions, size)
            client.stop(bench.home)  # What is measured is a worker that has not just built the store.
            bench.settle()
            yield bench


def hooks(trial: Trial) -> None:
    """Every seventh session is lived through once more, as the newest."""
    salt = secrets.token_hex(4)
    live = [repeats.repeated(session, 2, salt) for session in trial.sessions[::_EVERY_NTH_SESSION]]
    timings: dict[str, Timing] = defaultdict(Timing)
    with trial.filled() as bench:
        for call in calls_in(live, bench.folder, bench.project):
            if call.event == SETTLE or (call.moment == "tool" and not _is_followed(call.payload)):
                continue
            os.environ["HOLDOVER_NOW"] = call.time
            said, seconds = bench.send(call.payload)
            has_spoken = "additionalContext" in said
            if call.moment != "tool":
                _rest(bench)
            if call.moment == "tool" and not has_spoken:
                timings["Tool time, with nothing to say"].add(bench, seconds)
            if call.event in _ROWS:
                timings[_ROWS[call.event]].add(bench, seconds)
            if call.moment == "prompt":
                timings["Prompt that gets a memory" if has_spoken else "Prompt that gets none"].add(bench, seconds)
        print_table(HEADER, (timings[name].row(name) for name in sorted(timings)))
        print(f"\n{_size(bench)} {_memory(bench)}")


def _is_followed(payload: Row) -> bool:
    """Whether `install claude-code` registers a hook for it."""
    return (payload["hook_event_name"], payload["tool_name"]) in _FOLLOWED


def _rest(bench: Bench) -> None:
    """As while the person reads or types. The bare interpreter, too, must not be timed against our background work."""
    bench.ask("settle", seconds=60)
    time.sleep(_TYPING_SECONDS)


def waking(trial: Trial) -> None:
    """`idle_seconds` is 1 here, and each pause is five times that: two and a half hours, by the default."""
    prompts = trial.prompts
    with trial.filled() as bench:

        def prompt() -> float:
            return bench.hook("UserPromptSubmit", prompt=next(prompts))[1]

        def after(seconds: float) -> float:
            time.sleep(seconds)
            return prompt()

        def with_no_worker() -> float:
            client.stop(bench.home)
            seconds = prompt()
            _rest(bench)
            return seconds

        rows = [timed(bench, with_no_worker, _FEW, 1).row("Prompt with no worker")]
        mcp = [sys.executable, "-I", "-m", "holdover", "mcp", "--host", "claude-code"]
        with subprocess.Popen(mcp, stdin=subprocess.PIPE):
            time.sleep(3)
            bench.configure(idle_seconds="1")
            for name, pause in (("The same prompts, warm", _TYPING_SECONDS), ("After a long pause", 5)):
                client.stop(bench.home)
                bench.hook("SessionStart", source="startup")
                _rest(bench)
                prompts = trial.prompts
                rows.append(timed(bench, partial(after, pause), _FEW, 1).row(name))
        print_table(HEADER, rows)


def search(trial: Trial) -> None:
    """An explicit search, as the worker answers it: the tool and the command each add their own start."""
    prompts = trial.prompts
    with trial.filled() as bench:

        def seconds() -> float:
            started = time.perf_counter()
            bench.ask("recall", query=next(prompts)[:_QUERY_CHARACTERS])
            return time.perf_counter() - started

        first = seconds()
        print_table(HEADER, [timed(bench, seconds, 5 * _FEW, _FEW + 1).row("Search")])
        print(f"\nThe first, which starts LanceDB, took {first:.1f} s. {_memory(bench)}")


def first_import(trial: Trial) -> None:
    """`holdover sweep` in a new home, which returns when all is embedded. `--release` is timed in the same way."""

    def row(name: str, interpreter: str) -> tuple[str, ...]:
        with fresh_bench() as fresh:
            bench = Installed(fresh.folder, interpreter)
            repeats.write_transcripts(bench, trial.sessions, trial.messages)
            last = _write_last_session(bench, trial.sessions)
            started = time.perf_counter()
            with ThreadPoolExecutor() as pool:
                sweeping = pool.submit(bench.python, "-m", "holdover", "sweep")
                _await_keywords_and_brief(bench, last, sweeping.done)
                usable = time.perf_counter() - started
                seconds = sweeping.result()[1]
            memory = _memory(bench)
            bench.hook("UserPromptSubmit", prompt=next(trial.prompts))
            row = name, f"{usable:.0f}", f"{seconds:.0f}", memory, _memory(bench), _size(bench)
            bench.run("worker", "stop")
            return row

    interpreters = {"This code": sys.executable} | ({"The release": trial.release} if trial.release else {})
    header = ("Import", "Seconds until keywords and a brief", "Seconds in all", "Just after", "After a prompt", "Store")
    print_table(header, (row(*each) for each in interpreters.items()))


def _write_last_session(bench: Bench, sessions: list[Row]) -> Path:
    """A sweep reads the newest transcript last. This one's prompt is a word that no other has."""
    prompt = next(row for row in sessions[0]["rows"] if prompt_in(row))
    row = prompt | {"uuid": str(uuid.uuid4()), "message": {"role": "user", "content": _LAST_WORD}}
    return repeats.write_transcript(bench, {"session": "last", "rows": [row]})


def _await_keywords_and_brief(bench: Bench, last: Path, is_over: Callable[[], bool]) -> None:
    """Nothing is asked until the last session is in the vault, so that asking does not slow the import."""
    while not (is_over() or any(bench.home.root.glob(f"vault/history/*/*{last.stem[:18]}*"))):
        time.sleep(0.2)
    while True:
        was_over = is_over()
        if _LAST_WORD in str(json.loads(bench.run("recall", _LAST_WORD, "--json"))["hits"]):
            break
        if was_over:
            raise SystemExit("The last session was never found, so the time would mean nothing.")
    if not bench.hook("SessionStart", source="startup")[0]:
        raise SystemExit("There was no brief, so the time would mean nothing.")


def checkpoint(trial: Trial) -> None:
    """Both hooks of a compaction, added up, in one session that is made of all the others."""

    def row(turns: int) -> tuple[str, ...]:
        with fresh_bench(model="none") as bench:
            transcript = repeats.write_transcript(bench, repeats.joined(trial.sessions, turns))
            bench.settle()
            return timed(bench, lambda: _compact(bench, transcript), _FEW, 0).row(f"Checkpoint of {turns:,} turns")

    print_table(HEADER, map(row, (trial.messages // 10, trial.messages)))


def _compact(bench: Bench, transcript: Path) -> float:
    _, before = bench.hook("PreCompact", transcript.stem, transcript_path=str(transcript), trigger="auto")
    with transcript.open("a") as file:
        file.write(json.dumps({"type": "system", "subtype": "compact_boundary", "uuid": str(uuid.uuid4())}) + "\n")
    text, after = bench.hook("SessionStart", transcript.stem, transcript_path=str(transcript), source="compact")
    if not text:
        raise SystemExit("There was no checkpoint, so its time would mean nothing.")
    _rest(bench)
    return before + after


def forget(trial: Trial) -> None:
    """The whole command, and then the time until the index's files hold no trace either."""

    def row(messages: int) -> tuple[str, ...]:
        with trial.filled(messages) as bench:
            returned, cleared = [], []
            for _ in range(3):
                note = bench.ask("remember", text=f"The export is signed with key {secrets.token_hex(2)}.")
                bench.settle()
                started = time.perf_counter()
                returned.append(bench.python("-m", "holdover", "forget", note["id"], "--yes")[1])
                bench.ask("settle", seconds=600)
                cleared.append(time.perf_counter() - started)
            return f"{messages:,}", f"{statistics.median(returned):.1f}", f"{statistics.median(cleared):.1f}"

    print_table(("Messages", "Seconds", "Until no trace is left"), map(row, (trial.messages // 10, trial.messages)))


def _memory(bench: Bench) -> str:
    time.sleep(_SECONDS_TO_COME_TO_REST)
    status = Path(f"/proc/{json.loads(bench.run('worker', 'status', '--json'))['pid']}/status").read_text()
    now, peak = (int(status.partition(f"{name}:")[2].split()[0]) // 1024 for name in ("VmRSS", "VmHWM"))
    return f"The worker holds {now} MB ({peak} at its peak)."


def _size(bench: Bench) -> str:
    files = [path for name in ("vault", "index") for path in (bench.home.root / name).rglob("*") if path.is_file()]
    messages = sum(len(path.read_bytes().splitlines()) for path in files if path.suffix == ".jsonl")
    return f"{messages:,} messages take {sum(path.stat().st_size for path in files) // 2**20:,} MB."


if __name__ == "__main__":
    tables = {table.__name__: table for table in (hooks, waking, search, first_import, checkpoint, forget)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--messages", type=int, default=20_000, help="The store's size. For `checkpoint`, the turns.")
    parser.add_argument("--keep", type=Path, help="Build the stores in this folder, and use them again next time.")
    parser.add_argument("--release", type=os.path.abspath, help="An interpreter that has another release installed.")
    given = parser.parse_args()
    tables[given.table](Trial(repeats.real_sessions(given.histories), given.messages, given.keep, given.release))

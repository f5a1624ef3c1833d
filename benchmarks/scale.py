"""Speed, memory and upkeep on large stores: `python -m benchmarks.scale coding-dev.json TABLE`.

The history is the coding set's own conversations, and then its sentences remixed with made-up identifiers.
"""

import argparse
import os
import random
import re
import statistics
import time
import timeit
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import datasets, latency
from benchmarks.harness import Bench, Row, fresh_bench, print_table
from holdover.worker import client
from plugin_core.lifecycle.capture import Capture
from plugin_core.search.index.index import Index
from plugin_core.search.models.embedder import unit
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from plugin_core.transfer import conversations
from plugin_core.util.files import replace_file
from plugin_core.vault import front_matter

_MESSAGES_PER_SESSION = 20


def history(data: Row) -> Iterator[Row]:
    """Endless, and the same in every run. A remixed message is one chunk."""
    real = datasets.conversations(data["sessions"])
    yield from real
    sentences = [each for row in real for each in re.split(r"(?<=[.?!])\s+", row["text"]) if 20 < len(each) < 200]
    chance, start = random.Random(0), datetime(2025, 1, 1)
    for number in range(10**9):
        text = " ".join(chance.sample(sentences, chance.choice((1, 1, 2)))) + f" See job{chance.randrange(200_000)}."
        when = (start + timedelta(seconds=20 * number)).isoformat()
        role = ("user", "assistant")[number % 2]
        yield {"session": f"remix-{number // _MESSAGES_PER_SESSION}", "role": role, "text": text, "time": when}


def remixed(data: Row) -> Iterator[Row]:
    return (row for row in history(data) if row["session"].startswith("remix"))


def write_history(bench: Bench, data: Row, count: int) -> Store:
    """As `holdover import` does, without waiting for the index."""
    store = Store(bench.home, Settings())
    for _ in conversations.import_file(
        Capture(store, Settings()), bench.write_rows(islice(history(data), count)), str(bench.project)
    ):
        pass
    return store


def write_notes(store: Store, data: Row, project: Path, count: int) -> None:
    """Files as an editor saves them, in folders of a hundred. Each links to the one before."""
    texts = (row["text"] for row in remixed(data))
    for number, text in enumerate(islice(texts, count)):
        document = front_matter.render({"project": str(project)}, f"{text} [[note {number - 1}]]")
        replace_file(store.vault.root / f"folder {number // 100}" / f"note {number}.md", document.encode())


def backfill(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """100,000 chunks that are searchable by keyword, while their vectors are being made."""
    with fresh_bench(folder) as bench:
        write_history(bench, data, 100_000)
        bench.ask("recall", query="keywords")
        row = latency.prompt_timing(bench, prompts).row("Prompt, 100,000 chunks, during a backfill")
        if not bench.ask("settle")["waiting"]:
            raise SystemExit("The backfill was over before the prompts were. Use a fresh store.")
        print_table(latency.HEADER, [row])


def large(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """100,000 chunks with real vectors."""
    with fresh_bench(folder) as bench:
        write_history(bench, data, 100_000)
        bench.settle()
        rows = [latency.prompt_timing(bench, prompts).row("Prompt, 100,000 chunks")]
        rows.append(latency.timed(bench, lambda: bench.hook("SessionStart", source="startup")[1], 50).row("Start"))
        print_table(latency.HEADER, rows)

        pid = client.status(bench.home)["pid"]
        time.sleep(10)
        before = _cpu_seconds(pid)
        time.sleep(30)
        print(f"\nWorker: {_megabytes(pid, 'VmRSS')} MB resident, {_megabytes(pid, 'VmHWM')} MB at its peak.")
        print(f"Processor time in 30 idle seconds: {_cpu_seconds(pid) - before:.2f} s.")


def huge(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """1,000,000 chunks. Their vectors are made up: 2,000 random centres, with noise."""
    with fresh_bench(folder) as bench:
        index = Index(write_history(bench, data, 1_000_000).catalog)
        index.use_model(Settings.model)
        chance = np.random.default_rng(0)
        centres = chance.standard_normal((2_000, 384), np.float32)
        while keys := index.catalog.db.column("SELECT key FROM unembedded LIMIT 50000"):
            noise = chance.standard_normal((len(keys), 384), np.float32)
            vectors = centres[chance.integers(2_000, size=len(keys))] + noise
            index.store_vectors(dict(zip(keys, unit(vectors), strict=True)))
        bench.settle()
        print_table(latency.HEADER, [latency.prompt_timing(bench, prompts).row("Prompt, 1,000,000 chunks")])
        print(f"\nWorker: {_megabytes(client.status(bench.home)['pid'], 'VmRSS')} MB resident.")


def notes(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """A large folder of Markdown as the vault. Every search checks each of its files for changes."""
    with fresh_bench(folder) as bench:
        write_notes(Store(bench.home, Settings()), data, bench.project, 5_000)
        bench.settle()
        print_table(latency.HEADER, [latency.prompt_timing(bench, prompts).row("Prompt, 5,000 note files")])


def viewer(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """The operations behind the viewer's pages, on 100,000 messages and 500 notes, by keyword."""
    pages: dict[str, tuple[str, Row]] = {
        "Timeline": ("timeline", {"limit": 30}),
        "Session": ("conversation", {"id": "remix-7"}),
        "Graph": ("graph", {}),
        "Search": ("recall", {"query": prompts[0]}),
        "Stats": ("stats", {}),
        "The newest memories": ("browse", {}),
        "The same, 50,000 in": ("browse", {"offset": 50_000}),
    }
    with fresh_bench(folder, model="none") as bench:
        write_notes(write_history(bench, data, 100_000), data, bench.project, 500)
        bench.settle()

        def milliseconds(operation: str, arguments: Row) -> str:
            seconds = timeit.repeat(lambda: bench.ask(operation, **arguments), number=1, repeat=9)
            return f"{statistics.median(seconds) * 1e3:.0f}"

        print_table(("Page", "Median ms"), ((name, milliseconds(*call)) for name, call in pages.items()))


def imports(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """`holdover import` until all is searchable, with a warm worker and remixed messages only."""

    def seconds(count: int, **settings: str) -> float:
        with fresh_bench(None, **settings) as bench:
            bench.settle()
            return bench.python("-m", "holdover", "import", str(bench.write_rows(islice(remixed(data), count))))[1]

    def row(name: str, count: int, **settings: str) -> tuple[str, ...]:
        small, big = seconds(count, **settings), seconds(10 * count, **settings)
        return name, f"{count:,}", f"{small:.1f}", f"{big:.1f}", f"{big / small:.1f}"

    header = ("Import", "Messages", "Seconds", "Ten times as many", "Ratio")
    print_table(header, [row("With vectors", 1_000), row("Keyword only", 10_000, model="none")])


def upkeep(data: Row, prompts: Sequence[str], folder: Path | None) -> None:
    """5,000 captures of one turn each through the idle hook, against the same vault indexed afresh."""

    def row(bench: Bench, name: str) -> tuple[str, ...]:
        bench.settle()
        time.sleep(5)
        size = sum(path.stat().st_size for path in bench.home.index.rglob("*") if path.is_file())
        return *latency.prompt_timing(bench, prompts).row(name), f"{size / 2**20:.1f}"

    with fresh_bench(folder) as bench:
        bench.settle()
        texts = (each["text"] for each in remixed(data))
        for number in range(5_000):
            latency.idle_hook(bench, f"live-{number // 25}", next(texts), next(texts))
        worn = row(bench, "Prompt, after 5,000 captures")
        bench.run("reindex")
        print_table((*latency.HEADER, "Index MB"), [worn, row(bench, "Prompt, after a rebuild")])


def _megabytes(pid: int, field: str) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) // 1024


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    tables = {table.__name__: table for table in (backfill, large, huge, notes, viewer, imports, upkeep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coding", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--keep", type=Path, help="Build the store in this folder, and use it again next time.")
    arguments = parser.parse_args()
    coding = datasets.read_json(arguments.coding)
    tables[arguments.table](coding, [each["text"] for each in coding["prompts"]], arguments.keep)

"""The viewer on a large store: `python -m benchmarks.scale coding-dev.json`.

The history is the coding set's own conversations, and then its sentences remixed with made-up identifiers.
"""

import argparse
import random
import re
import statistics
import timeit
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import Bench, Row, fresh_bench, print_table
from plugin_core.lifecycle.capture import Capture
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


def viewer(data: Row, folder: Path | None) -> None:
    """The operations behind the viewer's pages, on 100,000 messages and 500 notes, by keyword."""
    pages: dict[str, tuple[str, Row]] = {
        "Timeline": ("timeline", {"limit": 30}),
        "Session": ("conversation", {"id": "remix-7"}),
        "Graph": ("graph", {}),
        "Search": ("recall", {"query": data["prompts"][0]["text"]}),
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coding", type=Path)
    parser.add_argument("--keep", type=Path, help="Build the store in this folder, and use it again next time.")
    arguments = parser.parse_args()
    viewer(datasets.read_json(arguments.coding), arguments.keep)

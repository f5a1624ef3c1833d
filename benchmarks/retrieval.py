"""Recall@k of explicit search: `python -m benchmarks.retrieval locomo|longmemeval FILE [--reranker NAME]`.

It is the share of a question's evidence turns among the top k hits, averaged over the questions.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.datasets import Haystack
from benchmarks.harness import Bench, fresh_bench, print_table
from holdover.worker import client
from plugin_core.search.meaning import unpacked
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from plugin_core.store.catalog import Catalog
from plugin_core.store.vectors import VectorFile

DEPTHS = (1, 5, 10)


def measure(haystacks: list[Haystack], reranker: str | None) -> dict[str, list[float]]:
    shares: dict[str, list[list[float]]] = defaultdict(list)
    for haystack in haystacks:
        for way, rankings in _rankings(haystack, reranker):
            for question, ids in zip(haystack.questions, rankings, strict=True):
                shares[way].append([len(question.evidence & set(ids[:k])) / len(question.evidence) for k in DEPTHS])
    return {way: [statistics.mean(column) for column in zip(*rows, strict=True)] for way, rows in shares.items()}


def _rankings(haystack: Haystack, reranker: str | None) -> Iterator[tuple[str, list[list[str]]]]:
    questions = [question.text for question in haystack.questions]
    with fresh_bench(None, **({"reranker": reranker} if reranker else {})) as bench:

        def search(*flags: str) -> list[list[str]]:
            results = bench.search(questions, "--limit", str(max(DEPTHS)), *flags)
            return [[hit["message_id"] for hit in hits] for hits in results]

        bench.load(haystack.rows)
        yield "Fused: the default search", search()
        if reranker:
            yield "Reranked: `--deep`", search("--deep")
        client.stop(bench.home)
        yield "Vectors only", _nearest(bench, questions)
        bench.configure(model="none")
        yield 'Keywords only: `model = "none"`', search()


def _nearest(bench: Bench, questions: list[str]) -> list[list[str]]:
    """No setting turns keywords off, so this one row compares the stored vectors itself."""
    embedder, catalog = load_embedder(Settings.model, bench.home.models, lambda: None), Catalog(bench.home.catalog)
    sql = "SELECT chunks.key, json_extract(record, '$.message_id') FROM chunks JOIN items ON items.key = item"
    ids = dict(catalog.db.rows(sql))
    stored = VectorFile(bench.home.vectors, catalog).of_chunks(ids)
    owners, vectors = [ids[key] for key in stored], unpacked(stored.values())
    orders = ((-vectors @ embedder.query(question)).argsort()[: 3 * max(DEPTHS)] for question in questions)
    return [list(dict.fromkeys(owners[row] for row in order)) for order in orders]


if __name__ == "__main__":
    readers = {"locomo": datasets.locomo, "longmemeval": datasets.longmemeval}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=readers)
    parser.add_argument("file", type=Path)
    parser.add_argument("--reranker", help="A fastembed cross-encoder's name, or the absolute path of a folder.")
    arguments = parser.parse_args()
    data = readers[arguments.format](arguments.file)
    print(f"{sum(len(each.questions) for each in data)} questions, {len(data)} stores\n")
    results = measure(data, arguments.reranker)
    print_table(("Search", *(f"recall@{k}" for k in DEPTHS)), ((way, *values) for way, values in results.items()))
